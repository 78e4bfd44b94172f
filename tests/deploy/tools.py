"""The programs that .ci/install-deploy-tools installs."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
_INSTALLED = Path(os.environ.get("DEEPTAG_TOOLS") or Path.home() / ".cache/deeptag/tools") / "deploy/bin"


def tool(name):
    path = shutil.which(name, path=_INSTALLED) or shutil.which(name)
    assert path, f"{name} is missing: run .ci/install-deploy-tools"
    return path


def attempt(name, *arguments, **options):
    command = [tool(name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def run(name, *arguments, **options):
    finished = attempt(name, *arguments, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout
