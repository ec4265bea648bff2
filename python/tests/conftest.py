"""Tests of the installed package. They need no data."""

import subprocess
import sys
import wave

import numpy as np
import pytest

RATE = 22_050


@pytest.fixture(scope="session")
def samples():
    """48 s of plucked chords in the form ABA, exact in 16 bits."""
    age = np.arange(RATE // 2) / RATE

    def section(chord):
        beat = sum(np.sin(2 * np.pi * 220 * 2 ** (step / 12) * age) for step in chord) * np.exp(-8 * age)
        return np.tile(beat, 32)

    return (8000 * np.concatenate([section(chord) for chord in ([0, 4, 7], [6, 8, 10], [0, 4, 7])])).astype(np.int16)


@pytest.fixture
def dataset(tmp_path, monkeypatch, samples):
    """`set` in the working folder, with the tracks 007 and NA."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    root = tmp_path / "set"
    for folder in ("audio", "references"):
        (root / folder).mkdir(parents=True)
    for track, sign in (("007", 1), ("NA", -1)):
        with wave.open(str(root / "audio" / f"{track}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((sign * samples).tobytes())
        (root / "references" / f"{track}.lab").write_text("0 16 A\n16 32 B\n32 48 A\n")
    return root


@pytest.fixture
def song(dataset):
    return dataset / "audio" / "007.wav"


@pytest.fixture(scope="session")
def command():
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "sectio", *arguments], check=True, capture_output=True, text=True
        ).stdout

    return run
