import errno
import io
import json
import ntpath
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from irseg import InputError
from irseg.cli import main
from irseg.cli.outputs import OutputFolder
from irseg.io import own_files

KIND = "irseg-detection"
MASK, PAGE, ICDAR = "{}.mask.png", "{}.xml", "res_{}.txt"
OTSU = "segmenter=otsu"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(own_files.FILES, KIND, (MASK, "{}.overlay.png", PAGE, ICDAR))


def folder_for(*paths):
    return OutputFolder(Path("out"), {Path(path): Path() for path in paths}, KIND)


def write(path, *patterns, output=None, content=None):
    (output or folder_for(path)).write(Path(path), {"format": KIND}, dict.fromkeys(patterns, content or path))


def contents(folder="out"):
    return {path.name: path.read_text() for path in Path(folder).iterdir() if path.suffix != ".json"}


def test_commands_that_run_at_once_lose_nothing():
    commands = [[f"{folder}/{number}.png" for number in range(20)] for folder in "abcd"]

    def run(paths, output):
        for path in paths:
            write(path, MASK, output=output)

    # All have looked at the empty folder before the first writes.
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, commands, [folder_for(*paths) for paths in commands]))
    records = {path.stem: json.loads(path.read_text()) for path in Path("out").glob("*.json")}
    assert contents() == {f"{name}.mask.png": record["source"][3:] for name, record in records.items()}
    assert len(set(contents().values())) == 80


def test_an_inputs_stale_files_go_and_the_users_stay():
    write("a.png", MASK, ICDAR)
    write("b.png", PAGE)
    Path("out/a.xml").write_text("mine")
    write("a.png")
    assert contents() == {"a.xml": "mine", "b.xml": "b.png"}
    write("a.png", PAGE)
    assert contents() == {"a.xml": "mine", "a.png.xml": "a.png", "b.xml": "b.png"}


def test_the_pictures_of_a_record_that_does_not_list_them_are_its_own():
    Path("out").mkdir()
    Path("out/a.json").write_text(json.dumps({"format": KIND, "source": "../a.png"}))
    for name in ("a.mask.png", "a.overlay.png", "a.xml"):
        Path("out", name).write_text("old")
    write("a.png", "{}.overlay.png")
    assert contents() == {"a.overlay.png": "a.png", "a.xml": "old"}


def test_a_summary_covers_all_commands_and_replaces_no_other_file():
    def build(records):
        if len(records) == 1:
            write("meanwhile.png")
        return json.dumps({"format": "irseg-coco", "names": [path.stem for path in records]})

    write("coco.png")
    folder_for().summarize("coco.json", build, is_wanted=False)
    assert not Path("out/coco.json").exists()
    folder_for().summarize("coco.json", build, is_wanted=True)
    assert json.loads(Path("out/coco.json").read_text())["names"] == ["coco.png", "meanwhile"]
    Path("out/coco.json").write_text('{"images": []}')
    with pytest.raises(InputError, match="in the way"):
        folder_for().summarize("coco.json", build, is_wanted=True)


def test_a_disk_that_fills_up_leaves_the_earlier_output_whole(monkeypatch):
    def write_bytes(path, content):
        if content == b"large":
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, content)

    write("a.png", MASK, ICDAR)
    before, real = {path: path.read_bytes() for path in Path("out").iterdir()}, Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    for name in ("a.png", "b.png"):
        with pytest.raises(InputError, match="No space left"):
            write(name, MASK, content="large")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_an_input_on_another_drive_is_recorded_by_its_whole_path(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", lambda path, start: ntpath.relpath("C:\\a", "D:\\b"))
        write("a.png", MASK)
        write("a.png", MASK)
    assert [json.loads(path.read_text())["source"] for path in Path("out").glob("*.json")] == [
        Path("a.png").resolve().as_posix()
    ]


def test_subfolders_are_counted_or_mirrored(irseg_command, picture):
    for path in ("in/x.png", "in/a/x.png", "in/a/b/x.png"):
        Path(path).parent.mkdir(exist_ok=True)
        picture.save(path)
    assert "passed over 1 subfolder (--recursive" in irseg_command("segment", "in", "-o", "flat", OTSU)[2]
    for _ in range(2):
        assert irseg_command("segment", "in", "-o", "in/out", "--recursive", OTSU) == (0, "", "")
    sources = {path.as_posix(): json.loads(path.read_text())["source"] for path in Path("in").rglob("*.json")}
    assert sources == {
        "in/out/x.json": "../x.png",
        "in/out/a/x.json": "../../a/x.png",
        "in/out/a/b/x.json": "../../../a/b/x.png",
    }


@pytest.mark.parametrize(
    "command",
    [
        ["segment", "a.png", "-o", ".", OTSU],
        ["detect", "a.png", "-o", ".", "detector=mser"],
        ["replace", "a.png", "new", "-o", "b.png", "replacer=flat", "replacer.font_folders=[]"],
    ],
    ids=lambda command: command[0],
)
def test_a_read_only_disk_gets_one_line(irseg_command, picture, monkeypatch, command):
    def refuse(path, *arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    picture.save("a.png")
    with monkeypatch.context() as patch:
        for name in ("write_bytes", "touch", "unlink"):
            patch.setattr(Path, name, refuse)
        status, _, errors = irseg_command(*command)
    assert (status, errors.count("\n"), "Read-only" in errors) == (1, 1, True)


def test_output_in_a_code_page_spells_out_what_it_lacks(picture, monkeypatch):
    picture.save("간é.png")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["read", "간é.png", OTSU, "reader=crf"]) == 0
    assert sys.stdout.buffer.getvalue().startswith(b"\\uac04\xe9.png\t")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_output_to_a_full_disk_gets_one_line(picture, monkeypatch, capsys):
    picture.save("a.png")
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert main(["read", "a.png", OTSU, "reader=crf"]) == 1
    assert capsys.readouterr().err == "irseg: No space left on device\n"


def test_a_full_disk_in_a_writers_thread_gets_one_line(irseg_command, monkeypatch):
    def fill():
        raise OSError(errno.ENOSPC, "No space left on device", "events")

    def command(args):
        (writer := threading.Thread(target=fill)).start()
        writer.join()
        return 1

    monkeypatch.setattr("irseg.cli.report.main", command)
    assert irseg_command("report", ".") == (1, "", "irseg: events: No space left on device\n")
