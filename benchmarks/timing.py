"""What the benchmarks share: their input, and the cost of a process."""

import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SECTIO = ROOT / "target" / "release" / "sectio"
CORES = sorted(os.sched_getaffinity(0))
ONE_CORE = ("taskset", "-c", str(CORES[0]))

Command = Sequence[str | Path]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


def measure(command: Command, folder: Path) -> Cost:
    """The wall time and peak memory of a whole process."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def output(command: Command, limit: float | None = None) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True, timeout=limit).stdout


def make_mp3(shared: Path, minutes: float, path: Path) -> None:
    """The shared recordings end to end, repeated or cut to length: 44.1 kHz, stereo, 192 kbit/s."""
    recordings = sorted((shared / "data" / "recordings").glob("*.ogg"))
    inputs = [argument for recording in recordings for argument in ("-i", str(recording))]
    joined = f"concat=n={len(recordings)}:v=0:a=1,aloop=loop=-1:size=2e9"
    encoding = ["-t", str(minutes * 60), "-ar", "44100", "-ac", "2", "-b:a", "192k"]
    output(["ffmpeg", "-v", "error", *inputs, "-filter_complex", joined, *encoding, path])


def decoding(mp3: Path, target: str | Path) -> Command:
    return ["ffmpeg", "-v", "error", "-i", mp3, "-ac", "1", "-ar", "22050", "-f", "f32le", target]
