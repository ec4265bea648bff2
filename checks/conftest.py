"""Fixtures for the checks that hold sectio to its Python peers on real data.

SECTIO_SHARED names the folder of shared data, and SECTIO the command to check.
"""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    return Path(os.environ.get("SECTIO_SHARED", ROOT.parent / "shared"))


@pytest.fixture(scope="session")
def program():
    return os.environ.get("SECTIO", ROOT / "target" / "release" / "sectio")


@pytest.fixture(scope="session")
def sectio(program):
    """Runs the command, checks its exit status and returns its standard output."""

    def run(*arguments, status=0):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run
