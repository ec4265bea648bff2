//! Outside plugins join a grid as built-in ones do, and a broken one loses only its own cells.

use std::sync::atomic::{AtomicUsize, Ordering};

use schemars::JsonSchema;
use sectio::{About, Boundaries, BoundaryMethod, Input, Outcome, Plan, Plugin, Result, RunOptions, Status};
use serde::{Deserialize, Serialize};

use crate::common::Lab;

static COUNTED_CALLS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Moody {
    /// How to behave.
    mood: String,
}

impl Plugin for Moody {
    fn about() -> About {
        About::new("moody", "Behaves as it is told")
    }
}

impl BoundaryMethod for Moody {
    fn boundaries(&self, _: &Input) -> Result<Boundaries> {
        match self.mood.as_str() {
            "panic" => panic!("on purpose"),
            "hang" => loop {
                std::thread::park();
            },
            "nonsense" => return Ok(vec![30.0, 20.0].into()),
            "counted" => drop(COUNTED_CALLS.fetch_add(1, Ordering::Relaxed)),
            _ => {}
        }
        Ok(vec![16.0, 32.0].into())
    }
}

fn run(lab: &Lab, manifest: &str) -> Outcome {
    let plan = Plan::from_text(manifest, lab.path(""), sectio::registry().add_boundaries::<Moody>()).unwrap();
    plan.run(&RunOptions { out: Some(lab.path("out")), cache: Some(lab.path("cache")), ..RunOptions::default() })
        .unwrap()
}

#[test]
fn a_plugin_that_panics_hangs_or_returns_nonsense_fails_alone() {
    let manifest = r#"
        time_limit = 3
        datasets = [{ path = "set", limit = 1 }]
        grid.boundaries = [{ id = "moody", mood = ["panic", "hang", "nonsense", "good"] }]
        grid.grouping = ["none", "fmc2d"]"#;
    let outcome = run(&Lab::with_dataset(), manifest);
    assert_eq!(outcome.rows, 2);
    let causes =
        ["panicked: on purpose", "no result after 3 s", "does not come after"].into_iter().flat_map(|cause| [cause; 2]);
    assert_eq!(outcome.problems.len(), 6);
    for (problem, cause) in outcome.problems.iter().zip(causes) {
        assert!(problem.status == Status::Failed && problem.reason.contains(cause), "{problem:?}");
    }
}

#[test]
fn boundaries_are_found_once_for_all_groupings_and_runs() {
    let manifest = r#"
        datasets = [{ path = "set" }]
        grid.boundaries = [{ id = "moody", mood = "counted" }]
        grid.grouping = ["none", "fmc2d", "scluster"]"#;
    let lab = Lab::with_dataset();
    assert_eq!([run(&lab, manifest).rows, run(&lab, manifest).rows], [9, 9]);
    assert_eq!(COUNTED_CALLS.load(Ordering::Relaxed), 3);
}
