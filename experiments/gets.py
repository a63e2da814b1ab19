"""`experiment=gets`: the paper's classifiers of edge traces, and ours, on the very same traces."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score

from irseg.console import track
from irseg.data.photos import PhotoSet, center_line
from irseg.errors import require
from irseg.gets.classifiers import empty_bucket_rule
from irseg.gets.edges import EdgeTracer
from irseg.weights import save_weights

from .runner.blocks import Item
from .runner.runs import Run
from .training.invariance import measure_invariance
from .training.trace_classifiers import NetworkTraining, Scorer, SvmTraining, TracedPhoto, confusion, rates, svm_scorer
from .training.trace_examples import training_and_test
from .training.trace_pictures import log_angles, log_photos

_COUNTS = ("tp", "fn", "fp", "tn")


def run(
    run: Run,
    tracer: EdgeTracer,
    max_side: int,
    rotate: bool,
    folds: int,
    svms: Mapping[str, SvmTraining],
    kept_svm: str,
    network: NetworkTraining | None,
    panels: int,
) -> dict[str, float]:
    require(max_side >= 32 and panels >= 0, "max_side must be at least 32, and panels not negative")
    require(kept_svm in svms, f"kept_svm must be one of {', '.join(svms)}")

    def traced(photos: PhotoSet) -> list[TracedPhoto]:
        return [TracedPhoto(photo.within(max_side), tracer) for photo in track(photos, "Tracing", len(photos))]

    source, test_set = training_and_test(run.config.data)
    require(2 <= folds <= len(source), f"folds must be from 2 to the number of photos, {len(source)}")
    photos, test = traced(source), [] if test_set is None else traced(test_set)
    # Neighbouring photos often show one sign, so a fold is a run of them.
    parts = [photos[len(photos) * fold // folds : len(photos) * (fold + 1) // folds] for fold in range(folds)]
    for part in parts:
        require(
            any(photo.is_text.any() for photo in part) and not all(photo.is_text.all() for photo in part),
            f"a fold of {source.name} has no labelled text, or nothing else: check the boxes or magenta lines",
        )

    def train(training: Sequence[TracedPhoto], random: np.random.Generator) -> dict[str, Scorer]:
        scorers: dict[str, Scorer] = {"rule": lambda photo: empty_bucket_rule(photo.traces.histograms())}
        scorers |= {name: svm_scorer(svm.fit(training, rotate, random), rotate) for name, svm in svms.items()}
        return scorers | ({"ours": network.fit(training, tracer, random, run.device)} if network else {})

    def last_step(random: np.random.Generator) -> Item:
        kept = svms[kept_svm].fit(photos, rotate, random)
        save_weights(kept, "svm", run.folder / "svm.safetensors", run.portable_settings())
        training, held_out = (photos, test) if test else (photos[: -len(parts[-1])], parts[-1])
        scorers = train(training, random) | ({kept_svm: svm_scorer(kept, rotate)} if test else {})
        shown = held_out[:: max(1, len(held_out) // max(1, panels))][:panels]
        log_photos(run.board, shown, scorers)
        log_angles(run.board, held_out, random)
        forms = {"plain": False, "rotated": True}
        both = {form: svm_scorer(svms[kept_svm].fit(training, is_on, random), is_on) for form, is_on in forms.items()}
        tables = {"test": _evaluate(run, "test", 0, test, scorers)} if test else {}
        tables["invariance"] = measure_invariance(held_out, tracer, both)
        return {"tables": tables, "traces": _census(test or photos)}

    def steps(block: range) -> Iterator[Item]:
        for fold in block:
            random = np.random.default_rng([run.config.seed, fold])
            if fold == folds:
                yield last_step(random)
            else:
                others = [photo for part in parts if part is not parts[fold] for photo in part]
                yield {"classifiers": _evaluate(run, "cross_validation", fold, parts[fold], train(others, random))}

    *by_fold, last = run.collect([*(f"fold {n}" for n in range(folds)), "whole"], steps, "Training").values()
    tables = {"cross_validation": _pooled([item["classifiers"] for item in by_fold])} | last["tables"]
    figures = {
        f"{table}/{case}/{name}": value
        for table, rows in tables.items()
        for case, row in rows.items()
        for name, value in row.items()
    }
    return {"n": tracer.radius, "gamma": tracer.threshold} | last["traces"] | figures


def _evaluate(
    run: Run, tag: str, step: int, photos: Sequence[TracedPhoto], scorers: Mapping[str, Scorer]
) -> dict[str, dict[str, float]]:
    is_text, rows = np.concatenate([photo.is_text for photo in photos]), {}
    for name, scorer in scorers.items():
        scores = np.concatenate([scorer(photo) for photo in photos])
        rows[name] = confusion(is_text, scores) | {"average_precision": 100 * average_precision_score(is_text, scores)}
        run.board.add_pr_curve(f"{tag}/{name}", is_text, expit(scores / max(1, scores.std())), step)
    return rows


def _pooled(folds: Sequence[Mapping[str, Mapping[str, Any]]]) -> dict[str, dict[str, float]]:
    """The folds' confusion matrices summed. Each fold's scores have a scale of their own, so their AP is averaged."""
    return {
        name: rates(*(sum(fold[name][count] for fold in folds) for count in _COUNTS))
        | {"average_precision": fmean(fold[name]["average_precision"] for fold in folds)}
        for name in folds[0]
    }


def _census(photos: Sequence[TracedPhoto]) -> dict[str, float]:
    counts: dict[str, float] = {
        "photos": len(photos),
        "traces": sum(photo.traces.count for photo in photos),
        "text_traces": sum(int(photo.is_text.sum()) for photo in photos),
    }
    kept = []
    for photo in photos:
        owners = photo.traces.paint(photo.traces.owners, -1)
        kept += [bool((owners[center_line(box)] >= 0).any()) for box in photo.photo.boxes]
    return counts | ({"words_with_a_trace": 100 * fmean(kept)} if kept else {})
