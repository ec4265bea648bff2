//! Training with libtorch. `scripts/build-with-torch test --test networks` runs these.

mod common;

use common::Lab;

const SECTIONS: &str = "input = 'midi'\nannotators = ['generated-sections']";

/// The demo set, with two of its pieces for validation and two for the test.
fn demo_lab(train: &str) -> Lab {
    let lab = Lab::new();
    sectio::datasets::demo::write(lab.path("set")).unwrap();
    let dataset = sectio::datasets::Dataset::open(lab.path("set")).unwrap();
    let splits = ["val", "test", "train", "train", "train", "train"].iter().cycle();
    let rows = dataset.tracks().iter().zip(splits).map(|(track, split)| format!("{},{split}\n", track.name));
    lab.write("set/splits.csv", format!("track,split\n{}", rows.collect::<String>()));
    lab.write(
        "train.toml",
        format!("[[datasets]]\npath = \"set\"\n{SECTIONS}\n[train]\noutput = \"mine.onnx\"\n{train}"),
    );
    lab
}

/// The mean of a metric on the test split.
fn tested(lab: &Lab, keys: &str, method: &str, metric: &str) -> f64 {
    let grid = format!("[grid]\nboundaries = [{{ id = \"{method}\", model = \"mine.onnx\" }}]");
    lab.write("m.toml", format!("[[datasets]]\npath = \"set\"\nsplit = \"test\"\n{keys}\n{grid}"));
    lab.sectio("run m.toml --out results").exits(0);
    let summary = &lab.table("results/summary.csv")[0];
    assert_eq!(summary["n_trained_on"], "0");
    summary[metric].parse().unwrap()
}

#[test]
fn a_spectrogram_network_learns_and_its_model_runs() {
    let lab = Lab::with_dataset();
    lab.write("set/splits.csv", "track,split\none,train\nthree,test\ntwo,val\n");
    let train = "method = 'cnn_mel'\noutput = 'mine.onnx'\nepoch_examples = 800\nepochs = 2\ncooling_epochs = 1";
    lab.write("train.toml", format!("[[datasets]]\npath = 'set'\n[train]\n{train}"));
    lab.sectio("train train.toml").exits(0);
    let losses: Vec<f64> =
        lab.table("mine.onnx.curve.csv").iter().map(|epoch| epoch["loss"].parse().unwrap()).collect();
    assert!(losses[1] < 0.7 * losses[0], "{losses:?}");
    let f_measure = tested(&lab, "", "cnn_mel", "hr05_f_trim");
    assert!(f_measure > 0.6, "{f_measure}");
    lab.sectio("segment set/midi --boundaries cnn_roll:model=mine.onnx").exits(2).says("for another method");
}

#[test]
fn formnet_learns_and_its_model_runs() {
    let lab = demo_lab("method = \"formnet\"\nbatch = 2\nepoch_examples = 300\nepochs = 1\nalterations = { set = 2 }");
    lab.sectio("train train.toml").exits(0);
    let f_measure = tested(&lab, SECTIONS, "formnet", "bar0_f");
    assert!(f_measure > 0.7, "{f_measure}");
}

#[test]
fn the_shipped_formnet_is_adapted_and_keeps_what_it_knew() {
    let lab = demo_lab("method = 'formnet'\npretrained = true\nbatch = 2\nepoch_examples = 4\nepochs = 1");
    lab.sectio("train train.toml").exits(0);
    // Two steps teach nothing, and no step was on audio.
    for keys in [SECTIONS.to_owned(), SECTIONS.replace("midi", "audio")] {
        let f_measure = tested(&lab, &keys, "formnet", "hr05_f_trim");
        assert!(f_measure > 0.6, "{f_measure}");
    }
    let trained_on = |model: &[u8]| sectio::ModelCard::read(model).unwrap().unwrap().trained_on;
    let shipped = trained_on(include_bytes!("../algorithms/models/formnet.onnx"));
    let adapted = trained_on(&std::fs::read(lab.path("mine.onnx")).unwrap());
    assert!(adapted.is_superset(&shipped) && adapted.len() > shipped.len());

    lab.write("train.toml", lab.read("train.toml").replace("pretrained = true", "pretrained = 'mine.onnx'"));
    lab.sectio("train train.toml --out again.onnx").exits(0);
    assert_eq!(trained_on(&std::fs::read(lab.path("again.onnx")).unwrap()), adapted);
}

#[test]
fn a_network_is_fitted_in_each_fold_without_that_folds_tracks() {
    let lab = demo_lab("");
    let method = "{ id = 'formnet', train = { batch = 2, epoch_examples = 8, epochs = 1 } }";
    let grid = format!("[grid]\nboundaries = [{method}]\ngrouping = [{method}]\n[select]\nfolds = 3");
    lab.write("m.toml", format!("[[datasets]]\npath = 'set'\nlimit = 6\n{SECTIONS}\n{grid}"));
    let said = lab.sectio("run m.toml --out results").exits(0).stderr;
    // One fold is reported and one validates. Boundaries and groups share the model.
    assert_eq!((said.matches("fitting formnet on 2 tracks").count(), lab.files("results/fitted").len()), (3, 3));
    let summary = &lab.table("results/summary.csv")[0];
    assert_eq!([&summary["n"], &summary["n_trained_on"]], ["6", "0"]);
}

