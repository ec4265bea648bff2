"""Times one stage in a Python peer, warm and in process, and prints the seconds.

usage: peers.py STAGE FOLDER ANNOTATIONS.jams

The stages have the names that stages.rs prints. FOLDER holds the input as compare.py prepares it.
"""

import importlib
import json
import math
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE = 22_050
SECONDS_PER_STAGE = 0.5
SEGMENTS_PER_MINUTE = 3
WARM_UP_SHARE = 0.1

Work = Callable[[], object]


def librosa_stage(name: str, samples: NDArray[Any], settings: dict[str, Any]) -> Work | None:
    """The librosa call that gives what sectio's feature gives, with sectio's hop and FFT size."""
    import librosa

    signal: dict[str, Any] = {"y": samples, "sr": RATE}
    framed = signal | {"hop_length": settings.get("hop", 512)}
    mel = framed | {"n_fft": settings.get("n_fft"), "n_mels": settings.get("bands")}
    stages: dict[str, Work] = {
        "beats": lambda: librosa.beat.beat_track(**signal),
        "pcp": lambda: librosa.feature.chroma_cqt(**framed, tuning=0),
        "tonnetz": lambda: librosa.feature.tonnetz(chroma=librosa.feature.chroma_cqt(**framed, tuning=0)),
        "cqt": lambda: librosa.amplitude_to_db(np.abs(librosa.cqt(**framed))),
        "mel": lambda: librosa.feature.melspectrogram(**mel),
        "log_mel": lambda: librosa.power_to_db(librosa.feature.melspectrogram(**mel)),
        "mfcc": lambda: librosa.feature.mfcc(**mel, n_mfcc=settings["coefficients"]),
        "tempogram": lambda: librosa.feature.tempogram(**framed, win_length=192),
    }
    return stages.get(name)


def msaf_stage(kind: str, name: str, folder: Path, share: float) -> Work | None:
    """An MSAF method on the first `share` of sectio's beat-synchronous features."""
    import msaf

    if not hasattr(msaf.algorithms, name):
        return None
    module = importlib.import_module(f"msaf.algorithms.{name}")

    def load(feature: str) -> SimpleNamespace:
        with np.load(folder / f"{feature}.npz") as saved:
            rows = max(64, round(share * len(saved["times"])))
            times = saved["times"][:rows]
            return SimpleNamespace(features=saved["features"][:rows].astype(float), frame_times=times, dur=times[-1])

    given = {feature: load(feature) for feature in ("pcp", "mfcc")}
    msaf.base.Features.select_features = lambda feature, *_: given[feature]
    pcp = given["pcp"]
    segments = math.ceil(pcp.dur / 60 * SEGMENTS_PER_MINUTE)
    even = np.linspace(0, len(pcp.features) - 1, segments + 1).astype(int) if kind == "grouping" else None
    files = SimpleNamespace(audio_file="")
    return lambda: module.Segmenter(files, in_bound_idxs=even, features=pcp, **module.config).processFlat()


def mir_eval_stage(name: str, annotations: Path) -> Work:
    """The second annotator of a two-level JAMS file against the first."""
    import mir_eval

    found = json.loads(annotations.read_text())["annotations"]

    def levels(annotator: str) -> tuple[list[NDArray[Any]], list[list[str]]]:
        own = {a["namespace"]: a["data"] for a in found if a["annotation_metadata"]["annotator"]["name"] == annotator}
        both = [[s for s in own[f"segment_salami_{level}"] if s["duration"] > 0] for level in ("upper", "lower")]
        edges = [[s["time"] for s in level] + [level[-1]["time"] + level[-1]["duration"]] for level in both]
        return [np.column_stack([e[:-1], e[1:]]) for e in edges], [[s["value"] for s in level] for level in both]

    names = sorted({annotation["annotation_metadata"]["annotator"]["name"] for annotation in found})
    (intervals, labels), (other_intervals, other_labels) = levels(names[0]), levels(names[1])
    if name == "flat":
        return lambda: mir_eval.segment.evaluate(intervals[0], labels[0], other_intervals[0], other_labels[0])
    return lambda: mir_eval.hierarchy.evaluate(intervals, labels, other_intervals, other_labels)


def prepare(stage: str, folder: Path, annotations: Path, share: float) -> Work | None:
    kind, _, name = stage.partition(" ")
    if kind == "metrics":
        return mir_eval_stage(name, annotations)
    if kind in ("boundaries", "grouping"):
        return msaf_stage(kind, name, folder, share)
    features = json.loads((folder / "list.json").read_text())["features"]
    settings = {p["name"]: p["default"] for feature in features if feature["id"] == name for p in feature["parameters"]}
    samples = np.fromfile(folder / "samples.f32", dtype=np.float32)
    return librosa_stage(name or kind, samples[: round(share * len(samples))], settings)


def main(stage: str, folder: Path, annotations: Path) -> None:
    warnings.simplefilter("ignore")
    if warm_up := prepare(stage, folder, annotations, WARM_UP_SHARE):
        warm_up()
    work = prepare(stage, folder, annotations, 1)
    if work is None:
        print("null")
        return
    times: list[float] = []
    while sum(times) < SECONDS_PER_STAGE:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    print(min(times))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
