"""`sectio stats` against the 2016 paper's tables, SciPy, statsmodels and Pingouin."""

import json

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

DESIGNS = {
    "independent_type2": ["--design", "independent"],
    "independent_type3": ["--design", "independent", "--ss-type", "3"],
    "repeated_uncorrected": [],
}


def close(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-300)


@pytest.fixture(scope="module")
def paper(shared):
    return shared / "expected" / "msaf-2016"


@pytest.fixture(scope="module")
def analyse(sectio):
    def run(table, response, factors, *options):
        return json.loads(sectio("stats", table, "--response", response, "--factors", factors, "--json", *options))

    return run


def test_every_anova_of_the_paper(analyse, paper):
    tables = 0
    for file, case in json.loads((paper / "expected.json").read_text()).items():
        for design in DESIGNS.keys() & case.keys():
            found = analyse(paper / file, case["response"], ",".join(case["factors"]), *DESIGNS[design])
            assert design.startswith("repeated") or found["subjects"] == case["rows_used"]
            for term, expected in zip(found["anova"], case[design], strict=True):
                assert term["term"] == expected.pop("term")
                assert {key: term.get(f"{key}_uncorrected", term[key]) for key in expected} == close(expected)
            tables += 1
    assert tables == 19


def test_friedman_of_the_paper(analyse, paper):
    file = "datasets-boundaries.csv"
    expected = json.loads((paper / "expected.json").read_text())[file]["friedman_BeatlesTUT_tie_corrected"]
    alone = analyse(paper / file, "hr3_f", "boundaries", "--only", "dataset=BeatlesTUT")["rankings"][0]
    each = analyse(paper / file, "hr3_f", "boundaries,dataset")["rankings_by_level"]
    mean_ranks = expected.pop("mean_rank")
    for ranking in [alone, next(ranking for ranking in each if ranking["under"] == "BeatlesTUT")]:
        assert {key: ranking["friedman"][key] for key in expected} == close(expected)
        assert {level["level"]: level["mean_rank"] for level in ranking["levels"]} == close(mean_ranks)


def test_greenhouse_geisser(analyse, paper):
    table = paper / "features-boundaries.csv"
    expected = pingouin.rm_anova(pd.read_csv(table), "hr3_f", "boundaries", "track", correction=True).iloc[0]
    term = analyse(table, "hr3_f", "boundaries")["anova"][0]
    assert [term["f"], term["epsilon"], term["p"]] == close(list(expected[["F", "eps", "p-GG-corr"]]))


def test_mixed_design(analyse, paper):
    table = paper / "datasets-boundaries.csv"
    scores = pd.read_csv(table).assign(subject=lambda rows: rows.dataset + rows.track.astype(str))
    expected = pingouin.mixed_anova(scores, "hr3_f", "boundaries", "subject", "dataset")
    found = analyse(table, "hr3_f", "dataset,boundaries")
    assert found["between"] == ["dataset"]
    for ours, theirs in [("f", "F"), ("df_error_uncorrected", "DF2"), ("p_uncorrected", "p-unc")]:
        assert [term[ours] for term in found["anova"]] == close(list(expected[theirs]))


@pytest.mark.parametrize(("tracks", "digits"), [(12, 1), (40, 8), (300, 2)])
def test_wilcoxon_holm_and_bootstrap(analyse, tmp_path, tracks, digits):
    """Exact with ties, exact without, and approximate with ties."""
    random = np.random.default_rng(tracks)
    values = random.random((tracks, 1)) + random.normal([0, 0.02, 0.05, 0.1], 0.15, (tracks, 4))
    scores = pd.DataFrame(values.round(digits), columns=list("abcd")).rename_axis("track")
    scores.reset_index().melt("track", var_name="method").to_csv(tmp_path / "scores.csv")
    ranking = analyse(tmp_path / "scores.csv", "value", "method")["rankings"][0]
    assert ranking["friedman"]["p"] == close(stats.friedmanchisquare(*scores.T.values).pvalue)

    expected = []
    for pair in ranking["pairs"]:
        differences = (scores[pair["a"]] - scores[pair["b"]]).round(digits).values
        nonzero = differences[differences != 0]
        if tracks == 12:
            signed = stats.rankdata(abs(nonzero)) * np.sign(nonzero)
            expected.append(stats.permutation_test([signed], np.sum, permutation_type="samples").pvalue)
        else:
            expected.append(stats.wilcoxon(nonzero).pvalue)
        interval = stats.bootstrap([differences], np.mean, method="percentile", random_state=0).confidence_interval
        assert pair["interval"] == pytest.approx(list(interval), abs=0.08 * (interval.high - interval.low))
    assert [pair["p"] for pair in ranking["pairs"]] == close(expected)
    assert [pair["p_holm"] for pair in ranking["pairs"]] == close(list(multipletests(expected, method="holm")[1]))


def test_the_annotators_of_spam(sectio, shared):
    found = json.loads(sectio("dataset", "agreement", shared / "data" / "spam", "--json"))
    assert (len(found["annotators"]), found["pairs"]) == (5, 500)
    # The published means take each pair in the files' order, and sectio in the order of the names.
    order = ["Colin Hua", "Eleni Vasilia Maltas", "John Turner", "Evan S. Johnson", "Shuli Tang"]
    pairs = [pair for pair in found["between"] if order.index(pair["reference"]) < order.index(pair["estimate"])]
    for metric, expected in [("hr05_f_trim", 0.426), ("hr3_f_trim", 0.594)]:
        assert round(np.mean([pair["mean"][metric] for pair in pairs]), 3) == expected
        assert found["mean"][metric] == pytest.approx(expected, abs=0.001)
    assert 0 < found["mean"]["l_f"] < 1
