"""Whole runs on real music."""

import json

import jams
import mir_eval
import numpy as np
import pandas as pd
import pytest

METHODS = ["foote", "sf", "scluster", "cbm"]


def write_manifest(folder, datasets, **grid):
    tables = ["[[datasets]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in d.items()) for d in datasets]
    lines = [f"{key} = {json.dumps(value)}" for key, value in grid.items()]
    path = folder / "grid.toml"
    path.write_text("\n".join([*tables, "[grid]", *lines]))
    return path


@pytest.fixture(scope="module")
def pop909(sectio, shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pop909")
    manifest = write_manifest(
        folder,
        [{"path": str(shared / "data/pop909"), "split": "val", "limit": 30}],
        features=["pcp", "tonnetz"],
        boundaries=[*METHODS, "reference"],
        grouping=["fmc2d", "scluster"],
    )
    for jobs in (1, 2):
        sectio("run", manifest, "--out", folder / f"out{jobs}", "--cache", folder / f"cache{jobs}", "--jobs", jobs)
    return folder


def read_scores(folder):
    return pd.read_csv(folder / "scores.csv", dtype={"track": str})


def test_midi_grid_is_complete_and_the_same_at_any_jobs(pop909):
    assert len(read_scores(pop909 / "out1")) == 30 * 2 * 20
    assert pd.read_csv(pop909 / "out1/failures.csv").empty
    assert (pop909 / "out1/scores.csv").read_bytes() == (pop909 / "out2/scores.csv").read_bytes()


def test_reference_boundaries_score_exactly_one(pop909):
    given = read_scores(pop909 / "out1").query("boundaries == 'reference'")
    assert (given[["hr05_f", "hr3_f_trim", "bar0_f"]] == 1).all(axis=None)


def test_estimations_are_valid_jams_that_mir_eval_scores_alike(pop909, shared):
    scores = read_scores(pop909 / "out1").query("annotator == 'human_label1' and boundaries != 'reference'")
    track = scores.track.iloc[0]
    found = jams.load(str(pop909 / f"out1/estimations/pop909/{track}.jams"), validate=True)
    flat = {a.annotation_metadata.annotator.name: a for a in found.annotations if a.namespace == "segment_open"}
    truth = jams.load(str(shared / f"data/pop909/references/{track}.jams")).annotations[0]

    def joined(annotation):
        intervals, labels = annotation.to_interval_values()
        edges = np.append(intervals[:, 0], intervals[-1, 1])
        return np.column_stack([edges[:-1], edges[1:]]), labels

    for row in scores[scores.track == track].itertuples():
        expected = mir_eval.segment.evaluate(*joined(truth), *joined(flat[row.cell]))
        assert row.hr3_f == pytest.approx(expected["F-measure@3.0"], abs=1e-6)
        assert row.pairwise_f == pytest.approx(expected["Pairwise F-measure"], abs=1e-6)


def test_real_recordings_run_without_a_failure(sectio, shared, tmp_path):
    manifest = write_manifest(
        tmp_path,
        [{"path": str(shared / "data" / name)} for name in ("winterreise", "sargon")],
        features=["pcp", "tonnetz"],
        boundaries=METHODS,
        grouping=["fmc2d", "scluster"],
    )
    sectio("run", manifest, "--out", tmp_path / "out", "--cache", tmp_path / "cache")
    assert len(read_scores(tmp_path / "out")) == 4 * 16
