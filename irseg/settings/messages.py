"""Hydra's errors, in words for users."""

from hydra.errors import MissingConfigException


def explain(error: Exception) -> str:
    """Hydra's complaint about a setting, in one line."""
    first_line = str(error).strip().splitlines()[0]
    if isinstance(error, MissingConfigException) and "launcher/" in str(error.missing_cfg_file):
        return 'no such launcher; joblib and submitit need pip install ".[joblib]" or ".[slurm]" in irseg\'s folder'
    if isinstance(error, MissingConfigException) and error.options:
        return f"no such choice: {error.missing_cfg_file}; there are {', '.join(error.options)}"
    if first_line.startswith("Error loading") and error.__cause__ is not None:
        return f"bad setting: {first_line} {error.__cause__}"
    if first_line.startswith("Could not override"):
        return "no such setting: " + first_line.split("'")[1]
    if first_line.startswith("Ambiguous value"):
        return f"{first_line}; to sweep over a list, use irseg run -m"
    return f"bad setting: {first_line}"
