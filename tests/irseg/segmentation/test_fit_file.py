import json
from dataclasses import replace

import pytest
import torch

import irseg


@pytest.mark.parametrize("options", [{"segmenter": "paper"}, {"segmenter": "otsu", "min_height": 100}, {}])
def test_a_saved_fit_renders_the_same_image(easy_words, tmp_path, options):
    result = irseg.segment(easy_words[0].image, **options)
    irseg.save_fit(result, tmp_path / "fit.json")
    loaded = irseg.load_fit(tmp_path / "fit.json")
    assert torch.equal(loaded.mask, result.mask)
    assert torch.equal(loaded.render(), result.render())
    torch.testing.assert_close(sum(map(loaded.render, loaded.shading.terms)), result.render())


def test_a_fit_with_another_shading_model_is_not_rendered_as_phong(easy_words, tmp_path):
    class Mine(irseg.Phong):
        pass

    irseg.save_fit(replace(irseg.segment(easy_words[0].image, "paper"), shading=Mine()), tmp_path / "fit.json")
    with pytest.raises(irseg.InputError, match="shading model Mine"):
        irseg.load_fit(tmp_path / "fit.json")
    assert isinstance(irseg.load_fit(tmp_path / "fit.json", Mine()).shading, Mine)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not a whole"),
        ("[]", "not a whole"),
        ("{}", "not an irseg fit"),
        (json.dumps({"format": "irseg-fit", "version": 99}), "upgrade irseg"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "fit.json").write_text(content)
    with pytest.raises(irseg.InputError, match=f"fit.json: .*{message}"):
        irseg.load_fit(tmp_path / "fit.json")
