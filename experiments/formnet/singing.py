"""Adds a synthetic singer to rendered songs, and compresses them as a producer would.

usage: singing.py RENDERED FOLDER

Rendered MIDI has no voice, which is what tells a verse from an introduction or a solo in a recording. The singer takes
the melody of each song's MIDI file, in the sections that are not named as instrumental. A quarter of the songs get none.
It needs NumPy, SciPy, soundfile and symusic.
"""

import json
import re
import shutil
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import symusic
from numpy.typing import NDArray
from scipy import fft, ndimage

Signal = NDArray[np.float32]
RATE = 22_050
# Pitch, loudness and vowels change once in this many samples.
HOP = 256
FRAMES_PER_SECOND = RATE / HOP
# Used before and after the filter, so that overlapping frames add up to one.
WINDOW = np.sin(np.pi * np.arange(2 * HOP, dtype=np.float32) / (2 * HOP))
# The first three formants of seven vowels, in Hz.
VOWELS = np.array(
    [
        [750, 1150, 2500],
        [650, 1750, 2450],
        [480, 1900, 2550],
        [300, 2250, 2950],
        [520, 880, 2450],
        [330, 850, 2300],
        [520, 1400, 2400],
    ]
)
# The probability that a section is sung, by its label. Any other section always is.
SUNG = {"intro|prelude|count": 0.15, "solo|inst|interlude|break": 0.05, "outro|end|coda|fade|fine": 0.5}


@dataclass
class Section:
    start: float
    end: float
    is_sung: bool
    is_chorus: bool


def read_sections(jams: Path, random: np.random.Generator) -> list[Section]:
    sections = []
    for row in json.loads(jams.read_text())["annotations"][0]["data"]:
        label = row["value"].lower()
        probability = next((value for words, value in SUNG.items() if re.search(words, label)), 1.0)
        is_chorus = bool(re.search("chorus|refrain", label)) and not label.startswith("pre")
        sections.append(Section(row["time"], row["time"] + row["duration"], random.random() < probability, is_chorus))
    return sections


def by_frame(sections: list[Section], field: str, frames: int) -> NDArray[np.bool_]:
    """A singer starts a little before the bar line, on an upbeat."""
    times = np.arange(frames) / FRAMES_PER_SECOND + 0.4
    index = np.searchsorted([section.start for section in sections[1:]], times)
    return np.array([getattr(section, field) for section in sections])[index]


def melody(midi: Path, is_sung: NDArray[np.bool_]) -> tuple[Signal, NDArray[np.bool_]]:
    """For each frame, the key of the part that is most like a melody, or 0 in a rest; and whether a note starts."""
    best = (0.0, np.zeros(len(is_sung), np.float32), np.zeros(len(is_sung), bool))
    for track in symusic.Score(midi, ttype="second").tracks:
        notes = track.notes.numpy()
        if track.is_drum or len(notes["time"]) < 30:
            continue
        keys, voices, starts = np.zeros_like(best[1]), np.zeros_like(best[1]), np.zeros_like(best[2])
        for time, duration, key in zip(notes["time"], notes["duration"], notes["pitch"], strict=True):
            first = round(time * FRAMES_PER_SECOND)
            span = slice(first, first + round((duration + 0.05) * FRAMES_PER_SECOND))
            keys[span] = np.maximum(keys[span], key)
            voices[span] += 1
            starts[first : first + 1] = True
        sounds = keys > 0
        if not (sounds & is_sung).any():
            continue
        height = np.exp(-(((np.median(keys[sounds]) - 70) / 12) ** 2))
        steps = np.abs(np.diff(notes["pitch"].astype(int)))
        presence = min(sounds[is_sung].mean(), 0.6) * (1.1 - (sounds & ~is_sung).sum() / max((~is_sung).sum(), 1))
        score = presence * height * np.mean((steps >= 1) & (steps <= 4)) / voices[sounds].mean() ** 2
        best = max(best, (score, keys * is_sung, starts & is_sung), key=lambda each: each[0])
    return best[1], best[2]


def smooth_noise(frames: int, seconds: float, random: np.random.Generator) -> Signal:
    noise = ndimage.gaussian_filter1d(random.normal(size=frames), seconds * FRAMES_PER_SECOND)
    return np.asarray(noise / noise.std(), np.float32)


def pitch_curve(keys: Signal, starts: NDArray[np.bool_], random: np.random.Generator) -> Signal:
    """In Hz. The singer scoops into notes, glides between them, drifts, and adds vibrato to long ones."""
    frames = np.arange(len(keys))
    held = keys[np.maximum.accumulate(np.where(keys > 0, frames, np.argmax(keys > 0)))]
    held = held + 12 * np.round((random.uniform(54, 69) - np.median(keys[keys > 0])) / 12)
    age = (frames - np.maximum.accumulate(np.where(starts, frames, 0))) / FRAMES_PER_SECOND
    scoops = random.normal(-0.7, 1.0, starts.sum() + 1)[np.cumsum(starts)] * np.exp(-age / 0.07)
    vibrato = np.sin(2 * np.pi * random.uniform(4.8, 6.5) * frames / FRAMES_PER_SECOND) * np.clip(4 * age - 0.6, 0, 1)
    curve = ndimage.gaussian_filter1d(held + scoops, random.uniform(0.01, 0.035) * FRAMES_PER_SECOND)
    curve += random.uniform(0.0, 0.5) * vibrato + random.uniform(0.05, 0.35) * smooth_noise(len(keys), 0.05, random)
    return np.asarray(440 * 2 ** ((curve - 69) / 12), np.float32)


