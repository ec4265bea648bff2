"""Scores the beat trackers on test songs, and prints a Markdown table. See docs/beats.md.

It uses the songs that accuracy.py renders.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import mir_eval
import numpy as np
import pandas as pd
import pretty_midi
from accuracy import SETS, pair, prepare, print_table
from numpy.typing import NDArray
from timing import SECTIO

TRACKERS = ["tactus", "ellis"]
Times = NDArray[np.float64]
# A file, with its beats and its bar lines.
Song = tuple[Path, Times, Times]


def rendered(folder: Path) -> Iterator[Song]:
    for audio in sorted((folder / "audio").iterdir()):
        midi = pretty_midi.PrettyMIDI(str(folder / "midi" / f"{audio.stem}.mid"))
        yield audio, midi.get_beats(), midi.get_downbeats()


def as_published(data: Path) -> Iterator[Song]:
    """POP909's original files, against the bars of the corrected ones. Those are the same music, shifted."""

    def first_onset(midi: pretty_midi.PrettyMIDI) -> float:
        return float(min(note.start for instrument in midi.instruments for note in instrument.notes))

    splits = pd.read_csv(data / "pop909-as-published" / "splits.csv", dtype=str)
    for track in splits.track[splits.split == "test"]:
        files = [data / name / "midi" / f"{track}.mid" for name in ("pop909-as-published", "pop909")]
        original, corrected = (pretty_midi.PrettyMIDI(str(file)) for file in files)
        shift = first_onset(original) - first_onset(corrected)
        beats, bars = corrected.get_beats() + shift, corrected.get_downbeats() + shift
        yield files[0], beats[beats >= 0], bars[bars >= 0]


def produced(folder: Path) -> Iterator[Song]:
    """These have no annotated beats, so madmom's estimates stand in."""
    for audio in sorted((folder / "audio").iterdir()):
        times, positions = np.loadtxt(next((folder / "beats" / "madmom").glob(f"{audio.stem}.*"))).T
        yield audio, times, times[positions == 1]


def f_measures(song: Song, tracker: str, work: Path) -> list[float]:
    file, beats, bars = song
    saved = work / "beats.npz"
    options = ["--feature", "pcp", "--sync", "bar", "--beats", tracker, "--force"]
    subprocess.run([SECTIO, "features", file, *options, "-o", saved], check=True, stderr=subprocess.DEVNULL)
    with np.load(saved) as found:
        return [mir_eval.beat.f_measure(beats, found["beats"]), mir_eval.beat.f_measure(bars, found["bars"])]


def main() -> None:
    shared, work, _ = prepare(__doc__)
    sets = {f"Rendered {name}": list(rendered(work / name)) for name in SETS}
    sets["POP909's original MIDI"] = list(as_published(shared / "data"))
    sets["Produced songs, against madmom"] = list(produced(shared / "data" / "cc-songs"))
    cells: dict[str, dict[str, str]] = {tracker: {} for tracker in TRACKERS}
    for tracker, row in cells.items():
        for name, songs in sets.items():
            row[f"{name} ({len(songs)})"] = pair(*np.mean([f_measures(song, tracker, work) for song in songs], axis=0))
    print_table("Beats / downbeats", cells)


if __name__ == "__main__":
    main()
