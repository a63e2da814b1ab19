from pathlib import Path

import numpy as np
import pytest
import torch
from irseg.experiments.train_crf import label_components
from irseg.experiments.training.loop import Trainer
from safetensors.torch import load_file

from irseg.recognition.alphabet import LETTERS_AND_DIGITS
from irseg.synthesis.damaged_masks import damaged_mask
from irseg.synthesis.font_set import FontSet
from irseg.synthesis.texts import Texts


def tiny(kind, **trainer):
    prefix = "experiment.examples"
    sizes = {"rounds": 2, "examples": 8, "passes": 1, "batch_size": 2} | trainer
    chosen = [f"experiment.trainer.{key}={value}" for key, value in sizes.items()]
    chosen += ["experiment.feedback.rounds=1", "experiment.feedback.passes=1"] * (kind == "prior")
    return "run", f"experiment=train_{kind}", f"{prefix}.fonts=null", f"{prefix}.word_list=null", "device=cpu", *chosen


@pytest.mark.parametrize("kind", ["ctc", "crf", "prior", "feedback"])
def test_a_killed_training_resumes_to_the_same_weights(irseg_command, monkeypatch, kind):
    assert irseg_command(*tiny(kind), "hydra.run.dir=whole")[0] == 0
    checkpoint, saved = Trainer._checkpoint, []

    def save_then_die(*state):
        checkpoint(*state)
        saved.append(state[3])
        if len(saved) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "_checkpoint", staticmethod(save_then_die))
    assert irseg_command(*tiny(kind), "hydra.run.dir=killed")[0] == 130
    status, _, errors = irseg_command(*tiny(kind, passes=2), "hydra.run.dir=killed")
    assert (status, "another experiment.trainer.passes" in errors) == (1, True)
    assert irseg_command(*tiny(kind), "hydra.run.dir=killed")[0] == 0
    assert saved == [1, 2] + [1] * (kind == "prior")
    torch.testing.assert_close(*(load_file(f"{run}/{kind}.safetensors") for run in ("whole", "killed")), rtol=0, atol=0)


def test_a_freshly_trained_crf_reads(irseg_command, records, picture):
    arguments = tiny("crf", rounds=1, examples=300, passes=6, batch_size=8)
    assert irseg_command(*arguments, "experiment.examples.severity=0", "hydra.run.dir=crf")[0] == 0
    assert records()[Path("crf")]["metrics"]["synthetic_accuracy"] > 25
    picture.save("a.png")
    assert irseg_command("read", "a.png", "reader=crf", "reader.weights=crf/crf.safetensors")[0] == 0


@pytest.mark.parametrize("kind", ["ctc", "crf"])
def test_real_words_can_be_mixed_in(irseg_command, kind):
    real = "experiment.examples.real_share=0.5", "data.count=3", "data.sigma=[0,0]", "data.highlight=[0,0]"
    segmenters = "segmenter=otsu" if kind == "ctc" else "experiment.examples.segmenters=[otsu,kmeans]"
    for name, extra in (("plain", ()), ("mixed", (*real, segmenters))):
        assert irseg_command(*tiny(kind, rounds=1), *extra, f"hydra.run.dir={name}")[0] == 0
    plain, mixed = (load_file(f"{name}/{kind}.safetensors") for name in ("plain", "mixed"))
    assert any(not torch.equal(plain[name], mixed[name]) for name in plain)


def test_components_of_undamaged_masks_get_their_own_letters():
    fonts, texts, random = FontSet(None), Texts(None), np.random.default_rng(0)
    examples = [damaged_mask(fonts, texts, random, severity=0) for _ in range(60)]
    spelled = ["".join(LETTERS_AND_DIGITS[s : s + 1] for s in label_components(example)[1]) for example in examples]
    # Letters of the other words touch each other.
    assert sum(text == example.text for text, example in zip(spelled, examples, strict=True)) > 30
