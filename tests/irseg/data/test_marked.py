import numpy as np
import pytest
from PIL import Image, ImageDraw

from irseg.data.marked import MarkedPhotos
from irseg.data.photos import LabelledPhoto
from irseg.gets.edges import EdgeTracer


@pytest.mark.parametrize("has_original", [True, False])
@pytest.mark.parametrize(("suffix", "width"), [("png", 1), ("png", 5), ("JPG", 1), ("JPG", 3)])
def test_magenta_lines_label_the_traces_that_boxes_do(tmp_path, sign, has_original, suffix, width):
    boxes = np.array([[x, y, x + w, y + h] for x, y, w, h in sign[1].values()])
    original = Image.fromarray(sign[0])
    ImageDraw.Draw(original).ellipse((500, 290, 560, 350), fill=(230, 40, 220))
    marked = original.copy()
    for left, top, right, bottom in boxes:
        ImageDraw.Draw(marked).line([left, (top + bottom) // 2, right, (top + bottom) // 2], "magenta", width)
    for name, picture in {"marked": marked, **({"images": original} if has_original else {})}.items():
        (tmp_path / name).mkdir()
        picture.save(tmp_path / name / f"a.{suffix if name == 'marked' else 'png'}", quality=75)
    (photo,) = MarkedPhotos(str(tmp_path))
    traces = EdgeTracer()(np.asarray(original.convert("L")))
    expected = traces.crossing(LabelledPhoto(sign[0], boxes, []).lines())
    assert expected.sum() > 5
    assert (traces.crossing(photo.lines()) == expected)[traces.lengths > 30].all()
    assert np.abs(photo.pixels.astype(int) - np.asarray(original))[photo.lines()].mean() < 35
