"""What a run needs to be repeated: its command, and the code that it ran."""

import functools
import importlib.metadata
import json
import platform
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL
import torch
from omegaconf import OmegaConf

import irseg


def launch(hydra: Any) -> dict[str, Any]:
    """The command as it was typed, from Hydra's own config."""
    typed: Any = OmegaConf.to_container(hydra.overrides, resolve=False)
    folders = [source.path for source in hydra.runtime.config_sources if source.provider == "command-line"]
    return {
        # Leave to accept changes holds for one start only.
        "overrides": [text for text in typed["task"] if not re.match(r"\W*accept_changes=", text)],
        "hydra": [text for text in typed["hydra"] if not re.match(r"\W*hydra\.(mode|run\.dir|sweep\.dir)=", text)],
        "config_dir": folders[0] if folders else None,
        "working_folder": hydra.runtime.cwd,
    }


def choices(hydra: Any) -> dict[str, str]:
    """The choice in each of irseg's config groups that has one."""
    return {str(group): name for group, name in hydra.runtime.choices.items() if name and "/" not in str(group)}


def versions() -> dict[str, str]:
    libraries = {"irseg": irseg, "torch": torch, "numpy": np, "opencv": cv2, "pillow": PIL}
    return {name: module.__version__ for name, module in libraries.items()} | {"python": platform.python_version()}


@functools.cache
def commit() -> str | None:
    """irseg's commit, with `-dirty` if its checkout has changes. None for an install that came from no repository."""
    checkout = Path(irseg.__file__).parents[1]
    if (checkout / ".git").exists() and shutil.which("git"):
        # `git describe --dirty` would lock the checkout's index.
        head, changes = (
            subprocess.run(["git", "--no-optional-locks", *words], cwd=checkout, capture_output=True, text=True).stdout
            for words in (("rev-parse", "--verify", "HEAD"), ("status", "--porcelain", "--untracked-files=no"))
        )
        return head.strip() + "-dirty" * bool(changes) if head else None
    origin = json.loads(importlib.metadata.distribution("irseg").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine())
