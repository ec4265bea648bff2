//! What sectio does for a trainable method from outside: its cache, its checkpoint and its conformance.

use std::sync::atomic::{AtomicUsize, Ordering};

use schemars::JsonSchema;
use sectio::{
    About, AboutTraining, Boundaries, BoundaryMethod, Examples, Fitted, Input, Model, ModelCard, Piece, PieceMaker,
    Plugin, Registry, Result, RunOptions, Trainable, Training, TrainingHost, TrainingStage, TrainingTrack, conformance,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::common::Lab;

static CALLS: AtomicUsize = AtomicUsize::new(0);

/// Reports what its training was given. A restless one differs from fit to fit.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Probe<const RESTLESS: bool> {
    model: Model<Self>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Options {
    /// May change when the training is resumed.
    epochs: usize,
    /// May not.
    rate: f64,
}

#[derive(Serialize, Deserialize)]
struct Report {
    shape: Shape,
    was_resumed: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Shape {
    steps: usize,
    columns: usize,
    /// Tells apart the calls that computed it, where the method is restless.
    call: usize,
}

#[derive(Serialize)]
struct Measuring {
    is_restless: bool,
}

impl TrainingStage for Measuring {
    type Output = Shape;

    fn compute(&self, piece: &dyn Piece, maker: &dyn PieceMaker) -> Result<Shape> {
        let (steps, columns) = maker.input_of(piece)?.rows()?.dim();
        Ok(Shape { steps, columns, call: if self.is_restless { CALLS.fetch_add(1, Ordering::Relaxed) } else { 0 } })
    }
}

impl<const RESTLESS: bool> Plugin for Probe<RESTLESS> {
    fn about() -> About {
        About::new(
            if RESTLESS { "restless" } else { "probe" },
            "Cuts in the middle of the piece that it was trained on",
        )
    }
}

impl<const RESTLESS: bool> Trainable for Probe<RESTLESS> {
    type Options = Options;
    type Example = Shape;
    type Learned = Report;

    fn example(_: &Options, track: &TrainingTrack) -> Result<Shape> {
        track.cached(&Measuring { is_restless: RESTLESS })
    }

    fn fit(_: &Options, examples: &Examples<Shape>, host: &dyn TrainingHost) -> Result<Fitted<Report>> {
        let was_resumed = host.load_checkpoint()?.is_some_and(|state| state == b"state");
        host.save_checkpoint(b"state")?;
        Ok(Fitted::new(Report { shape: *examples.training[0], was_resumed }))
    }

    fn about_training() -> AboutTraining {
        let mut about = AboutTraining::default();
        about.changeable_on_resume = &["epochs"];
        about
    }
}

impl<const RESTLESS: bool> BoundaryMethod for Probe<RESTLESS> {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        Ok(input.grid().cuts_at([self.model.learned()?.shape.steps / 2]).into())
    }
}

fn registry() -> Registry {
    let mut registry = sectio::registry();
    registry.add_boundaries::<Probe<false>>().add_trainable::<Probe<false>>();
    registry.add_boundaries::<Probe<true>>().add_trainable::<Probe<true>>();
    registry
}

/// One recording at 120 beats a minute, whose reference has half as many.
fn lab() -> Lab {
    let lab = Lab::with_dataset();
    lab.annotate_beats("one", (0..48).map(f64::from));
    lab
}

/// What was learned, with further keys for the dataset and for `[train]`.
fn train(lab: &Lab, model: &str, dataset: &str, train: &str) -> Result<Value> {
    lab.write("train.toml", format!("[[datasets]]\npath = 'set'\nlimit = 1\n{dataset}\n[train]\n{train}"));
    let options = RunOptions { out: Some(lab.path(model)), cache: Some(lab.path("cache")), ..RunOptions::default() };
    let trained =
        Training::from_file(lab.path("train.toml"), &registry())?.run(&options, |problem| panic!("{problem:?}"))?;
    Ok(ModelCard::read(&std::fs::read(trained.output).unwrap())?.unwrap().learned)
}

#[test]
fn a_stage_comes_from_the_cache_only_for_the_same_beats_and_feature() {
    let lab = lab();
    let shape = |model, dataset, keys| train(&lab, model, dataset, keys).unwrap()["shape"].take();
    let first = shape("a", "", "method = 'restless'");
    assert_eq!([&first["steps"], &first["columns"]], [96, 12]);
    assert_eq!(shape("b", "", "method = 'restless'\nrate = 1"), first);
    assert_eq!(shape("c", "beats = 'reference'", "method = 'restless'")["steps"], 48);
    assert_eq!(shape("d", "", "method = 'restless'\nfeature = 'tonnetz'")["columns"], 6);
}

#[test]
fn a_checkpoint_is_resumed_only_with_the_same_data_and_options() {
    let lab = lab();
    let resume = |dataset, keys| train(&lab, "model", dataset, &format!("method = 'probe'\n{keys}"));
    let is_refused =
        |result: Result<Value>| result.is_err_and(|error| error.message().contains("other data or options"));
    let reference = "beats = 'reference'";
    assert_eq!(resume(reference, "").unwrap()["was_resumed"], json!(false));
    assert_eq!(resume(reference, "epochs = 2").unwrap()["was_resumed"], json!(true));
    assert!(is_refused(resume("", "")));
    assert!(is_refused(resume(reference, "feature = 'mfcc'")));
    assert!(is_refused(resume(reference, "rate = 1")));
    lab.annotate_beats("one", (0..24).map(|beat| 2.0 * f64::from(beat)));
    assert!(is_refused(resume(reference, "")));
}

#[test]
fn the_suite_fits_twice_and_checks_the_method_with_its_model() {
    let restless = conformance::check(&registry(), Some("restless"));
    assert_eq!(restless, ["the training of `restless`: two fits gave different models"]);
    // Its cut lies in the middle of the silence too.
    let failures = conformance::check(&registry(), Some("probe"));
    assert!(!failures.is_empty());
    assert!(failures.iter().all(|failure| failure.contains("`probe` with a fitted model")), "{failures:#?}");
    assert!(failures.iter().all(|failure| failure.contains("where nothing happens")), "{failures:#?}");
}
