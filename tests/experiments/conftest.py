import json
from pathlib import Path

import pytest


@pytest.fixture
def records():
    """Gives the content of every metrics.json below the working folder, by its folder."""
    return lambda: {path.parent: json.loads(path.read_text()) for path in sorted(Path().rglob("metrics.json"))}
