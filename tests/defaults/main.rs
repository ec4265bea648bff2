//! With default settings, conclusions are right and nothing is lost.

mod bars;
#[path = "../common/mod.rs"]
mod common;
mod fairness;
mod files;
mod inputs;
#[cfg(unix)]
mod processes;
mod scoring;
mod staleness;

use std::collections::BTreeMap;
use std::path::PathBuf;

use common::Lab;

type Row = BTreeMap<String, String>;

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("`{column}` is no number in {row:?}"))
}

fn column(lab: &Lab, table: &str, name: &str) -> Vec<String> {
    lab.table(table).iter().map(|row| row[name].clone()).collect()
}

/// Every file under a folder, with its content.
fn snapshot(lab: &Lab, folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
    lab.files(folder).into_iter().map(|file| (file.clone(), std::fs::read(file).unwrap())).collect()
}

/// A `.lab` file of 100 s with these cuts. Its labels alternate.
fn sections(cuts: &[f64]) -> String {
    let edges = [&[0.0], cuts, &[100.0]].concat();
    edges
        .windows(2)
        .zip(["A", "B"].iter().cycle())
        .map(|(span, label)| format!("{} {} {label}\n", span[0], span[1]))
        .collect()
}

/// A JAMS file with one flat annotation for each annotator, given by its edges.
fn jams(annotators: &[(&str, &[f64])]) -> String {
    let annotation = |(name, edges): &(&str, &[f64])| {
        let segment = |(span, label): (&[f64], &&str)| serde_json::json!({ "time": span[0], "duration": span[1] - span[0], "value": label });
        let data: Vec<_> = edges.windows(2).zip(["A", "B"].iter().cycle()).map(segment).collect();
        serde_json::json!({ "namespace": "segment_open", "annotation_metadata": { "annotator": { "name": name } }, "data": data })
    };
    serde_json::json!({ "annotations": annotators.iter().map(annotation).collect::<Vec<_>>() }).to_string()
}

/// With the demo set in `set`, as MIDI alone.
fn demo_lab() -> Lab {
    let lab = Lab::new();
    sectio::datasets::demo::write(lab.path("set")).unwrap();
    std::fs::remove_dir_all(lab.path("set/audio")).unwrap();
    lab
}
