"""What the dense network should answer for a labelled photo, and its loss."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from irseg.data.photos import UNREADABLE, LabelledPhoto
from irseg.detection import network
from irseg.detection.network import BAND_HEIGHT, CORE_STRIDE, POSE_STRIDE, USUAL_HEIGHT, Maps, core_inset
from irseg.imaging.outlines import Ribbon, fill

# A stroke label. Background is doubtful where the data set may have left text out.
BACKGROUND, STROKE, DOUBTFUL, UNKNOWN = range(4)
_WEIGHT_UNIT = 64
_NEAR_A_STROKE = np.ones((7, 7), np.uint8)
_MOST_PIECES = 12
# In heights: how far beyond a word its end reaches.
_END_REACH = 0.35


def dense_targets(photo: LabelledPhoto, is_doubtful: np.ndarray) -> tuple[Tensor, ...]:
    """For a photo with a mask, whose sides are multiples of 4, and (H, W) booleans where it may have unlabelled text.

    Returns:
        The (H, W) stroke labels. (5, H / 2, W / 2) bytes: the bands' coverage, its weight, whether it is doubtful, the
        cores' coverage, and the weight of telling those from the ends. (4, H / 4, W / 4) angles, log heights, shears,
        and their weight.
    """
    assert photo.mask is not None
    size = np.array(photo.mask.shape)
    labels = photo.mask.astype(np.uint8)
    labels[is_doubtful & (cv2.dilate(labels, _NEAR_A_STROKE) == 0)] = DOUBTFUL
    if photo.ignored is not None:
        labels[photo.ignored & ~photo.mask] = UNKNOWN

    bands, cores, end_weights = np.zeros((3, *size), np.uint8)
    weights = np.full(size // CORE_STRIDE, _WEIGHT_UNIT, np.uint8)
    pieces, poses, unknown = np.zeros(size // POSE_STRIDE, np.uint16), [np.zeros((1, 4))], []
    for polygon, text in zip(photo.outlines, photo.texts, strict=True):
        word = Ribbon.of(polygon)
        height = word.height
        if text == UNREADABLE or not network.LOWEST_WORD - 1 <= height <= 1.3 * network.HIGHEST_WORD:
            unknown.append(polygon)
            continue
        # Filling adds half a pixel all around.
        inset = min(core_inset(word.length, height) + 0.5, 0.45 * word.length)
        band = word.grown(0, (BAND_HEIGHT - 1) / 2 * height - 0.5)
        fill(bands, band.polygon, 255)
        fill(cores, word.grown(-inset, -0.12 * height).polygon, 255)
        # A small word has few pixels, and counts as much as a large one.
        weight = np.clip(USUAL_HEIGHT / height, 0.3, 2.5)
        fill(weights, word.grown(0.3 * height, 0.1 * height).polygon / CORE_STRIDE, int(_WEIGHT_UNIT * weight))
        # The ends of two words add up between them, which is where it matters.
        reach = word.grown(_END_REACH * height, -0.2 * height).polygon
        end_weights = cv2.add(end_weights, fill(np.zeros_like(cores), reach, math.ceil(16 * weight**1.5)))
        count, first = min(_MOST_PIECES, math.ceil(word.length / height)), sum(map(len, poses))
        cut = word.at(np.linspace(0, word.length, count + 1))
        poses.append(np.column_stack([*_poses_of_pieces(cut), np.full(count, weight**1.5)]))
        top, bottom = (np.array([[0.8, 0.2], [0.2, 0.8]]) @ np.stack([cut.top, cut.bottom], 1) / POSE_STRIDE).swapaxes(
            0, 1
        )
        for number, corners in enumerate(np.stack([top[:-1], top[1:], bottom[1:], bottom[:-1]], 1), first):
            fill(pieces, corners, number)
    for polygon in unknown:
        fill(weights, polygon / CORE_STRIDE, 0)

    # A rough set's boxes hold whole lines.
    end_weights[is_doubtful] = 0
    coverage, inner, end_weights = (
        cv2.resize(plane, weights.shape[::-1], interpolation=cv2.INTER_AREA) for plane in (bands, cores, end_weights)
    )
    doubts = is_doubtful[::CORE_STRIDE, ::CORE_STRIDE] & (weights == _WEIGHT_UNIT) & (coverage == 0)
    of_words = np.stack([coverage, weights, doubts, inner, end_weights])
    planes = labels, of_words, np.concatenate(poses).T.astype(np.float16)[:, pieces]
    return tuple(map(torch.from_numpy, planes))


def _poses_of_pieces(word: Ribbon) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The angle, log height and shear between each two points."""
    along, up = np.diff(word.middle, axis=0), word.top - word.bottom
    (x, y), (up_x, up_y) = (along / np.hypot(*along.T)[:, None].clip(1e-6)).T, (up[1:] + up[:-1]).T / 2
    heights = np.abs(up_x * y - up_y * x).clip(1)
    return np.arctan2(y, x), np.log(heights / USUAL_HEIGHT), ((up_x * x + up_y * y) / heights).clip(-1, 1)


def dense_loss(maps: Maps, labels: Tensor, cores: Tensor, poses: Tensor) -> Tensor:
    """Summed over a batch of `dense_targets`."""
    strokes = _plane_loss(maps.strokes[:, 0], (labels == STROKE).float(), labels != UNKNOWN, labels == DOUBTFUL)
    coverage, weights, doubts, inner, end_weights = cores.float().unbind(1)
    words = _plane_loss(maps.cores[:, 0], coverage / 255, weights / _WEIGHT_UNIT, doubts > 0)
    ends = binary_cross_entropy_with_logits(maps.cores[:, 1], 1 - inner / 255, end_weights, reduction="sum")
    words = words + 2.5 * len(labels) * ends / (end_weights.sum() + 5000)

    angle, log_height, shear, weights = poses.float().unbind(1)
    truth = torch.stack([(2 * angle).cos(), (2 * angle).sin(), angle.cos(), angle.sin(), log_height, shear], 1)
    errors = smooth_l1_loss(maps.poses, truth, reduction="none", beta=0.05)
    # By its square, so that the direction's length says how sure it is.
    direction = (maps.poses - truth)[:, network.DIRECTION].square().sum(1)
    pose = 0.6 * errors[:, network.AXIS].sum(1) + 0.6 * direction
    pose = pose + 2 * errors[:, network.LOG_HEIGHT] + 0.5 * errors[:, network.SHEAR]
    return strokes + words + len(labels) * (weights * pose).sum() / (weights.sum() + 1)


def _plane_loss(logits: Tensor, truth: Tensor, weights: Tensor, is_doubtful: Tensor) -> Tensor:
    """Cross-entropy and one minus the soft F-score. Doubtful background counts less where it looks like text."""
    shares = logits.sigmoid()
    weights = weights * torch.where(is_doubtful, 1 - shares.detach(), 1).square()
    entropy = binary_cross_entropy_with_logits(logits, truth, weights, reduction="none").mean((1, 2))
    total = (weights * (shares.square() + truth.square())).sum((1, 2)) + 0.004 * logits[0].numel()
    return (8 * entropy + (weights * (shares - truth).square()).sum((1, 2)) / total).sum()
