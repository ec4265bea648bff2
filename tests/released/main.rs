//! Files that release 30a6c30 wrote still open, and mean the same. `README.md` says how they were made.

#[path = "../common/mod.rs"]
mod common;

use std::fs;
use std::path::Path;

use common::Lab;
use serde_json::Value;
use walkdir::WalkDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/30a6c30");

/// A scratch folder with a copy of the stored files.
fn lab() -> Lab {
    let lab = Lab::new();
    for entry in WalkDir::new(FIXTURES) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            lab.write(path.strip_prefix(FIXTURES).unwrap().to_str().unwrap(), fs::read(&path).unwrap());
        }
    }
    lab
}

/// The same, with the dataset `demo` that some of the manifests name.
fn lab_with_dataset() -> Lab {
    let lab = lab();
    sectio::datasets::demo::write(lab.path("demo")).unwrap();
    lab.write("demo/splits.csv", lab.read("splits.csv"));
    lab
}

fn stored(name: &str) -> String {
    fs::read_to_string(Path::new(FIXTURES).join(name)).unwrap()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Numbers may differ in their last digits between processors.
fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * a.abs().max(1.0)
}

/// Asserts that a table has the rows of a stored one, in order and with the same values. It may have more columns.
#[track_caller]
fn assert_has_stored_values(lab: &Lab, table: &str, stored_table: &str) {
    lab.write("expected.csv", stored(stored_table));
    let expected_rows = lab.table("expected.csv");
    let rows = lab.table(table);
    assert!(!rows.is_empty());
    assert_eq!(rows.len(), expected_rows.len());
    for (number, (row, expected_row)) in rows.iter().zip(&expected_rows).enumerate() {
        for (column, expected) in expected_row {
            let found = &row[column];
            let is_same = match (found.parse(), expected.parse()) {
                (Ok(found), Ok(expected)) => is_close(found, expected),
                _ => found == expected,
            };
            assert!(is_same, "{table}, row {number}: `{column}` is `{found}`, and was `{expected}`");
        }
    }
}

/// Asserts that a new run has every row and column of a stored one. Its scores may differ, as the changelog says.
#[track_caller]
fn assert_has_stored_rows(lab: &Lab, table: &str, stored_table: &str) {
    const KEYS: [&str; 9] =
        ["dataset", "track", "annotator", "level", "feature", "sync", "boundaries", "grouping", "cell"];
    lab.write("expected.csv", stored(stored_table));
    let [rows, expected_rows] = [table, "expected.csv"].map(|table| lab.table(table));
    assert_eq!(rows.len(), expected_rows.len());
    for (row, expected_row) in rows.iter().zip(&expected_rows) {
        assert_eq!(KEYS.map(|key| &row[key]), KEYS.map(|key| &expected_row[key]));
        assert!(expected_row.keys().all(|column| row.contains_key(column)) && !row["hr3_f"].is_empty());
    }
}

#[test]
fn results_are_reported_again_with_the_same_means_and_tests() {
    let lab = lab();
    for rebuilt in ["results/summary.csv", "results/stats/kernels.csv"] {
        fs::remove_file(lab.path(rebuilt)).unwrap();
    }
    lab.sectio("report results").exits(0);
    assert_has_stored_values(&lab, "results/summary.csv", "results/summary.csv");
    assert_has_stored_values(&lab, "results/stats/kernels.csv", "results/stats/kernels.csv");

    // These come from `run.json`, `agreement.csv`, `references.json` and `estimations/`.
    let page = lab.read("results/report.html");
    assert!(page.contains("pcp/reference/fmc2d (control)") && page.contains("references against each other"));
    let timeline = lab.read("results/figures/timeline-hardest-1.svg");
    assert!(timeline.contains("reference: generated-parts") && timeline.contains("foote"));
}

#[test]
fn the_experiment_runs_again_into_its_results() {
    let lab = lab();
    let mut record = json(&stored("results/run.json"));
    record["manifest_file"] = lab.path("experiment.toml").canonicalize().unwrap().to_str().into();
    lab.write("results/run.json", record.to_string());

    lab.write("other.toml", stored("experiment.toml").replace("released", "other"));
    lab.sectio("run other.toml --out results").exits(2).says("another experiment");
    lab.write("results/scores.csv", "");
    lab.sectio("run experiment.toml --out results").exits(0);
    assert_has_stored_rows(&lab, "results/scores.csv", "results/scores.csv");
}

#[test]
fn the_experiment_is_recognised_after_its_folder_has_moved() {
    let lab = lab();
    lab.sectio("run experiment.toml --out results").exits(0);
    assert_has_stored_rows(&lab, "results/scores.csv", "results/scores.csv");
}

