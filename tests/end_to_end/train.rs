//! `sectio train`, and runs with the model that it writes.

use serde_json::json;

use crate::common::{Lab, media};

const MANIFEST: &str = "[[datasets]]\npath = \"set\"\n[train]\nmethod = \"olda\"\noutput = \"models/mine.json\"\n";

fn lab() -> Lab {
    let lab = Lab::with_dataset();
    lab.write("train.toml", MANIFEST);
    lab
}

#[test]
fn a_trained_model_is_the_same_each_time_and_finds_the_sections() {
    let lab = lab();
    assert!(lab.sectio("train train.toml --jobs 1").exits(0).stdout.contains("Fitted olda on 3 tracks"));
    lab.sectio("train train.toml --jobs 3 --cache cold --out again.json").exits(0);
    assert_eq!(lab.read("models/mine.json"), lab.read("again.json"));

    lab.write_manifest("boundaries = [{ id = \"olda\", model = \"models/mine.json\" }]");
    let warning = "3 of the 3 tracks are in the training data";
    assert!(lab.sectio("run m.toml --out results").exits(0).stdout.contains(warning));
    assert!(lab.read("results/report.html").contains(warning));
    assert_eq!(lab.table("results/summary.csv")[0]["n_trained_on"], "3");
    let rows = lab.table("results/scores.csv");
    assert_eq!(rows.len(), 3);
    assert!(rows.iter().all(|row| row["feature"] == "own" && row["hr3_r_trim"].parse() == Ok(1.0)), "{rows:?}");
}

#[test]
fn a_model_gets_the_tracker_that_it_was_trained_with() {
    for (named, tracker, other) in [("", "tactus", "ellis"), ("beats = 'ellis'\n", "ellis", "tactus")] {
        let lab = lab();
        lab.write("train.toml", MANIFEST.replace("[train]", &format!("{named}[train]")));
        lab.sectio("train train.toml").exits(0);
        let segment = "segment set/audio/one.wav --boundaries olda:model=models/mine.json --grouping none";
        let sections = |options: &str| lab.sectio(format!("{segment} {options}").trim_end()).exits(0).stdout;
        sections("-o found.jams");
        assert_eq!(sections(""), sections(&format!("--beats {tracker}")));
        assert_ne!(sections(""), sections(&format!("--beats {other}")));
        let jams: serde_json::Value = serde_json::from_str(&lab.read("found.jams")).unwrap();
        assert_eq!(jams["annotations"][0]["sandbox"]["beat_trackers"]["boundaries"], tracker);
    }
}

#[test]
fn only_train_is_fitted_on_and_test_is_never_read() {
    let lab = lab();
    lab.write("set/splits.csv", "track,split\none,test\nthree,val\ntwo,train\n");
    lab.write("set/audio/one.wav", "not audio");
    let fixed = format!("{MANIFEST}ridge = 0.1\npenalty = 10\n");
    lab.write("train.toml", fixed.replace("[train]", "limit = 1\n[train]"));
    let summary = lab.sectio("train train.toml").exits(0).stdout;
    assert!(summary.contains("on 1 track. Chose ridge 0.1 and penalty 10 on 1 validation track."), "{summary}");

    lab.write("train.toml", fixed.replace("[train]", "split = \"train\"\n[train]"));
    lab.sectio("train train.toml --out alone.json").exits(0);
    assert_eq!(lab.read("models/mine.json"), lab.read("alone.json"));
}

#[test]
fn a_bad_track_fails_alone() {
    let lab = lab();
    lab.write("set/audio/one.wav", "not audio");
    let output = lab.sectio("train train.toml").exits(1).says("failed: set/one");
    assert!(output.stdout.contains("Fitted olda on 2 tracks"));
    lab.sectio("segment set/audio/two.wav --boundaries olda:model=models/mine.json").exits(0);
}

#[test]
fn references_without_boundaries_give_no_model() {
    let lab = lab();
    ["one", "two", "three"].iter().for_each(|track| lab.write(&format!("set/references/{track}.lab"), "0 48 A\n"));
    lab.sectio("train train.toml").exits(1).says("nothing to learn");
    assert!(!lab.path("models/mine.json").exists());
}

