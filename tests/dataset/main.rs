//! `sectio dataset`, and datasets as others have them.

#[path = "../common/mod.rs"]
mod common;

mod check;
mod fetch;
mod import;
mod layout;
mod real;
mod render;

use common::Lab;
use common::media::{Events, midi, note};
use sectio::datasets::{Annotations, read_annotations};

/// At the default tempo, 960 ticks make a second.
const TICKS: u16 = 480;

fn meta(tick: u32, kind: u8, data: &[u8]) -> (u32, Vec<u8>) {
    (tick, [&[0xFF, kind, data.len() as u8], data].concat())
}

/// A MIDI file with a note on every beat for so many seconds, and markers at whole seconds.
fn song(seconds: u32, markers: &[(u32, &str)]) -> Vec<u8> {
    let markers: Events = markers.iter().map(|(second, text)| meta(second * 960, 0x06, text.as_bytes())).collect();
    let notes = (0..seconds * 2).flat_map(|beat| note(0, 60 + (beat % 5) as u8, beat * 480, (beat + 1) * 480));
    midi(TICKS, &[markers, notes.collect()])
}

fn reference(lab: &Lab, track: &str) -> Annotations {
    read_annotations(lab.path(&format!("set/references/{track}.jams"))).unwrap().value
}

/// Sections as `start label … end`, to the millisecond.
fn outline(sections: &sectio::Segmentation) -> String {
    let rounded = |time: f64| (time * 1000.0).round() / 1000.0;
    let starts: String = sections.segments().map(|each| format!("{} {} ", rounded(each.start), each.label)).collect();
    format!("{starts}{}", rounded(sections.end()))
}

fn first_outline(lab: &Lab, track: &str) -> String {
    outline(&reference(lab, track).annotators[0].levels[0].segments)
}

const SLMS_MARKERS: &str =
    r#"{"a1": [[4.0, "Verse"], [12.0, "x"], [12.0, "Chorus"], [20.0, "End"]], "b2": [[0, "A"], [8, "B"]], "c3": []}"#;
const SLMS_SPLITS: &str = r#"{"tubb_train": ["a1"], "non_tubb_test": ["b2", "c3"]}"#;
