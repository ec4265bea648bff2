"""The manual's examples, with the installed Python package and its command."""

import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from pages import DOCS, follow

# Builds the tutorial's crate on the libraries that the tests have compiled, which spares a release build.
CARGO = """#!/usr/bin/env bash
for word; do [[ $word == --release ]] || words+=("$word"); done
CARGO_TARGET_DIR={root}/target exec {cargo} --config {root}/.ci/plugin-profile.toml "${{words[@]}}"
"""


@pytest.fixture
def files(shared, tmp_path, monkeypatch, sectio):
    """What the examples take for granted."""
    folder = tmp_path / "work"
    for name in ("album", "dataset/references"):
        (folder / name).mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    data = shared / "data"
    recording, reference = (next((data / "sargon" / part).iterdir()) for part in ("audio", "references"))
    subprocess.run(["ffmpeg", "-v", "error", "-i", recording, "song.mp3", "song.flac", "album/one.flac"], check=True)
    shutil.copy(data / "pop909/midi/001.mid", "song.mid")
    for copy in ("truth.jams", "dataset/references/one.jams"):
        shutil.copy(reference, copy)
    Path("found.lab").write_text("0 20 A\n20 60 B\n")
    Path("data").symlink_to(data)
    (tmp_path / "data").mkdir()
    shutil.copytree(data / "sargon", tmp_path / "data/my-songs")


@pytest.mark.parametrize("page", ["commands.md", "features.md", "beats.md", "python.md", "training.md"])
def test_the_examples_run(files, page):
    follow(page)


def test_the_examples_on_results_run(files, sectio):
    sectio("init")
    sectio("run", "quickstart.toml")
    shutil.copy("out/quickstart/scores.csv", ".")
    follow("report.md")
    follow("statistics.md")
    follow("tables.md")


def test_the_three_ways_of_the_tutorial_give_the_same_scores_and_reach_the_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Path("cargo").write_text(CARGO.format(root=DOCS.parent, cargo=shutil.which("cargo")))
    Path("cargo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    follow("plugins.md")

    results = [Path(way, "out/compare") for way in ("python/jump", "rust/jump", "command")]
    python, *others = (pd.read_csv(out / "scores.csv").query("boundaries == 'jump'") for out in results)
    assert len(python) == 12 * 3 * 4
    assert python.hr3_tp.sum() > 0
    for other in others:
        assert other.hr3_f.tolist() == python.hr3_f.tolist()
    for out in results:
        assert any("jump" in figure.read_text() for figure in out.glob("figures/*.svg"))
    again = pd.read_csv("out/again/scores.csv").query("boundaries == 'earlier'")
    assert again.hr3_f.tolist() == python.query("cell == 'pcp/jump(margin=0)/none'").hr3_f.tolist()
