"""The peers' own environment."""

import shutil
import subprocess
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def python_with_peers(folder):
    """Installs them on first use, which is the only step that needs the network."""
    python, installed = folder.absolute() / "bin" / "python", folder / REQUIREMENTS.name
    if installed.exists() and installed.read_text() == REQUIREMENTS.read_text():
        return python
    if not shutil.which("uv"):
        raise SystemExit("The peers are installed with uv, which is not on the PATH.")
    steps = [] if python.exists() else [["venv", "--no-project", "--python", "3.12", folder]]
    for step in [*steps, ["pip", "install", "--python", python, "-r", REQUIREMENTS]]:
        if subprocess.run(["uv", "--quiet", *step]).returncode:
            raise SystemExit(
                f"The peers could not be installed in {folder}. They need Python 3.12."
            )
    shutil.copy(REQUIREMENTS, installed)
    return python
