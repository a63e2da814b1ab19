import sys
from pathlib import Path

import pytest
import torch

from irseg.cli.workers import in_workers, worker_count

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_workers_give_what_one_process_does_in_the_same_order(irseg_command, picture):
    Path("in").mkdir()
    for number in range(7):
        picture.crop((0, 0, 60 + 9 * number, 64)).save(f"in/{number}.png")
    for name in ("0.jpg", "3.bmp", "9.png"):
        Path("in", name).write_bytes(b"broken")
    picture.save("in/2.tif", save_all=True, append_images=[picture])
    outcomes = []
    for count in (1, 3):
        read = irseg_command("read", "in", "--workers", count, "segmenter=otsu", "layout=word", "device=cpu")
        irseg_command("segment", "in", "-o", count, "--workers", count, "segmenter=otsu", "layout=word", "device=cpu")
        files = {path.name: path.read_bytes() for path in Path(str(count)).glob("*.png")}
        outcomes.append((read[:2], sorted(read[2].splitlines()), files))
    assert outcomes[0] == outcomes[1]
    (status, output), errors, files = outcomes[1]
    assert (status, len(output.splitlines()), len(errors), len(files)) == (1, 8, 4, 8)


def test_few_files_and_a_gpu_get_one_process(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(32))
    cpu, gpu = torch.device("cpu"), torch.device("cuda")
    assert [worker_count(None, *case) for case in ((11, cpu), (18, cpu), (999, cpu), (999, gpu))] == [1, 3, 8, 1]


def test_outcomes_that_are_sent_several_at_a_time_keep_their_order():
    assert [*in_workers(lambda numbers: (-number for number in numbers), range(1001), 3)] == [*range(0, -1001, -1)]