#[test]
fn shards_merge_to_the_scores_of_the_whole_run() {
    let lab = lab();
    lab.sectio("report sharded").exits(0);
    assert_eq!(lab.read("sharded/scores.csv"), stored("results/scores.csv"));
    assert_has_stored_values(&lab, "sharded/agreement.csv", "results/agreement.csv");
    assert_has_stored_values(&lab, "sharded/stats/kernels.csv", "results/stats/kernels.csv");
}

#[test]
fn an_estimate_scores_the_same_and_keeps_its_names_and_levels() {
    let lab = lab();
    let output = lab.sectio("eval reference.jams estimate.json --annotator generated-phrases --json").exits(0);
    let scores = json(&output.stdout);
    for (metric, expected) in json(&stored("estimate-scores.json")).as_object().unwrap() {
        let found = &scores[metric];
        let is_same = found.as_f64().zip(expected.as_f64()).map_or(found == expected, |(a, b)| is_close(a, b));
        assert!(is_same, "`{metric}` is {found}, and was {expected}");
    }

    // The first of these metrics is undefined without names, and the second without levels.
    let named = json(&lab.sectio("eval reference.jams estimate.json --annotator generated-sections --json").stdout);
    assert_eq!(named["function_acc"], 1.0);
    assert_eq!(json(&lab.sectio("eval estimate.json estimate.json --json").stdout)["l_f"], 1.0);
}

#[cfg(unix)]
#[test]
fn a_manifest_with_every_key_gives_the_same_rows() {
    let lab = lab_with_dataset();
    let plan = lab.sectio("run every-key.toml --dry-run --executor slurm --resources slurm.toml").exits(0).stdout;
    assert!(plan.contains("3 tracks × 10 cells"), "{plan}");
    lab.sectio("run every-key.toml").exits(0);
    assert_has_stored_rows(&lab, "out/every-key/scores.csv", "every-key-scores.csv");
    assert_eq!(lab.table("out/every-key/stats/features.csv")[0]["ss_type"], "3");
}

#[test]
fn training_manifests_with_every_key_are_accepted() {
    let lab = lab_with_dataset();
    lab.sectio("train train-olda.toml").exits(0);
    // With the beats of that release, it chooses what that release did.
    lab.write("on-ellis.toml", stored("train-olda.toml").replace("[evaluation]", "beats = 'ellis'\n[evaluation]"));
    let summary = lab.sectio("train on-ellis.toml --force").exits(0).stdout;
    assert!(summary.contains("on 3 tracks. Chose ridge 0.1 and penalty 10 on 1 validation track"), "{summary}");

    // A build without libtorch checks the whole manifest before it says that it cannot train.
    #[cfg(not(feature = "train"))]
    for network in ["formnet", "cnn_roll", "cnn_mel"] {
        let manifest = format!("train-{network}.toml");
        lab.sectio(&format!("train {manifest}")).exits(2).says("libtorch");
        lab.write("wrong.toml", stored(&manifest) + "no_such_key = 1\n");
        lab.sectio("train wrong.toml").exits(2).says("no_such_key");
    }
}

#[test]
fn a_formnet_of_the_first_generation_is_not_trained_further() {
    let lab = lab_with_dataset();
    lab.write("further.toml", stored("train-formnet.toml") + "pretrained = 'models/formnet.onnx'\n");
    lab.sectio("train further.toml").exits(2).says("of an earlier design");
}

/// The start in milliseconds and the label of each section that a boundary method gave, from a run's estimates.
fn sections(jams: &str, method: &str) -> Vec<(i64, String)> {
    let jams = json(jams);
    let is_wanted = |annotation: &&Value| {
        annotation["namespace"] == "segment_open" && annotation["sandbox"]["boundaries"]["id"] == method
    };
    let annotation = jams["annotations"].as_array().unwrap().iter().find(is_wanted).unwrap();
    let mut sections = Vec::new();
    for section in annotation["data"].as_array().unwrap() {
        let start = (1000.0 * section["time"].as_f64().unwrap()).round() as i64;
        sections.push((start, section["value"].as_str().unwrap().to_owned()));
    }
    sections
}

#[test]
fn a_model_of_each_kind_gives_the_same_sections() {
    let lab = lab();
    lab.sectio("run models.toml").exits(0);
    let cases =
        [("audio", "olda"), ("audio", "cnn_mel"), ("audio", "formnet"), ("midi", "cnn_roll"), ("midi", "formnet")];
    for (input, method) in cases {
        let found = sections(&lab.read(&format!("out/models/estimations/{input}/01-pop.jams")), method);
        assert!(found.len() > 3, "{method} on {input}: {found:?}");
        assert_eq!(
            found,
            sections(&stored(&format!("models/estimations/{input}.jams")), method),
            "{method} on {input}"
        );
    }
}
