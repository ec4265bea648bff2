//! The metrics against mir_eval's scores of real annotation pairs.

use std::path::PathBuf;

use sectio_core::Segmentation;
use sectio_evaluation::{Options, score};
use serde_json::{Value, from_value};

fn segmentation(side: &Value) -> Segmentation {
    let intervals: Vec<[f64; 2]> = from_value(side["intervals"].clone()).unwrap();
    let boundaries = [intervals[0][0]].into_iter().chain(intervals.iter().map(|interval| interval[1]));
    Segmentation::new(boundaries.collect(), from_value(side["labels"].clone()).unwrap()).unwrap()
}

#[test]
#[ignore = "needs the shared data"]
fn real_pairs_score_as_in_mir_eval() {
    let shared = PathBuf::from(std::env::var_os("SECTIO_SHARED").expect("SECTIO_SHARED names the shared data"));
    let cases = std::fs::read_to_string(shared.join("expected/metrics-flat.jsonl")).unwrap();
    assert!(cases.lines().count() > 100);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (reference, estimate) = (segmentation(&case["reference"]), segmentation(&case["estimate"]));
        let scores = score(&(&reference).into(), &estimate.into(), &Options::default());
        for (name, expected) in case["scores"].as_object().unwrap() {
            let (found, expected) = (scores.get(name).unwrap(), expected.as_f64().unwrap());
            assert!((found - expected).abs() < 1e-9, "{} {name}: {found}, not {expected}", case["source"]);
        }
    }
}
