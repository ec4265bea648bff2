//! Pairs of real annotations, from the shared data.

use std::path::PathBuf;

use sectio_core::Segmentation;
use serde_json::{Value, from_value};

/// Each reference and estimate, with the record that holds mir_eval's scores.
pub fn read() -> Vec<(Segmentation, Segmentation, Value)> {
    let shared = PathBuf::from(std::env::var_os("SECTIO_SHARED").expect("SECTIO_SHARED names the shared data"));
    let lines = std::fs::read_to_string(shared.join("expected/metrics-flat.jsonl")).unwrap();
    let cases = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    cases.map(|case| (segmentation(&case["reference"]), segmentation(&case["estimate"]), case)).collect()
}

fn segmentation(side: &Value) -> Segmentation {
    let intervals: Vec<[f64; 2]> = from_value(side["intervals"].clone()).unwrap();
    let boundaries = [intervals[0][0]].into_iter().chain(intervals.iter().map(|interval| interval[1]));
    Segmentation::new(boundaries.collect(), from_value(side["labels"].clone()).unwrap()).unwrap()
}
