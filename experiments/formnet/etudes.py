"""Generates a dataset of loops and drones, as audio and as MIDI, whose sections are known by construction.

usage: etudes.py FOLDER

Songs teach formnet that sections have tunes and last eight bars. These teach it that a plain change of sound starts one
too, and that an unchanging sound has none. It needs NumPy, SciPy and pretty_midi.
"""

import itertools
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pretty_midi
from numpy.typing import NDArray
from scipy.io import wavfile

PIECES = 90
RATE = 22_050
SHAPES = [(0,), (0, 7), (0, 4, 7), (0, 3, 7), (0, 4, 7, 12), (0, 3, 7, 10)]
random = np.random.default_rng(0)


@dataclass(frozen=True)
class Sound:
    """What a section plays. Lengths are in beats."""

    chords: list[list[int]]
    chord_length: int
    # Zero holds each chord.
    stroke_length: float
    is_broken: bool
    partials: int
    has_drums: bool
    loudness: float

    def notes(self, beats: int) -> list[tuple[float, float, int]]:
        """The start, end and pitch of each note."""
        length = self.stroke_length or (self.chord_length if len(self.chords) > 1 else beats)
        notes = []
        for count, start in enumerate(np.arange(0, beats, length)):
            chord = self.chords[int(start // self.chord_length) % len(self.chords)]
            pitches = [chord[count % len(chord)]] if self.is_broken and self.stroke_length else chord
            notes += [(float(start), float(min(start + length, beats)), pitch) for pitch in pitches]
        return notes


def any_sound() -> Sound:
    roots = random.integers(45, 72) + random.integers(-5, 6, random.choice([1, 1, 2, 4]))
    return Sound(
        chords=[[int(root + step) for step in SHAPES[random.integers(len(SHAPES))]] for root in roots],
        chord_length=int(random.choice([1, 2, 4, 4])),
        stroke_length=float(random.choice([0, 0, 0.5, 1, 1])),
        is_broken=random.random() < 0.3,
        partials=int(random.choice([1, 1, 3, 6])),
        has_drums=random.random() < 0.3,
        loudness=random.uniform(0.4, 1),
    )


def synthesise(midi: pretty_midi.PrettyMIDI, decay: float) -> NDArray[np.int16]:
    """A program is a number of partials, and a drum is a burst of noise."""
    sound = np.zeros(round(midi.get_end_time() * RATE) + 1)
    for instrument in midi.instruments:
        for note in instrument.notes:
            age = np.arange(int((note.end - note.start) * RATE), dtype=np.float32) / RATE
            phase = 2 * np.pi * pretty_midi.note_number_to_hz(note.pitch) * age
            if instrument.is_drum:
                wave = random.normal(size=len(age)) * np.exp(-60 * age)
            else:
                wave = sum(np.sin(partial * phase) / partial for partial in range(1, instrument.program + 1))
                wave = wave * np.exp(-decay * age) if note.end - note.start < 0.8 else wave
            sound[round(note.start * RATE) :][: len(age)] += note.velocity * wave
    return np.asarray(sound / np.abs(sound).max() * 30_000, dtype=np.int16)


def write_piece(folder: Path, name: str) -> None:
    sounds = [any_sound() for _ in range(random.integers(2, 5))]
    if random.random() < 0.6:
        sounds = [replace(sounds[0], chords=sound.chords) for sound in sounds]
    turns = np.cumsum(random.integers(1, len(sounds), random.integers(2, 8))) % len(sounds)
    form = [int(letter) for letter in turns]
    beat = float(random.choice([0.5, random.uniform(0.35, 0.75)]))
    lengths = [int(random.choice([16, 32, 32, 64, 4 * random.integers(5, 20)])) for _ in sounds]
    lengths = [lengths[0]] * len(sounds) if random.random() < 0.5 else lengths
    edges = [0, *itertools.accumulate(lengths[letter] for letter in form)]

    midi = pretty_midi.PrettyMIDI(initial_tempo=60 / beat)
    parts = {partials: pretty_midi.Instrument(partials) for partials in (1, 3, 6)}
    drums = pretty_midi.Instrument(0, is_drum=True)
    for letter, first in zip(form, edges, strict=False):
        sound, velocity = sounds[letter], round(110 * sounds[letter].loudness)
        hits = [(count, count + 0.25, 36 + count % 2 * 2) for count in range(lengths[letter] * sound.has_drums)]
        for part, notes in ((parts[sound.partials], sound.notes(lengths[letter])), (drums, hits)):
            part.notes += [
                pretty_midi.Note(velocity, key, (first + a) * beat, (first + b) * beat) for a, b, key in notes
            ]
    midi.instruments = [part for part in (*parts.values(), drums) if part.notes]

    midi.write(str(folder / "midi" / f"{name}.mid"))
    wavfile.write(folder / "audio" / f"{name}.wav", RATE, synthesise(midi, random.uniform(0, 10)))
    spans = zip(itertools.pairwise(edges), form, strict=True)
    lines = [f"{start * beat:.4f}\t{end * beat:.4f}\t{'ABCD'[letter]}\n" for (start, end), letter in spans]
    (folder / "references" / f"{name}.lab").write_text("".join(lines))


def main(folder: Path) -> None:
    for part in ("audio", "midi", "references"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number in range(PIECES):
        write_piece(folder, f"{number:02}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
