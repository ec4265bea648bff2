//! A result is reused only for what it was computed from.

use std::sync::atomic::{AtomicUsize, Ordering};

use schemars::JsonSchema;
use sectio::{
    About, BeatTracker, Beats, Boundaries, BoundaryMethod, Choice, Input, Media, Music, Outcome, Piece, Pipeline, Plan,
    Plugin, Registry, Result, Rhythm, RunOptions, Status,
};
use serde::{Deserialize, Serialize};

use crate::common::Lab;

/// Cuts at its tenth step.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Tenth {}

impl Plugin for Tenth {
    fn about() -> About {
        About::new("tenth", "Shows the time grid")
    }
}

impl BoundaryMethod for Tenth {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        assert_eq!(input.rows()?.nrows(), input.grid().steps());
        Ok(input.grid().cuts_at([10]).into())
    }
}

/// Says that it has features of its own, and reads the chosen one all the same.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Peeking {}

impl Plugin for Peeking {
    fn about() -> About {
        About::new("peeking", "Shows the feature").with_own_features()
    }
}

impl BoundaryMethod for Peeking {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        Ok(input.grid().cuts_at([input.rows()?.ncols()]).into())
    }
}

static TRACKER_CALLS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Metronome {
    /// Seconds between beats.
    period: f64,
}

impl Plugin for Metronome {
    fn about() -> About {
        About::new("metronome", "Ignores the music")
    }
}

impl BeatTracker for Metronome {
    fn track(&self, _: &dyn Piece) -> Result<Rhythm> {
        TRACKER_CALLS.fetch_add(1, Ordering::Relaxed);
        Ok(every(self.period))
    }
}

fn every(period: f64) -> Rhythm {
    Rhythm { beats: (0..(48.0 / period) as u32).map(|beat| f64::from(beat) * period).collect(), bars: Vec::new() }
}

fn registry() -> Registry {
    let mut registry = sectio::registry();
    registry.add_boundaries::<Tenth>().add_boundaries::<Peeking>().add_tracker::<Metronome>();
    registry
}

fn run(lab: &Lab, manifest: &str) -> Outcome {
    let options =
        RunOptions { out: Some(lab.path("out")), cache: Some(lab.path("cache")), force: true, ..Default::default() };
    Plan::from_text(manifest, lab.path(""), &registry()).unwrap().run(&options).unwrap()
}

#[test]
fn new_beats_replace_all_that_was_computed_on_the_old_ones() {
    let lab = Lab::with_dataset();
    let [feature, method, grouping] = ["pcp", "tenth", "none"].map(Choice::new);
    let pipeline = Pipeline::new(&registry(), &feature, &method, &grouping).unwrap();
    let mut music = Music::new(Media::open(&lab.path("set/audio/one.wav")).unwrap().value, &registry());
    for period in [1.0, 2.0, 0.75] {
        music = music.with_beats(Beats::Given(every(period)));
        assert_eq!(pipeline.analyse(&music).unwrap().estimate.sections.cuts(), [10.0 * period]);
    }
}

#[test]
fn a_tracker_runs_once_for_its_parameters_and_they_reach_the_cached_boundaries() {
    let lab = Lab::with_dataset();
    for (period, calls) in [(1.0, 1), (2.0, 2), (1.0, 2)] {
        let dataset = format!("path = 'set', limit = 1, beats = {{ id = 'metronome', period = {period} }}");
        run(
            &lab,
            &format!("datasets = [{{ {dataset} }}]\ngrid = {{ features = ['pcp', 'mfcc'], boundaries = ['tenth'] }}"),
        );
        let estimates = sectio::datasets::read_annotations(lab.path("out/estimations/set/one.jams")).unwrap().value;
        assert_eq!(estimates.annotators.len(), 2);
        for estimate in estimates.annotators {
            assert_eq!(estimate.levels[0].segments.cuts(), [10.0 * period]);
        }
        assert_eq!(TRACKER_CALLS.load(Ordering::Relaxed), calls);
    }
}

#[test]
fn a_method_with_its_own_features_cannot_read_the_chosen_one() {
    let manifest = "datasets = [{ path = 'set', limit = 1 }]\n\
        grid = { features = ['pcp', 'tonnetz'], boundaries = ['peeking', 'tenth'], grouping = ['fmc2d'] }";
    let outcome = run(&Lab::with_dataset(), manifest);
    assert_eq!(outcome.scores.factor("boundaries").unwrap().levels(), ["tenth"]);
    assert_eq!(outcome.problems.len(), 2);
    for problem in outcome.problems {
        assert!(problem.status == Status::Failed && problem.reason.contains("with_own_features"), "{problem:?}");
    }
}
