"""MSAF's `process`, for scripts that were written for it."""

import pathlib
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._analysis import Choice, segment
from ._sections import Path, Sections, read

SONIFIED_RATE = 22_050
MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")


def process(
    in_path: Path,
    annot_beats: bool = False,
    feature: str = "pcp",
    framesync: bool = False,
    boundaries_id: str = "sf",
    labels_id: str | None = None,
    hier: bool = False,
    sonify_bounds: bool = False,
    plot: bool = False,
    n_jobs: int = 4,
    annotator_id: int = 0,
    config: Mapping[str, Any] | None = None,
    out_bounds: Path = "out_bounds.wav",
    out_sr: int = SONIFIED_RATE,
) -> Any:
    """As `msaf.process`: `(times, labels)` for a file, and a list of those for a dataset's folder.

    `config` holds sectio's parameters of the boundary method, or of the grouping under "gt".
    """
    path = pathlib.Path(in_path)
    if sonify_bounds and out_sr != SONIFIED_RATE:
        raise _native.Error(f"`out_sr` can only be {SONIFIED_RATE}")

    def analyse(media: Path, reference: Path | None, **options: Any) -> tuple[Any, Any]:
        boundaries: Choice | Sections = {"id": boundaries_id, **(config or {})}
        grouping: Choice | None = labels_id
        if (annot_beats or boundaries_id == "gt") and reference is None:
            raise _native.Error(f"{media}: there is no reference of this name in the dataset's references/")
        if reference is not None and boundaries_id == "gt":
            boundaries, grouping = (
                read(reference, annotator=annotator_id),
                {"id": labels_id or "none", **(config or {})},
            )
        # MSAF has librosa's beats. It takes no MIDI, which keeps its own.
        tracker = None if pathlib.Path(media).suffix.lower() in MIDI_SUFFIXES else "ellis"
        options |= {"sync": "frame" if framesync else None, "beats": reference if annot_beats else tracker}
        found = segment(media, boundaries=boundaries, grouping=grouping, feature=feature, **options)
        if not hier:
            return found.boundaries, _numbers(found)
        if not found.levels:
            raise _native.Error(f"{media}: `{boundaries_id}` gives no hierarchy")
        return [level.boundaries for level in found.levels], [_numbers(level) for level in found.levels]

    if path.is_dir():
        with ThreadPoolExecutor(n_jobs if n_jobs > 0 else None) as pool:
            return list(pool.map(lambda track: analyse(*track, jobs=1), _native.tracks(path)))
    tracks = _native.tracks(path.absolute().parent.parent) if annot_beats or boundaries_id == "gt" else []
    reference = next((reference for media, reference in tracks if media.stem == path.stem), None)
    with tempfile.TemporaryDirectory() as scratch:
        picture = pathlib.Path(scratch) / "sections.png" if plot else None
        result = analyse(path, reference, plot=picture, sonify=out_bounds if sonify_bounds else None)
        if picture:
            _show(picture)
    return result


def _numbers(sections: Sections) -> NDArray[np.float64]:
    """Groups as MSAF gives them: floats, and -1 without a grouping."""
    if sections.labels is None:
        return np.full(len(sections.boundaries) - 1, -1.0)
    distinct = list(dict.fromkeys(sections.labels))
    return np.array([distinct.index(label) for label in sections.labels], dtype=float)


def _show(picture: pathlib.Path) -> None:
    import matplotlib.pyplot as plt

    plt.imshow(plt.imread(picture))
    plt.axis("off")
    plt.show()
