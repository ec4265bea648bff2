//! Training with libtorch. `scripts/build-with-torch test --test networks` runs these.

mod common;

use std::path::Path;
use std::process::Command;

use common::Lab;
use ndarray::{Array2, Array4, s};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use sectio::algorithms::formnet::{COLUMNS, OUTPUTS};
use sectio::algorithms::networks::{AdamW, Architecture, Batch, Device, Network, Trainer};

const PATCH: [usize; 3] = [3, 128, 512];
const SECTIONS: &str = "input = 'midi'\nannotators = ['generated-sections']";
const MOBILENET: Architecture = Architecture::MobileNet { patch: PATCH, context: 0.0 };
/// What is left of a logit's precision when every weight has 16 bits.
const HALF_PRECISION: f32 = 0.04;

fn random(shape: (usize, usize, usize, usize)) -> Array4<f32> {
    let mut random = Random::seed_from_u64(0);
    Array4::from_shape_simple_fn(shape, || random.gen_range(0.0..1.0))
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    let spread = expected.iter().fold(0.0f32, |spread, logit| spread.max((logit - expected[0]).abs()));
    assert!(spread > 10.0 * tolerance, "these logits would prove nothing: {expected:?}");
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance), "{found:?} against {expected:?}");
}

fn assert_exported_alike(trainer: &mut Trainer, inputs: &Array4<f32>) {
    let expected = trainer.logits(inputs.view());
    let network = Network::load(&trainer.export(&())).unwrap();
    let found = network.logits(inputs.view().permuted_axes([0, 3, 1, 2]), expected.len()).unwrap();
    assert_close(&found, &expected, HALF_PRECISION);
}

#[test]
#[ignore = "needs timm in libtorch's folder"]
fn mobilenet_gives_the_outputs_of_timm_and_so_does_its_export() {
    let (lab, torch) = (Lab::new(), Path::new(env!("LIBTORCH")));
    // Patches of several brightnesses, whose outputs lie far apart.
    let inputs = random((3, PATCH[1], PATCH[2], PATCH[0]))
        * ndarray::array![0.1, 1.0, 4.0].into_shape_with_order((3, 1, 1, 1)).unwrap();
    lab.write("inputs", inputs.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
    let python = Command::new(torch.join("bin/python"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/checks/timm_logits.py"))
        .args([torch.join("mobilenetv3_small_100.lamb_in1k.safetensors"), lab.path("inputs"), lab.path("one-class")])
        .output()
        .unwrap();
    assert!(python.status.success(), "{}", String::from_utf8_lossy(&python.stderr));
    let expected: Vec<f32> = serde_json::from_slice(&python.stdout).unwrap();

    let mut trainer = Trainer::new(MOBILENET, 0, Some(&lab.path("one-class")), Device::Cpu, 1).unwrap();
    assert_close(&trainer.logits(inputs.view()), &expected, 1e-4);
    assert_exported_alike(&mut trainer, &inputs);
}

#[test]
fn the_export_of_formnet_gives_the_outputs_of_libtorch() {
    const STEPS: usize = 200;
    let mut inputs = random((1, 1, STEPS, COLUMNS));
    // The columns that name the steps of the three links.
    inputs.slice_mut(s![.., .., .., -6..-3]).mapv_inplace(|share| (share * STEPS as f32).floor());
    let targets = inputs.slice(s![0, 0, .., ..OUTPUTS]).t().flatten().to_owned().insert_axis(ndarray::Axis(0));
    let batch = Batch { weights: Array2::ones(targets.dim()), targets, inputs };
    let mut trainer = Trainer::new(Architecture::Sequence, 0, None, Device::Cpu, 1).unwrap();
    for _ in 0..30 {
        trainer.step(&batch, AdamW { learning_rate: 0.003, weight_decay: 0.0 });
    }
    (0..30).for_each(|_| trainer.calibrate(&batch));
    assert_exported_alike(&mut trainer, &batch.inputs);
}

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
