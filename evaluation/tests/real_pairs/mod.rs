//! Pairs of real annotations, from the shared data.

use std::path::PathBuf;

use sectio_core::Segmentation;
use serde_json::{Value, from_value};

/// The records of a file in `expected/`: a reference, an estimate and mir_eval's scores.
pub fn cases(file: &str) -> Vec<Value> {
    let shared = PathBuf::from(std::env::var_os("SECTIO_SHARED").expect("SECTIO_SHARED names the shared data"));
    let lines = std::fs::read_to_string(shared.join("expected").join(file)).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn sections(side: &Value) -> Segmentation {
    let intervals: Vec<[f64; 2]> = from_value(side["intervals"].clone()).unwrap();
    let boundaries = [intervals[0][0]].into_iter().chain(intervals.iter().map(|interval| interval[1]));
    Segmentation::new(boundaries.collect(), from_value(side["labels"].clone()).unwrap()).unwrap()
}
