"""Composes configs and builds their objects, for the Python functions and the commands alike."""

from irseg.settings.building import build
from irseg.settings.composing import CONFIG_MODULE, compose, import_from
from irseg.settings.devices import pick_device
from irseg.settings.messages import explain
from irseg.settings.usage import Config

__all__ = ["CONFIG_MODULE", "Config", "build", "compose", "explain", "import_from", "pick_device"]
