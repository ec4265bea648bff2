//! Every built-in plugin passes the conformance suite, and the suite catches plugins that should not.

use std::sync::atomic::{AtomicUsize, Ordering};

use schemars::JsonSchema;
use sectio::{
    About, BeatTracker, Best, Boundaries, BoundaryMethod, Estimate, Input, Metric, MetricColumn, Piece, Plugin,
    Reference, Result, Rhythm, conformance,
};
use serde::{Deserialize, Serialize};

#[test]
fn built_in_plugins_conform() {
    assert_eq!(conformance::check(&sectio::registry(), None), [""; 0]);
}

/// Cuts after four steps, whatever the music and however short. A restless one varies from call to call.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Careless<const RESTLESS: bool> {}

impl<const RESTLESS: bool> Plugin for Careless<RESTLESS> {
    fn about() -> About {
        About::new("careless", "Breaks the rules")
    }
}

impl<const RESTLESS: bool> BoundaryMethod for Careless<RESTLESS> {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let drift = if RESTLESS { CALLS.fetch_add(1, Ordering::Relaxed) % 2 } else { 0 };
        Ok(vec![input.grid().edges()[4 + drift]].into())
    }
}

#[test]
fn the_suite_names_each_fault() {
    let steady =
        conformance::check(sectio::registry().add_boundaries::<Careless<false>>(), Some("careless")).join("\n");
    for fault in ["where nothing happens", "panicked", "does not come after"] {
        assert!(steady.contains(fault), "{fault} is not in {steady}");
    }
    let restless =
        conformance::check(sectio::registry().add_boundaries::<Careless<true>>(), Some("careless")).join("\n");
    assert!(restless.contains("different results"), "{restless}");
}

/// A beat in each of the first 30 seconds, whatever the music and however short.
impl BeatTracker for Careless<false> {
    fn track(&self, _: &dyn Piece) -> Result<Rhythm> {
        Ok(Rhythm { beats: (0..30).map(f64::from).collect(), bars: Vec::new() })
    }
}

/// Its beats are in the wrong order.
impl BeatTracker for Careless<true> {
    fn track(&self, _: &dyn Piece) -> Result<Rhythm> {
        Ok(Rhythm { beats: vec![0.002, 0.001], bars: Vec::new() })
    }
}

#[test]
fn the_suite_names_each_fault_of_a_beat_tracker() {
    let steady = conformance::check(sectio::registry().add_tracker::<Careless<false>>(), Some("careless")).join("\n");
    assert!(steady.contains("beats after the end"), "{steady}");
    let unordered = conformance::check(sectio::registry().add_tracker::<Careless<true>>(), Some("careless"));
    assert!(!unordered.is_empty() && unordered.iter().all(|fault| fault.contains("not valid")), "{unordered:#?}");
}

/// It counts the errors, and calls many of them good. A restless one also assumes that there is a boundary.
impl<const RESTLESS: bool> Metric for Careless<RESTLESS> {
    fn columns(&self) -> Vec<MetricColumn> {
        vec![MetricColumn::new("errors", Best::Highest)]
    }

    fn measure(&self, reference: &Reference, estimate: &Estimate) -> Result<Vec<(&str, f64)>> {
        let cuts = estimate.sections.cuts();
        assert!(!RESTLESS || !cuts.is_empty());
        Ok(vec![("errors", cuts.iter().filter(|cut| !reference.sections.cuts().contains(cut)).count() as f64)])
    }
}

#[test]
fn the_suite_names_each_fault_of_a_metric() {
    let upside_down = conformance::check(sectio::registry().add_metric::<Careless<false>>(), Some("careless"));
    assert!(upside_down.concat().contains("the wrong way round"), "{upside_down:#?}");
    let fragile = conformance::check(sectio::registry().add_metric::<Careless<true>>(), Some("careless"));
    assert!(fragile.concat().contains("with one segment") && fragile.concat().contains("panicked"), "{fragile:#?}");
}
