"""Runs sectio beside MSAF, librosa, mir_eval and ffmpeg on Linux, and prints Markdown tables.

Run it with the Python that has the peers: see docs/benchmarks.md.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import ONE_CORE, ROOT, SECTIO, Command, decoding, make_mp3, measure, output

REPEATS = 5
PEER_LIMIT_SECONDS = 45
ANNOTATIONS = "data/spam/references/Isophonics_01 The Show Must Go On.jams"
MSAF = "import sys, msaf; msaf.process(sys.argv[1], feature='pcp', boundaries_id='sf', labels_id='fmc2d', n_jobs=1)"
GRID = """[grid]
features = ["pcp", "tonnetz"]
boundaries = ["foote", "sf", "scluster", "cbm"]
grouping = ["fmc2d", "scluster"]
"""


def whole_process(mp3: Path, with_msaf: bool) -> None:
    segment: Command = [SECTIO, "segment", mp3, "--feature", "pcp", "--boundaries", "sf", "--grouping", "fmc2d"]
    commands: dict[str, Command] = {
        "sectio, one core": [*ONE_CORE, *segment],
        "sectio, two cores": ["taskset", "-c", "0,1", *segment],
        "sectio's default, one core": [*ONE_CORE, SECTIO, "segment", mp3],
        "ffmpeg, decoding alone": [*ONE_CORE, *decoding(mp3, "-")],
    }
    # In turns, so that a slow spell of the machine hits all alike.
    rounds = [{name: measure(command, mp3.parent) for name, command in commands.items()} for _ in range(REPEATS)]
    costs = {name: min(costs[name] for costs in rounds) for name in commands}
    if with_msaf:
        # MSAF keeps features in its working folder. The short run first compiles librosa's kernels.
        for name, cut in (("warm-up", ["-t", "20"]), ("timed", [])):
            copy = mp3.parent / name / "audio" / mp3.name
            copy.parent.mkdir(parents=True)
            output(["ffmpeg", "-v", "error", "-i", mp3, *cut, "-c", "copy", copy])
            costs["MSAF, one core"] = measure([*ONE_CORE, sys.executable, "-c", MSAF, copy], copy.parent)
    print("| File to sections | Seconds | Against sectio on one core | Peak MB |\n|---|--:|--:|--:|")
    for name, cost in costs.items():
        ratio = cost.seconds / costs["sectio, one core"].seconds
        print(f"| {name} | {cost.seconds:.3f} | {ratio:.2f}× | {cost.megabytes:.0f} |", flush=True)


def every_method(mp3: Path) -> None:
    listing = json.loads(output([SECTIO, "list", "--json"]))
    groupings = {method["id"] for method in listing["grouping"]}
    print("\n| File to sections, one core | Seconds | Peak MB |\n|---|--:|--:|")
    for method in (m["id"] for m in listing["boundaries"] if not m["is_control"] and "audio" in m["media"]):
        grouping = method if method in groupings else "fmc2d"
        cost = measure([*ONE_CORE, SECTIO, "segment", mp3, "--boundaries", method, "--grouping", grouping], mp3.parent)
        print(f"| `{method}`, `{grouping}` | {cost.seconds:.2f} | {cost.megabytes:.0f} |", flush=True)


def grids(shared: Path, folder: Path) -> None:
    """Sixteen cells on POP909's MIDI, with both annotators."""
    print("\n### A grid\n\n| Tracks | Cache | Jobs | Seconds | Peak MB |\n|--:|---|--:|--:|--:|")
    for tracks, cache, jobs in ((51, "cold", 2), (513, "cold", 2), (513, "warm", 2), (513, "cold", 1)):
        dataset = f"[[datasets]]\npath = {json.dumps(str(shared / 'data' / 'pop909'))}\nlimit = {tracks}\n"
        (folder / "grid.toml").write_text(dataset + GRID)
        cost = measure([SECTIO, "run", "grid.toml", "--cache", f"cache-{tracks}-{jobs}", "--jobs", str(jobs)], folder)
        print(f"| {tracks} | {cache} | {jobs} | {cost.seconds:.2f} | {cost.megabytes:.0f} |", flush=True)


def stages(mp3: Path, annotations: Path, only: str) -> None:
    folder = mp3.parent
    output(decoding(mp3, folder / "samples.f32"))
    (folder / "list.json").write_text(output([SECTIO, "list", "--json"]))
    for feature in ("pcp", "mfcc"):
        output([SECTIO, "features", mp3, "--feature", feature, "--sync", "beat", "-o", folder / f"{feature}.npz"])
    ours = json.loads(output(["cargo", "bench", "--quiet", "--bench", "stages", "--", mp3, annotations]))
    print("\n| Stage | sectio, ms | Peer, ms | Speed-up |\n|---|--:|--:|--:|")
    for stage, seconds in ours.items():
        if only in stage:
            peer = [*ONE_CORE, sys.executable, str(ROOT / "benchmarks" / "peers.py"), stage, str(folder)]
            print(f"| {stage} | {seconds * 1e3:.3g} | {beside([*peer, str(annotations)], seconds)} |", flush=True)


def beside(peer: Command, our_seconds: float) -> str:
    """The last two cells of a stage's row."""
    try:
        seconds = json.loads(output(peer, PEER_LIMIT_SECONDS))
    except subprocess.TimeoutExpired:
        return f"stopped after {PEER_LIMIT_SECONDS} s | "
    except subprocess.CalledProcessError:
        return "fails | "
    return "none | " if seconds is None else f"{seconds * 1e3:,.1f} | {seconds / our_seconds:,.1f}×"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="the folder of shared data")
    parser.add_argument("--minutes", type=float, nargs="+", default=[4], help="the lengths of the inputs")
    parts = ["process", "methods", "stages", "interfaces", "grid"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the tables to make")
    parser.add_argument("--stage", default="", help="a part of the names of the stages to time")
    parser.add_argument("--without-msaf", action="store_true", help="skip MSAF's whole process, which takes minutes")
    arguments = parser.parse_args()
    if not shutil.which("ffmpeg"):
        parser.error("ffmpeg is not installed")
    output(["cargo", "build", "--quiet", "--release"])
    shared = arguments.shared.resolve()
    for minutes in arguments.minutes if {"process", "methods", "stages"} & set(arguments.only) else []:
        print(f"\n### {minutes:g} minutes\n")
        with tempfile.TemporaryDirectory() as scratch:
            mp3 = Path(scratch) / "input.mp3"
            make_mp3(shared, minutes, mp3)
            if "process" in arguments.only:
                whole_process(mp3, not arguments.without_msaf)
            if "methods" in arguments.only:
                every_method(mp3)
            if "stages" in arguments.only:
                stages(mp3, shared / ANNOTATIONS, arguments.stage)
    if "interfaces" in arguments.only:
        import interfaces

        with tempfile.TemporaryDirectory() as scratch:
            interfaces.table(shared, Path(scratch), arguments.minutes)
    if "grid" in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            grids(shared, Path(scratch))


if __name__ == "__main__":
    main()
