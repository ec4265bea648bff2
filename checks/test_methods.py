"""Holds the classical methods to MSAF's, on the same rows of features, and tries them on silence."""

import functools
import importlib
import itertools
import random
from types import SimpleNamespace

import librosa
import mir_eval
import msaf
import numpy as np
import pytest
import scipy.ndimage
import soundfile

SONGS = ["jl-confession.mp3", "jl-fantasma.mp3", "us-code-monkey.ogg", "us-not-about-you.mp3", "us-on-the-run.ogg"]
SEEDS = range(3)
# How far sectio's agreement with MSAF may lie below MSAF's agreement with itself.
MARGIN = 0.1
MSAFS_BEATS = ["--beats", "ellis"]


@pytest.fixture(scope="module")
def songs(sectio, shared, tmp_path_factory):
    """Each song's file, the starts of its beats, and sectio's features on them."""
    saved = tmp_path_factory.mktemp("rows") / "rows.npz"
    found = []
    for name in SONGS:
        song = SimpleNamespace(path=shared / "data" / "cc-songs" / "audio" / name, rows={})
        for feature in ("pcp", "mfcc"):
            sectio("features", song.path, "--feature", feature, "--sync", "beat", *MSAFS_BEATS, "-o", saved, "--force")
            with np.load(saved) as arrays:
                song.starts, song.rows[feature] = arrays["times"], arrays["features"].astype(float)
        found.append(song)
    return found


@pytest.fixture
def in_sectio(sectio):
    """The first row of each segment, and its label."""

    def run(song, feature, boundaries, grouping="none"):
        methods = ["--feature", feature, "--boundaries", boundaries, "--grouping", grouping]
        lines = sectio("segment", song.path, *methods, *MSAFS_BEATS).splitlines()
        starts, _, labels = zip(*(line.split("\t") for line in lines), strict=True)
        return np.array([np.abs(song.starts - float(start)).argmin() for start in starts]), labels

    return run


@pytest.fixture
def in_msaf(monkeypatch):
    """As `in_sectio`. Working in rows undoes MSAF's late times and its slivers at the ends."""

    def run(song, feature, method, given=None, seed=0):
        def features(name, *_):
            return SimpleNamespace(features=song.rows[name].copy(), frame_times=song.starts)

        monkeypatch.setattr(msaf.base.Features, "select_features", features)
        random.seed(seed)
        np.random.seed(seed)
        module = importlib.import_module(f"msaf.algorithms.{method}")
        edges = None if given is None else np.append(given, len(song.starts) - 1)
        files = SimpleNamespace(audio_file="")
        segmenter = module.Segmenter(files, edges, feature=feature, features=features(feature), **module.config)
        edges, labels = segmenter.processFlat()
        return edges[:-1], labels

    return run


@pytest.fixture(autouse=True)
def faults_undone(monkeypatch):
    """Undoes the faults of MSAF that docs/from-msaf.md lists for these methods."""
    foote, cnmf = msaf.algorithms.foote.segmenter, msaf.algorithms.cnmf.segmenter
    novelty_inside, along_diagonals = foote.compute_nc, librosa.segment.timelag_filter

    def novelty(similarity, kernel):
        margin = len(kernel) // 2
        curve = novelty_inside(np.pad(similarity, margin, mode="symmetric"), kernel)[margin:-margin]
        return (curve - curve.min()) / np.ptp(curve)

    def most_frequent_factor(activations, width):
        strongest = activations.argmax(axis=1)
        return scipy.ndimage.generic_filter(strongest, lambda near: np.bincount(near.astype(int)).argmax(), width)

    def symmetric_filter(function):
        return functools.partial(along_diagonals(function), mode="constant")

    # librosa sorts equal links to pick neighbours. NumPy keeps their order with AVX-512, and shuffles it without.
    monkeypatch.setattr(np, "argsort", functools.partial(np.argsort, kind="stable"))
    monkeypatch.setattr(librosa.segment, "timelag_filter", symmetric_filter)
    monkeypatch.setattr(foote, "compute_nc", novelty)
    monkeypatch.setattr(cnmf, "filter_activation_matrix", most_frequent_factor)


def cuts_agreement(first, second):
    """The F-measure of the cuts within one row."""
    return mir_eval.onset.f_measure(first[0][1:].astype(float), second[0][1:].astype(float), window=1.01)[0]


def labels_agreement(first, second):
    """The pairwise F-measure of the labels of the same segments."""
    intervals = mir_eval.util.boundaries_to_intervals(np.arange(len(first[1]) + 1.0))
    labels = [list(map(str, each[1])) for each in (first, second)]
    return mir_eval.segment.pairwise(intervals, labels[0], intervals, labels[1], frame_size=0.5)[2]


def assert_as_near_as_another_seed(agreement, ours, theirs):
    """`ours` has a result for each song, and `theirs` for each song and seed."""
    across = [agreement(own, other) for own, seeds in zip(ours, theirs, strict=True) for other in seeds]
    within = [agreement(*pair) for seeds in theirs for pair in itertools.combinations(seeds, 2)]
    print(f"with MSAF: {np.mean(across):.3f}; MSAF with itself: {np.mean(within):.3f}")
    assert np.mean(across) >= np.mean(within) - MARGIN


@pytest.mark.parametrize("feature", ["pcp", "mfcc"])
@pytest.mark.parametrize("method", ["foote", "sf"])
def test_the_same_rows_give_msafs_cuts(songs, in_sectio, in_msaf, method, feature):
    scores = [cuts_agreement(in_sectio(song, feature, method), in_msaf(song, feature, method)) for song in songs]
    print(f"with MSAF: {np.mean(scores):.3f}", np.round(scores, 2))
    assert np.mean(scores) >= 0.9


@pytest.mark.parametrize(("method", "feature"), [("scluster", "pcp"), ("cnmf", "pcp"), ("cnmf", "mfcc")])
def test_random_methods_cut_as_msaf_does(songs, in_sectio, in_msaf, method, feature):
    ours = [in_sectio(song, feature, method) for song in songs]
    theirs = [[in_msaf(song, feature, method, seed=seed) for seed in SEEDS] for song in songs]
    assert_as_near_as_another_seed(cuts_agreement, ours, theirs)


@pytest.mark.parametrize("method", ["scluster", "cnmf", "fmc2d"])
def test_random_methods_group_as_msaf_does(songs, in_sectio, in_msaf, method):
    ours = [in_sectio(song, "pcp", "sf", method) for song in songs]
    given = zip(songs, [starts for starts, _ in ours], strict=True)
    theirs = [[in_msaf(song, "pcp", method, starts, seed) for seed in SEEDS] for song, starts in given]
    assert_as_near_as_another_seed(labels_agreement, ours, theirs)


@pytest.mark.parametrize("method", ["foote", "sf", "scluster", "vmo", "olda", "cbm", "cnmf", "cc", "siplca"])
def test_digital_silence_in_front_does_not_blind_a_method(sectio, shared, tmp_path, method):
    samples, rate = soundfile.read(shared / "data" / "sargon" / "audio" / "Mindless_cut.mp3", always_2d=True)

    def cuts_in_the_music(silence):
        soundfile.write(tmp_path / "clip.wav", np.pad(samples, [(silence * rate, 0), (0, 0)]), rate)
        options = ["--boundaries", method, "--grouping", "none", *MSAFS_BEATS]
        lines = sectio("segment", tmp_path / "clip.wav", *options).splitlines()
        return sum(float(line.split("\t")[0]) > silence + 3 for line in lines)

    assert cuts_in_the_music(10) >= cuts_in_the_music(0) / 2 > 1
