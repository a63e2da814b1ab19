import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "irseg").rglob("__init__.py")}
    for path in (ROOT / "experiments").rglob("__init__.py"):
        found.add(".".join(["irseg", *path.parent.relative_to(ROOT).parts]))
    assert set(listed) == found | {"irseg.configs"}