def sing(keys: Signal, starts: NDArray[np.bool_], random: np.random.Generator) -> Signal:
    """A sawtooth through the formants of a new vowel for each note, with noise for consonants."""
    phase = np.cumsum(np.repeat(pitch_curve(keys, starts, random) / RATE, HOP), dtype=np.float64)
    sawtooth = np.pad((phase - np.floor(phase)).astype(np.float32) - 0.5, (0, HOP))
    spectrum = fft.rfft(np.lib.stride_tricks.sliding_window_view(sawtooth, 2 * HOP)[::HOP] * WINDOW)

    vowels = VOWELS[random.integers(len(VOWELS), size=starts.sum() + 1)][np.cumsum(starts)] * random.uniform(0.9, 1.25)
    formants = ndimage.gaussian_filter1d(vowels, 3, axis=0).astype(np.float32)
    hertz = fft.rfftfreq(2 * HOP, 1 / RATE).astype(np.float32)
    envelope = np.full(spectrum.shape, 0.5, np.float32)
    for gain, centres in zip((3, random.uniform(2, 7), random.uniform(2, 8)), formants.T, strict=True):
        envelope += gain / (1 + ((hertz - centres[:, None]) / 110) ** 2)
    consonants = ndimage.maximum_filter1d(starts & (random.random(len(keys)) < 0.5), 5)
    loudness = ndimage.gaussian_filter1d((keys > 0) * np.where(consonants, 0.3, 1.0), 1.5)
    loudness *= np.exp(0.25 * smooth_noise(len(keys), 0.15, random))
    spectrum *= envelope * loudness[:, None].astype(np.float32) / (1 + (hertz / 4500) ** 4)
    spectrum[consonants] += random.normal(size=(consonants.sum(), len(hertz))) * (hertz > 3000)
    halves = (fft.irfft(spectrum) * WINDOW).reshape(-1, 2, HOP)
    return np.asarray(halves[1:, 0] + halves[:-1, 1], np.float32).ravel()


def rms(sound: Signal) -> float:
    return float(np.sqrt(np.mean(sound**2))) + 1e-9


def with_singer(band: Signal, midi: Path, sections: list[Section], random: np.random.Generator) -> Signal:
    frames = len(band) // HOP + 3
    keys, starts = melody(midi, by_frame(sections, "is_sung", frames))
    if not keys.any():
        return band
    voice = sing(keys, starts, random)[: len(band)]
    # A chorus is often doubled by a second voice.
    in_chorus = by_frame(sections, "is_chorus", frames)
    if random.random() < 0.6 and keys[in_chorus].any():
        voice += random.uniform(0.4, 0.9) * sing(keys * in_chorus, starts & in_chorus, random)[: len(band)]
    dry, wetness = voice.copy(), random.uniform(0.0, 0.25)
    for delay in random.integers(RATE // 40, RATE // 3, 4):
        voice[delay:] += wetness * dry[:-delay]
    return np.asarray(band + 10 ** (random.uniform(-8, 3) / 20) * rms(band) / rms(voice) * voice, np.float32)


def compressed(sound: Signal, random: np.random.Generator) -> Signal:
    """Evens out the level over a few tenths of a second, by up to 12 dB."""
    blocks = np.pad(sound, (0, -len(sound) % HOP)).reshape(-1, HOP)
    level = np.sqrt(ndimage.uniform_filter1d(np.mean(blocks**2, axis=1), 25).clip(0)) / rms(sound)
    even = (blocks * np.maximum(level, 0.1)[:, None] ** -random.uniform(0, 0.6)).ravel()[: len(sound)]
    return np.asarray(0.9 * even / (np.abs(even).max() + 1e-9), np.float32)


def main(rendered: Path, folder: Path) -> None:
    shutil.copytree(rendered, folder, ignore=shutil.ignore_patterns("audio", ".*"))
    (folder / "audio").mkdir()
    for file in sorted((rendered / "audio").iterdir()):
        random = np.random.default_rng(zlib.crc32(file.stem.encode()))
        sound, rate = soundfile.read(file, dtype="float32")
        assert rate == RATE
        sections = read_sections(rendered / "references" / f"{file.stem}.jams", random)
        if random.random() < 0.75:
            try:
                sound = with_singer(sound, rendered / "midi" / f"{file.stem}.mid", sections, random)
            except RuntimeError as error:
                print(f"{file.stem} gets no singer: {error}", file=sys.stderr)
        soundfile.write(folder / "audio" / f"{file.stem}.wav", compressed(sound, random), RATE)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
