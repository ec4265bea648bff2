"""Scores every method on the test songs on which the Python peers were scored, and prints Markdown tables.

Rendering needs Debian's fluidsynth, timgm6mb-soundfont and sox. See docs/accuracy.md.
"""

import argparse
import functools
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import mido
import mir_eval
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from timing import ONE_CORE, ROOT, SECTIO, make_mp3, measure

# The peers' name for each set, and the shared dataset whose MIDI it renders.
SETS = {"pop909": "pop909", "slms": "slms-non-tubb"}
FEATURES = ["pcp", "mfcc", "tonnetz", "cqt"]
HIT_RATES = ["hr05_f_trim", "hr3_f_trim"]


def render(shared: Path, peers: pd.DataFrame, work: Path) -> None:
    for name, source in SETS.items():
        tracks = peers.loc[peers.dataset == name, "track"].unique()
        for folder, extension in (("midi", "mid"), ("references", "jams")):
            (work / name / folder).mkdir(parents=True, exist_ok=True)
            for file in (f"{folder}/{track}.{extension}" for track in tracks):
                shutil.copyfile(shared / "data" / source / file, work / name / file)
        midi = sorted((work / name / "midi").iterdir())
        subprocess.run(["bash", shared / "tools" / "render-midi", work / name / "audio", *midi], check=True)


