"""Writes an excerpt of each training piece, with other instruments and looser timing, to be rendered for tactus.

usage: excerpts.py FOLDER DATASET...

Forty seconds of many pieces teach more than the whole of a few, and take no longer to render. The excerpts are dealt
into three folders, one for each SoundFont. It needs NumPy and symusic.
"""

import csv
import sys
from pathlib import Path
from typing import Any

import numpy as np
import symusic

SECONDS = 40
FOLDERS = 3
# Tubb's many files are all of one style.
MOST_OF_TUBB = 150
# General MIDI programs: keyboards, organs, guitars, strings, voices, reeds, leads and pads.
PROGRAMS = [0, 4, 5, 16, 18, 24, 25, 27, 29, 30, 48, 50, 52, 53, 54, 65, 81, 85, 89]
BASSES = range(32, 40)
DRUM_KITS = [0, 8, 16, 24, 25, 32, 40]
random = np.random.default_rng(0)


def training_files(dataset: Path) -> list[Path]:
    files = sorted((dataset / "midi").iterdir())
    if not (dataset / "splits.csv").exists():
        return files
    rows = [row for row in csv.DictReader((dataset / "splits.csv").read_text().splitlines()) if row["split"] == "train"]
    by_tubb = sorted(row["track"] for row in rows if row.get("subset") == "tubb")
    chosen = {row["track"] for row in rows} - set(by_tubb[MOST_OF_TUBB:])
    return [file for file in files if file.stem in chosen]


def moved(events: Any, start: int, end: int) -> Any:
    """The events before `end`, from `start` on. Earlier ones still hold, so they move to the beginning."""
    columns = events.numpy()
    kept = {name: values[columns["time"] < end] for name, values in columns.items()}
    kept["time"] = np.maximum(kept["time"] - start, 0)
    return type(events).from_numpy(*kept.values())


def excerpt(score: symusic.types.Score) -> symusic.types.Score:
    """It starts on a bar line, so the meter stays right."""
    ticks_per_second = score.end() / score.to("second").end()
    bars, length = score.get_downbeats(), int(SECONDS * ticks_per_second)
    start = int(random.choice(bars[bars <= max(0, score.end() - length)]))
    end = start + length
    score.tempos = moved(score.tempos, start, end)
    score.time_signatures = moved(score.time_signatures, start, end)
    score.markers.clear()
    score.key_signatures.clear()
    looseness = random.uniform(0, 0.015) * ticks_per_second
    swapped = random.choice([0.0, 0.3, 0.7])
    for track in score.tracks:
        track.controls = moved(track.controls, start, end)
        track.pitch_bends = moved(track.pitch_bends, start, end)
        track.pedals.clear()
        track.lyrics.clear()
        notes = track.notes.numpy()
        notes = {name: values[(notes["time"] >= start) & (notes["time"] < end)] for name, values in notes.items()}
        late = random.normal(0, looseness, len(notes["time"])).astype(np.int32)
        notes["time"] = np.maximum(notes["time"] - start + late, 0)
        notes["duration"] = np.minimum(notes["duration"], np.maximum(length - notes["time"], 1))
        notes["velocity"] = np.clip(notes["velocity"] * random.uniform(0.7, 1.25), 1, 127).astype(np.int8)
        track.notes = symusic.Note.from_numpy(**notes)
        if random.random() < swapped:
            track.program = random.choice(
                DRUM_KITS if track.is_drum else BASSES if track.program in BASSES else PROGRAMS
            )
    return score


def main(folder: Path, datasets: list[Path]) -> None:
    files = [file for dataset in datasets for file in training_files(dataset)]
    for number, file in enumerate(files):
        try:
            score = excerpt(symusic.Score(file))
        except (RuntimeError, ValueError) as error:
            print(f"{file} is left out: {error}", file=sys.stderr)
            continue
        if score.note_num() > 0:
            target = folder / str(number % FOLDERS) / "midi"
            target.mkdir(parents=True, exist_ok=True)
            score.dump_midi(target / f"{number}.mid")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
