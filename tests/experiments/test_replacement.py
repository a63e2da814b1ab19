import json
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import irseg
from irseg.data.folder import WordFolder
from irseg.segmentation.metrics import overlap

EASY = "experiment=replacement", "data.sigma=[1,1]", "data.highlight=[0,0.2]", "replacer.font_folders=[]"


def test_the_new_words_are_read_and_the_old_are_not(irseg_command, records):
    assert irseg_command("run", *EASY, "data.count=3")[0] == 0
    ((folder, record),) = records().items()
    metrics = record["metrics"]
    assert [metrics[f"read/mask/{name}"] for name in ("original", "new", "old", "erased")] == [100, 100, 0, 0]
    assert metrics["true_pair/faithful/psnr"] > metrics["true_pair/flat/psnr"] + 3
    assert metrics["own_text/paper/ssim"] > metrics["own_text/two colours/ssim"]
    assert EventAccumulator(str(folder)).Reload().Tags()["images"] == ["replacements"]


def test_the_results_are_a_word_folder_with_the_texts_as_they_were_given(irseg_command):
    Path("list.txt").write_bytes("\ufeffNA\r\n\r\n007\r\n=A1\r\n".encode())
    arguments = "experiment.word_list=list.txt", "experiment.save_words=true", "hydra.run.dir=run", "data.count=9"
    assert irseg_command("run", *EASY, *arguments)[0] == 0
    words = WordFolder("run/words")
    assert words.texts == [json.loads(line)["new_text"] for line in Path("run/items.jsonl").read_text().splitlines()]
    assert set(words.texts) == {"NA", "007", "=A1"}
    assert overlap(irseg.segment(words[0].image).mask, words[0].mask)[0] > 0.85
