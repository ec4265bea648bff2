//! The programs in `examples/`, each of which is the whole command with one more plugin.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use serde_json::Value;

use crate::common::{Lab, Output};

/// `cargo test` builds the examples. `cargo test --test examples` does not, so run `cargo build --examples` first.
fn example(lab: &Lab, name: &str, arguments: &str) -> Output {
    let program =
        Path::new(env!("CARGO_BIN_EXE_sectio")).with_file_name("examples").join(format!("{name}{EXE_SUFFIX}"));
    lab.run(&program, arguments)
}

fn column(lab: &Lab, table: &str, name: &str) -> Vec<String> {
    lab.table(table).iter().map(|row| row[name].clone()).collect()
}

#[test]
fn each_is_under_40_lines_and_conforms() {
    let lab = Lab::new();
    for name in ["balance", "comb", "jump", "spacing"] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{name}.rs"));
        assert!(std::fs::read_to_string(source).unwrap().lines().count() < 40, "{name}");
        assert_eq!(example(&lab, name, "plugin check").exits(0).stdout, format!("`{name}` conforms\n"));
    }
}

#[test]
fn a_beat_tracker_is_listed_and_gives_the_methods_their_time_grid() {
    let lab = Lab::with_dataset();
    assert!(example(&lab, "comb", "list").exits(0).stdout.contains("The evenly spaced beats"));
    example(&lab, "comb", "features set/audio/one.wav --beats comb --sync beat -o one.npz").exits(0);
    let rows = sectio::datasets::read_features(lab.path("one.npz")).unwrap();
    // Unlike the built-in tracker's, its beats are exactly half a second apart.
    assert!(rows.times().len() >= 96 && rows.times()[1..].windows(2).all(|pair| pair[1] - pair[0] == 0.5));

    lab.write(
        "m.toml",
        "datasets = [{ path = 'set', beats = 'comb' }]\ngrid.boundaries = [{ id = 'foote', kernel = 32, median = 1 }]",
    );
    example(&lab, "comb", "run m.toml --out out").exits(0);
    assert_eq!(column(&lab, "out/scores.csv", "hr05_f_trim"), ["1"; 3]);
    let estimates: Value = serde_json::from_str(&lab.read("out/estimations/set/one.jams")).unwrap();
    assert_eq!(estimates["annotations"][0]["sandbox"]["beats"]["id"], "comb");
    lab.sectio("run m.toml --out other").exits(2).says("comb");
}

#[test]
fn a_metric_ranks_a_run_in_its_own_direction_and_its_report_needs_no_plugin() {
    let lab = Lab::with_dataset();
    lab.write_manifest("boundaries = [{ id = 'uniform', count = [2, 5, 11] }]\n[report]\nmetrics = ['balance']");
    let printed = example(&lab, "balance", "run m.toml --out out").exits(0).stdout;
    let mut values = column(&lab, "out/summary.csv", "balance");
    values.sort();
    assert_eq!(values, ["0", "1", "2"]);

    let is_ranked = |text: &str| ["count=2", "count=5", "count=11"].map(|cell| text.find(cell).unwrap()).is_sorted();
    assert!(is_ranked(&printed), "{printed}");
    assert!(is_ranked(&lab.sectio("report out").exits(0).stdout));

    lab.write("halves.lab", "0 8 A\n8 16 A\n16 24 B\n24 32 B\n32 40 A\n40 48 A\n");
    let scores = example(&lab, "balance", "eval set/references/one.lab halves.lab --json").exits(0).stdout;
    assert_eq!(serde_json::from_str::<Value>(&scores).unwrap()["balance"], 1.0);
}

#[test]
fn a_trainable_method_is_fitted_and_its_training_tracks_are_marked() {
    let lab = Lab::with_dataset();
    lab.write("set/splits.csv", "track,split\none,train\ntwo,test\nthree,test\n");
    lab.write("train.toml", "datasets = [{ path = 'set' }]\ntrain = { method = 'spacing', output = 'spacing.json' }");
    assert_eq!(example(&lab, "spacing", "train train.toml").exits(0).stdout, "Fitted spacing on 1 track.\n");
    assert_eq!(serde_json::from_str::<Value>(&lab.read("spacing.json")).unwrap()["learned"], 32);

    lab.write_manifest("boundaries = [{ id = 'spacing', model = 'spacing.json' }]");
    example(&lab, "spacing", "run m.toml --out out").exits(0);
    assert_eq!(column(&lab, "out/scores.csv", "hr05_f_trim"), ["1"; 3]);
    assert_eq!(column(&lab, "out/summary.csv", "n_trained_on"), ["1"]);
    example(&lab, "spacing", "segment set/audio/one.wav --boundaries spacing").exits(2).says("`model` is missing");

    lab.write_manifest("boundaries = [{ id = 'spacing', train = true }]\n[select]\nfolds = 3");
    example(&lab, "spacing", "run m.toml --out out").exits(0);
    assert_eq!(column(&lab, "out/scores.csv", "hr05_f_trim"), ["1"; 3]);
    assert_eq!(column(&lab, "out/summary.csv", "n_trained_on"), ["0"]);
}
