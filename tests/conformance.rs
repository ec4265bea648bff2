//! Every built-in plugin passes the conformance suite, and the suite catches plugins that should not.

use std::sync::atomic::{AtomicUsize, Ordering};

use schemars::JsonSchema;
use sectio::{About, Boundaries, BoundaryMethod, Input, Plugin, Result, conformance};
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