#[test]
fn a_resumed_training_ends_as_an_unbroken_one_does() {
    let options = "method = \"cnn_roll\"\npretrained = false\nbatch = 2\nepoch_examples = 4\nvalidation_examples = 1\n";
    let lab = demo_lab(&format!("{options}epochs = 1"));
    lab.sectio("train train.toml --jobs 1").exits(0);
    lab.write("train.toml", lab.read("train.toml").replace("epochs = 1", "epochs = 2"));
    assert!(!lab.sectio("train train.toml --jobs 1").exits(0).says("epoch 2").stderr.contains("epoch 1"));
    lab.sectio("train train.toml --jobs 1 --out unbroken.onnx").exits(0);
    let checkpoint = |model: &str| std::fs::read(lab.path(&format!("{model}.onnx.checkpoint"))).unwrap();
    assert!(checkpoint("mine") == checkpoint("unbroken"));

    lab.write("train.toml", lab.read("train.toml") + "\novertones = false");
    lab.sectio("train train.toml").exits(2).says("other data or options");
}

#[test]
fn a_network_for_stems_takes_them_from_the_dataset_and_needs_them() {
    let lab = Lab::with_dataset();
    lab.write("set/splits.csv", "track,split\none,train\nthree,test\ntwo,val\n");
    for (track, stem) in [("one", "drums"), ("one", "rest"), ("two", "drums"), ("two", "rest")] {
        lab.write_song(&format!("set/stems/{track}/{stem}.wav"), 0, &[48]);
    }
    let train = "method = \"cnn_mel\"\nstems = true\nbatch = 2\nepoch_examples = 2\nepochs = 1";
    lab.write("train.toml", format!("[[datasets]]\npath = \"set\"\n[train]\n{train}"));
    lab.sectio("train train.toml --out stems.onnx").exits(0);
    lab.write_manifest("boundaries = [{ id = \"cnn_mel\", model = \"stems.onnx\" }]");
    lab.sectio("run m.toml --out results").exits(0).says("set/three: cnn_mel: there are no stems");
    assert_eq!(lab.table("results/scores.csv").len(), 2);
}

#[test]
fn the_networks_conform_with_the_models_that_they_fit() {
    for id in ["formnet", "cnn_roll", "cnn_mel", "tactus"] {
        assert_eq!(sectio::conformance::check(&sectio::registry(), Some(id)), [""; 0]);
    }
}

/// Three recordings with annotated beats, and a manifest for a few steps of formnet on the `beats` that it names.
fn lab_with_beats(annotated: &[f64], beats: &str) -> Lab {
    let lab = Lab::with_dataset();
    lab.write("set/splits.csv", "track,split\none,train\nthree,train\ntwo,val\n");
    for track in ["one", "two", "three"] {
        lab.annotate_beats(track, annotated.iter().copied());
    }
    let train =
        "method = 'formnet'\nbatch = 1\nepoch_examples = 3\nepochs = 1\nalterations = { set = 1 }\nas_chroma = 'set'";
    lab.write("train.toml", format!("[[datasets]]\npath = 'set'\nbeats = '{beats}'\n[train]\n{train}"));
    lab
}

fn trained(lab: &Lab, model: &str, options: &str) -> Vec<u8> {
    lab.sectio(&format!("train train.toml --jobs 1 --out {model}{options}")).exits(0);
    std::fs::read(lab.path(model)).unwrap()
}

#[test]
fn other_beats_use_neither_the_cached_copies_nor_the_checkpoint() {
    let slow: Vec<f64> = (0..48).map(f64::from).collect();
    let lab = lab_with_beats(&slow, "estimated");
    let on_estimated = trained(&lab, "estimated.onnx", "");

    lab.write("train.toml", lab.read("train.toml").replace("estimated", "reference"));
    lab.sectio("train train.toml --out estimated.onnx").exits(2).says("other data or options");
    let on_reference = trained(&lab, "warm.onnx", "");
    assert!(on_reference != on_estimated);
    assert!(on_reference == trained(&lab, "cold.onnx", " --cache cold"));
}

#[test]
fn formnet_learns_nothing_from_short_beats_before_the_boundaries() {
    let steady: Vec<f64> = (0..96).map(|beat| f64::from(beat) / 2.0).collect();
    let mut split = [&steady[..], &[15.75, 31.75]].concat();
    split.sort_by(f64::total_cmp);
    let [on_steady, on_split] =
        [steady, split].map(|beats| trained(&lab_with_beats(&beats, "reference"), "m.onnx", ""));
    assert!(on_steady == on_split);
}

#[test]
fn a_model_that_was_removed_comes_back_from_its_checkpoint() {
    let lab = lab_with_beats(&[], "estimated");
    let model = trained(&lab, "mine.onnx", "");
    std::fs::remove_file(lab.path("mine.onnx")).unwrap();
    assert!(model == trained(&lab, "mine.onnx", ""));
}

#[test]
fn tactus_learns_from_beats_without_sections() {
    let lab = demo_lab("");
    std::fs::remove_dir_all(lab.path("set/references")).unwrap();
    let train = "method = 'tactus'\nbatch = 2\nepoch_examples = 400\nepochs = 1\nalterations = 1";
    lab.write("train.toml", format!("[[datasets]]\npath = 'set'\ninput = 'midi'\n[train]\n{train}"));
    lab.sectio("train train.toml --out mine.onnx").exits(0).says("downbeat_f");
    let f_measure: f64 = lab.table("mine.onnx.curve.csv")[0]["f1"].parse().unwrap();
    assert!(f_measure > 0.7, "{f_measure}");
}