def run(work: Path, name: str, datasets: list[dict[str, str]], more: str = "", /, **grid: list[str]) -> pd.DataFrame:
    def table(header: str, values: dict[str, Any]) -> str:
        return "\n".join([header, *(f"{key} = {json.dumps(value)}" for key, value in values.items()), ""])

    tables = [table("[[datasets]]", dataset | {"annotators": "first"}) for dataset in datasets]
    manifest = work / f"{name}.toml"
    manifest.write_text("\n".join([*tables, table("[grid]", grid), more]))
    command: list[str | Path] = [SECTIO, "run", manifest, "--out", work / name, "--cache", work / "cache"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return pd.read_csv(work / name / "scores.csv", dtype={"track": str})


def mean_of_sets(scores: pd.DataFrame, by: list[str], columns: list[str]) -> pd.DataFrame:
    """Each set counts the same, whatever its size."""
    return scores.groupby([*by, "dataset"])[columns].mean().groupby(by).mean()


@functools.cache
def reference(folder: Path, track: str) -> tuple[NDArray[Any], list[str]]:
    """The intervals and labels of a track's first annotation."""
    data = json.loads((folder / f"{track}.jams").read_text())["annotations"][0]["data"]
    edges = [segment["time"] for segment in data] + [data[-1]["time"] + data[-1]["duration"]]
    return mir_eval.util.boundaries_to_intervals(np.array(edges)), [segment["value"] for segment in data]


def add_even_spacing(scores: pd.DataFrame, references: dict[str, Path]) -> pd.DataFrame:
    """Adds a baseline for each estimate: the score of the same number of boundaries, evenly spaced."""

    def even(dataset: str, track: str, cuts: int) -> list[float]:
        truth, _ = reference(references[dataset], track)
        spaced = mir_eval.util.boundaries_to_intervals(np.linspace(0, truth[-1, 1], cuts + 2))
        return [mir_eval.segment.detection(truth, spaced, window=w, trim=True)[2] if cuts else 0.0 for w in (0.5, 3.0)]

    baseline = [even(row.dataset, row.track, int(row.hr3_tp + row.hr3_fp)) for row in scores.itertuples()]
    return scores.assign(even05=[pair[0] for pair in baseline], even3=[pair[1] for pair in baseline])


def pair(first: float, second: float) -> str:
    return f"{first:.3f} / {second:.3f}".replace("0.", ".")


def print_table(title: str, cells: dict[str, dict[str, str]]) -> None:
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    columns.sort(key=lambda column: not column.startswith("`"))
    print(f"\n### {title}\n\n| Method | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for method, row in cells.items():
        print(f"| `{method}` | {' | '.join(row.get(column, '') for column in columns)} |")


def boundary_cells(scores: pd.DataFrame, references: dict[str, Path]) -> dict[str, dict[str, str]]:
    found = add_even_spacing(scores.query("boundaries != 'reference' and grouping == 'none'"), references)
    means = mean_of_sets(found, ["boundaries", "feature"], [*HIT_RATES, "even05", "even3"])
    cells: dict[str, dict[str, str]] = {}
    for method, rows in means.groupby("boundaries"):
        by_feature = rows.droplevel("boundaries")
        cells[method] = {f"`{feature}`": pair(*row[HIT_RATES]) for feature, row in by_feature.iterrows()}
        cells[method]["As many, evenly spaced"] = pair(by_feature.even05.max(), by_feature.even3.max())
    return cells


def grouping_cells(scores: pd.DataFrame, references: Path) -> dict[str, dict[str, str]]:
    given = scores.query("boundaries == 'reference' and grouping != 'none'")
    cells: dict[str, dict[str, str]] = {}
    for (method, feature), mean in given.groupby(["grouping", "feature"]).pairwise_f.mean().items():
        cells.setdefault(method, {})[f"`{feature}`"] = f"{mean:.3f}"[1:]
    trivial: dict[str, list[float]] = {"All the same": [], "All different": []}
    for track in given.track.unique():
        intervals, labels = reference(references, track)
        for values, guess in zip(trivial.values(), (["A"] * len(labels), list(map(str, intervals[:, 0]))), strict=True):
            values.append(mir_eval.segment.pairwise(intervals, labels, intervals, guess, frame_size=0.1)[2])
    baselines = {name: f"{np.mean(values):.3f}"[1:] for name, values in trivial.items()}
    return {method: row | baselines for method, row in cells.items()}


def best_peer(peers: pd.DataFrame, system: str) -> str:
    """The peer's best setting, chosen in hindsight for each set and each window."""
    means = peers[peers.system.str.startswith(system)].groupby(["dataset", "system"])[HIT_RATES].mean()
    return pair(*means.groupby("dataset").max().mean()) if len(means) else ""


def overview(scores: dict[str, pd.DataFrame], methods: list[dict[str, Any]], shared: Path, work: Path) -> None:
    """Every method on one feature, with the time of `sectio segment` on one core."""
    mp3, songs = work / "four-minutes.mp3", sorted(work.glob("*/midi/*.mid"))
    if not mp3.exists():
        make_mp3(shared, 4, mp3)
    cells: dict[str, dict[str, str]] = {}
    for method in methods:
        row = cells[method["id"]] = {}
        for name, table in scores.items():
            own = table[(table.boundaries == method["id"]) & table.feature.isin(["pcp", "nnls_chroma", "own"])]
            means = mean_of_sets(own[own.grouping == "none"], ["boundaries"], HIT_RATES)
            row[name] = pair(*means.iloc[0]) if len(means) else ""
        segment = [*ONE_CORE, str(SECTIO), "segment", "--boundaries", method["id"], "--grouping", "none"]
        if "midi" in method["media"]:
            row["MIDI song, ms"] = f"{measure([*segment, *songs], work).seconds / len(songs) * 1e3:.0f}"
        if "audio" in method["media"]:
            row["4-minute MP3, s"] = f"{measure([*segment, mp3], work).seconds:.2f}"
    print_table("Which method", cells)


def recordings(shared: Path, work: Path) -> None:
    """Scores the real recordings in the shared data that have annotations."""
    sets = [{"path": str(shared / "data" / name)} for name in ("sargon", "winterreise")]
    scores = run(work, "recordings", sets, boundaries=["formnet", "cnn_mel", "olda", "sf", "foote"])
    cells: dict[str, dict[str, str]] = {}
    for (method, dataset), means in scores.groupby(["boundaries", "dataset"])[HIT_RATES].mean().iterrows():
        cells.setdefault(method, {})[dataset] = pair(*means)
    print_table("Recordings", cells)


def beside_linkseg(shared: Path, work: Path) -> None:
    """The boundaries, groups and names of formnet and of LinkSeg on the recordings."""
    sets = [{"path": str(shared / "data" / name)} for name in ("cc-songs", "winterreise")]
    linkseg = f"""
        [[estimations]]
        id = "linkseg"
        path = {json.dumps(str(shared / "peers" / "linkseg"))}
        [[systems]]
        label = "linkseg"
        boundaries = "linkseg"
        grouping = "linkseg"
    """
    scores = run(work, "beside-linkseg", sets, linkseg, boundaries=["formnet"], grouping=["formnet"])
    means = scores.groupby(["boundaries", "dataset"])[["hr3_f_trim", "pairwise_f", "function_acc"]].mean()
    cells: dict[str, dict[str, str]] = {}
    for (method, dataset), row in means.iterrows():
        cells.setdefault(method, {})[dataset] = " / ".join(f"{value:.3f}"[1:] for value in row.dropna())
    print_table("Beside LinkSeg", cells)


def cuts_as_written(song: Path, tempo_factor: float, work: Path) -> NDArray[Any]:
    """formnet's boundaries once the same sound is written at another tempo, in the same meter."""
    midi = mido.MidiFile(song, clip=True)
    midi.ticks_per_beat = round(2 * midi.ticks_per_beat / tempo_factor)
    # A file without a tempo has MIDI's default, which must change too.
    midi.tracks[0].insert(0, mido.MetaMessage("set_tempo"))
    for track in midi.tracks:
        for event in track:
            event.time *= 2
            if event.type == "set_tempo":
                event.tempo = round(event.tempo / tempo_factor)
    midi.save(work / "renotated.mid")
    lines = subprocess.run([SECTIO, "segment", work / "renotated.mid"], check=True, capture_output=True).stdout
    return np.array([float(line.split()[0]) for line in lines.splitlines()[1:]])


def notation(work: Path) -> None:
    """How well formnet's boundaries at half and at twice the written tempo agree with those of the file as it is."""
    agreements: dict[str, list[float]] = {"Half": [], "Twice": []}
    for song in sorted(work.glob("*/midi/*.mid")):
        original = cuts_as_written(song, 1, work)
        for values, factor in zip(agreements.values(), (0.5, 2), strict=True):
            values.append(mir_eval.onset.f_measure(original, cuts_as_written(song, factor, work), 0.5)[0])
    print_table("Written tempo", {"formnet": {name: f"{np.mean(values):.3f}" for name, values in agreements.items()}})


def prepare(description: str | None) -> tuple[Path, Path, pd.DataFrame]:
    """Reads the command line and renders the songs. It gives the shared folder, the work folder and the peers' scores."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="the folder of shared data")
    parser.add_argument("--work", type=Path, default=ROOT / "out" / "accuracy", help="for the audio and the runs")
    arguments = parser.parse_args()
    shared, work = arguments.shared.resolve(), arguments.work.resolve()
    peers = pd.read_csv(shared / "peers" / "scores-on-rendered-audio.csv", dtype={"track": str})
    render(shared, peers, work)
    return shared, work, peers


def main() -> None:
    shared, work, peers = prepare(__doc__)
    listing = json.loads(subprocess.run([SECTIO, "list", "--json"], check=True, capture_output=True).stdout)
    boundaries = [method["id"] for method in listing["boundaries"] if method["id"] != "uniform"]
    grid = {"boundaries": boundaries, "grouping": [method["id"] for method in listing["grouping"]]}
    references = {name: work / name / "references" for name in SETS} | {
        "billboard": shared / "data/billboard/references"
    }

    # MSAF and the papers have Ellis's beats.
    rendered = run(work, "rendered", [{"path": name, "beats": "ellis"} for name in SETS], features=FEATURES, **grid)
    cells = boundary_cells(rendered[rendered.feature != "own"], references)
    print_table("Rendered audio", {m: row | {"MSAF": best_peer(peers, f"msaf {m}/")} for m, row in cells.items()})

    with_bars = [{"path": name, "beats": "reference"} for name in SETS]
    true_bars = run(work, "true-bars", with_bars, features=["log_mel", *FEATURES], boundaries=["cbm"])
    cells = boundary_cells(true_bars, references)
    print_table("Given the true bars", {"cbm": cells["cbm"] | {"as_seg": best_peer(peers, "as_seg")}})

    test = [{"path": str(shared / "data" / "billboard"), "split": "test"}]
    billboard = run(work, "real", test, features=["nnls_chroma"], **grid)
    notes = [{"path": name, "input": "midi"} for name in SETS]
    scores = {
        "MIDI": run(work, "notes", notes, boundaries=boundaries),
        "Rendered": run(work, "default-beats", [{"path": name} for name in SETS], boundaries=boundaries),
        "Rendered, on ellis": rendered,
        "Billboard": billboard,
    }
    overview(scores, [method for method in listing["boundaries"] if not method["is_control"]], shared, work)
    recordings(shared, work)
    beside_linkseg(shared, work)
    notation(work)
    for name, source in SETS.items():
        print_table(f"Groups: rendered {source}", grouping_cells(rendered[rendered.dataset == name], references[name]))
    print_table("Groups: Billboard", grouping_cells(billboard, references["billboard"]))


if __name__ == "__main__":
    main()