#[test]
fn mistakes_are_refused_before_any_work() {
    let lab = lab();
    lab.sectio("train train.toml --out set/references/one.lab").exits(2).says("not a model");
    lab.sectio("segment set/audio/one.wav --boundaries olda:model=train.toml").exits(2).says("not an `olda` model");
    for (right, wrong, message) in [
        ("\"olda\"", "\"oldaa\"", "line 4: unknown method `oldaa`; did you mean `olda`?"),
        ("output", "ridge = [1, -1]\noutput", "line 5: `ridge` is -1"),
        ("output", "penalti = 3\noutput", "did you mean `penalty`?"),
        ("\"olda\"", "\"cnn_mel\"\novertones = false", "line 5: unknown key `overtones`"),
        ("\"olda\"", "\"cnn_roll\"\nepochs = 2\ncooling_epochs = 3", "`cooling_epochs` is 3, but must be 0 to 2"),
        ("\"olda\"", "\"formnet\"\nalterations = { sett = 1 }", "did you mean `set`?"),
        ("\"olda\"", "\"formnet\"\nnot_songs = 'sett'", "did you mean `set`?"),
        ("\"olda\"", "\"formnet\"\nweights = { set = 0 }", "line 5: `weights` is 0, but must be 0.01 to 100"),
        ("\"olda\"", "\"formnet\"\npretrained = 'absent.onnx'", "line 5: absent.onnx"),
        ("\"olda\"", "\"formnet\"\npretrained = 'train.toml'", "not a `formnet` model"),
        ("\"olda\"", "\"formnet\"\nalterations = { set = 17 }", "line 5: `alterations` is 17, but must be 0 to 16"),
        ("\"olda\"", "\"cnn_mel\"\nbatch = 0", "line 5: `batch` is 0, but must be 1 to 1024"),
        ("\"olda\"", "\"cnn_mel\"\ndevice = \"gpu\"", "line 5: `device` cannot be \"gpu\""),
        ("\"olda\"", "\"cnn_mel\"\npretrained = \"gone.safetensors\"", "line 5: gone.safetensors"),
        ("output", "ridge = []\noutput", "line 5: `ridge` is an empty list"),
        ("output", "feature = \"pcp\"\noutput", "line 5: unknown key `feature`"),
        ("[train]", "[evaluation]\nedge_quarters = 4\n[train]", "line 4: unknown key `edge_quarters`"),
        ("[train]", "[grid]", "`[train]` is missing"),
    ] {
        lab.write("wrong.toml", MANIFEST.replace(right, wrong));
        lab.sectio("train wrong.toml").exits(2).says(message);
    }
    lab.write("set/splits.csv", "track,split\none,test\nthree,val\ntwo,test\n");
    lab.sectio("train train.toml").exits(2).says("no dataset has a `train` split");
}

#[test]
#[cfg(not(feature = "train"))]
fn without_libtorch_the_way_to_it_is_named() {
    let lab = lab();
    lab.write("train.toml", MANIFEST.replace("olda", "cnn_roll"));
    lab.sectio("train train.toml").exits(2).says("scripts/build-with-torch");
}

fn shipped(model: &str) -> Vec<u8> {
    std::fs::read(format!("{}/algorithms/models/{model}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn an_olda_model_in_the_first_layout_still_runs_and_is_replaced_by_a_card() {
    let lab = lab();
    lab.sectio("train train.toml").exits(0);
    let card: serde_json::Value = serde_json::from_str(&lab.read("models/mine.json")).unwrap();
    assert_eq!((&card["method"], &card["version"]), (&json!("olda"), &json!(1)));
    let model = json!({ "penalty": card["penalty"], "transform": card["transform"], "trained_on": card["trained_on"] });
    lab.write("first.json", json!({ "format": "sectio olda", "version": 1, "model": model }).to_string());

    lab.write_manifest("boundaries = [{ id = 'olda', model = ['first.json', 'models/mine.json'] }]");
    lab.sectio("run m.toml --out results").exits(0);
    let [first, current] = &lab.table("results/summary.csv")[..] else { panic!("there are not two cells") };
    assert_eq!((&*first["n_trained_on"], &first["hr05_f_trim"]), ("3", &current["hr05_f_trim"]));
    lab.sectio("train train.toml --out first.json").exits(0);
    assert_eq!(lab.read("first.json"), lab.read("models/mine.json"));
}

#[test]
fn a_model_of_another_method_is_not_replaced() {
    let lab = lab();
    lab.write("models/mine.json", shipped("formnet.onnx"));
    lab.sectio("train train.toml").exits(2).says("not a model of `olda`");
}

#[test]
fn only_the_cnns_take_a_network_without_a_card() {
    let lab = Lab::new();
    lab.write("song.mid", media::midi(96, &[media::tune(0, 96)]));
    for method in ["cnn_roll", "formnet"] {
        // Under another key, the card is one more property that sectio does not read.
        let mut onnx = shipped(&format!("{method}.onnx"));
        let key = onnx.windows(6).rposition(|bytes| bytes == b"sectio").unwrap();
        onnx[key] = b'x';
        lab.write(method, onnx);
    }
    let sections = |method: &str| lab.sectio(&format!("segment song.mid --boundaries {method}")).exits(0).stdout;
    assert_eq!(sections("cnn_roll:model=cnn_roll"), sections("cnn_roll"));
    lab.sectio("segment song.mid --boundaries formnet:model=formnet").exits(2).says("not a `formnet` model");
}

#[test]
fn the_options_are_listed_with_their_defaults_and_ranges() {
    let listing: serde_json::Value = serde_json::from_str(&Lab::new().sectio("list --json").exits(0).stdout).unwrap();
    let methods = listing["training"].as_array().unwrap();
    let option = |id: &str, name: &str| {
        let options = &methods.iter().find(|method| method["id"] == id).unwrap()["parameters"];
        let option = options.as_array().unwrap().iter().find(|option| option["name"] == name).unwrap();
        json!([option["default"], option["min"], option["max"]])
    };
    assert_eq!(option("formnet", "batch"), json!([8, 1.0, 1024.0]));
    assert_eq!(option("cnn_mel", "transpose"), json!([2, 0.0, 24.0]));
    assert_eq!(option("olda", "ridge"), json!([[0.001, 0.01, 0.1, 1.0], 1e-6, 1e6]));
}
