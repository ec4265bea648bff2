//! The publishers' own files.

use std::path::{Path, PathBuf};

use sectio::Segmentation;
use sectio::datasets::{Dataset, read_annotations};
use sectio::features::midi;
use serde_json::Value;

use crate::common::Lab;
use crate::reference;

fn shared(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("SECTIO_SHARED").unwrap()).join("data").join(path)
}

/// The report on a dataset that must be readable throughout.
fn check(lab: &Lab, folder: &Path) -> Value {
    let output = lab.command("dataset check --json").arg(folder).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.success(), "{}", report["unreadable"]);
    report
}

fn imported(kind: &str, source: &str, tracks: usize) -> Lab {
    let lab = Lab::new();
    let output = lab.command(&format!("dataset import {kind}")).arg(shared(source)).arg("set").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(check(&lab, &lab.path("set"))["tracks"], tracks, "{kind}");
    lab
}

/// Compares the imported references with those of a dataset that was converted independently. Gives their number.
fn compare(lab: &Lab, dataset: &str) -> usize {
    let expected = Dataset::open(shared(dataset)).unwrap();
    let in_both =
        expected.tracks().iter().filter(|track| lab.path(&format!("set/references/{}.jams", track.name)).exists());
    let compared = in_both.inspect(|track| {
        let (ours, theirs) =
            (reference(lab, &track.name).annotators, track.annotations().unwrap().unwrap().value.annotators);
        assert_eq!(ours.len(), theirs.len());
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert_eq!(ours.name, theirs.name);
            let [ours, theirs]: [&Segmentation; 2] = [ours, theirs].map(|annotator| &annotator.levels[0].segments);
            assert_eq!(ours.labels(), theirs.labels(), "{}", track.name);
            // Readers pair overlapping notes of one key differently, which can move the end of the last.
            assert!(ours.start() == theirs.start() && (ours.end() - theirs.end()).abs() < 1.5, "{}", track.name);
            for (found, expected) in ours.cuts().iter().zip(theirs.cuts()) {
                assert!((found - expected).abs() < 0.001, "{}: {found} is not {expected}", track.name);
            }
        }
    });
    compared.count()
}

#[test]
#[ignore = "needs the shared data"]
fn slms_loads_and_its_markers_lie_on_bar_lines() {
    let lab = imported("slms", "slms", 4213);
    assert_eq!(compare(&lab, "slms-non-tubb"), 46);
    let published = std::fs::read_to_string(shared("slms/v1.0.0/markers_time - 7802 files.json")).unwrap();
    let published: Value = serde_json::from_str(&published).unwrap();
    let (mut hits, mut markers) = (0, 0);
    for track in Dataset::open(lab.path("set")).unwrap().tracks() {
        let score = midi::read(track.midi().unwrap().unwrap()).unwrap().value;
        let bars = score.rhythm.unwrap_or_default().bars;
        let times = published[&track.name].as_array().unwrap().iter().map(|marker| marker[0].as_f64().unwrap());
        // Bar lines end with the music.
        for time in times.filter(|&time| time < score.duration - 0.01) {
            markers += 1;
            hits += usize::from(bars.iter().any(|bar| (bar - time).abs() < 0.01));
        }
    }
    println!("{hits} of {markers} markers lie within 10 ms of a bar line");
    assert!(hits * 100 >= markers * 99);
}

#[test]
#[ignore = "needs the shared data"]
fn pop909_and_billboard_equal_their_independent_conversions() {
    assert_eq!(compare(&imported("pop909", "native/pop909", 8), "pop909"), 8);
    assert_eq!(compare(&imported("billboard", "native/billboard", 3), "billboard"), 3);
}

#[test]
#[ignore = "needs the shared data"]
fn every_other_file_loads() {
    imported("midi-markers", "midi-with-markers", 404);
    imported("salami", "native/salami", 34);
    imported("harmonix", "native/harmonix", 31);
    let folders =
        std::fs::read_dir(shared("")).unwrap().map(|entry| entry.unwrap().path()).chain([shared("native/msaf")]);
    let datasets = folders.filter(|folder| folder.join("references").is_dir());
    assert_ne!(datasets.inspect(|folder| drop(check(&Lab::new(), folder))).count(), 0);
}

#[test]
#[ignore = "needs the shared data"]
fn a_folder_that_msaf_wrote_runs_and_its_estimates_are_scored() {
    let lab = Lab::new();
    let grid = "features = ['pcp', 'mfcc']\nboundaries = ['foote', 'sf', 'scluster']\ngrouping = ['fmc2d']";
    lab.write("m.toml", format!("[[datasets]]\npath = '{}'\n[grid]\n{grid}", shared("native/msaf").display()));
    lab.sectio("run m.toml --out out").exits(0);
    assert_eq!(lab.table("out/scores.csv").iter().filter(|row| row["sync"] == "beat").count(), 6);

    let files = ["references", "estimations"].map(|folder| shared(&format!("native/msaf/{folder}/Mindless_cut.jams")));
    let output = lab.command("eval --json --all").args(&files).output().unwrap();
    let rows: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(rows.len(), read_annotations(&files[1]).unwrap().value.annotators.len());
    assert!(rows.iter().all(|row| row["hr3_f"].as_f64().unwrap() > 0.0));
}
