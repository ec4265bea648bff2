//! The good files that are damaged, and the commands that read them.

use std::f64::consts::TAU;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::common::{Lab, media};

/// How a file reaches sectio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Audio,
    Midi,
    Features,
    /// Times as text, which are packed as features once they are damaged, so that the archive's checksum holds.
    FeatureTimes,
    Annotation,
    Beats,
    Manifest,
    Splits,
}

pub struct Seed {
    pub role: Role,
    pub bytes: Vec<u8>,
}

impl Seed {
    fn new(role: Role, bytes: impl Into<Vec<u8>>) -> Self {
        Self { role, bytes: bytes.into() }
    }
}

const TABLE: &str = "0\t16\tA\n16\t32.5\tthème\n32.5\t48\tA\n";
const MANIFEST: &str = r#"name = "trial"
seed = 3
time_limit = 60
[[datasets]]
path = "set"
split = "test"
limit = 2
[grid]
features = ["pcp"]
boundaries = [{ id = "foote", kernel = [16, 32] }, { id = "uniform", count = 3 }, { id = "cbm", bands = 7 }]
grouping = [{ id = "fmc2d", window = 16 }]
[evaluation]
edge_quarters = 4
"#;
const SPLITS: &str = "track,split\n1,test\n2,val\n";

/// Writes the good files that the commands need beside the damaged one.
pub fn furnish(lab: &Lab) {
    lab.write("good.jams", jams());
    lab.write("good.toml", MANIFEST);
    lab.write("set/splits.csv", SPLITS);
    lab.write("set/midi/1.mid", song());
    lab.write("set/references/1.lab", TABLE);
}

/// Seeds that need no other program and no data.
pub fn own() -> Vec<Seed> {
    let times: Vec<f64> = (0..48).map(f64::from).collect();
    let beats: String = (0..96).map(|beat| format!("{} {}\n", f64::from(beat) / 2.0, beat % 4 + 1)).collect();
    let sections = json!([{ "start": 0, "end": 16, "label": "A" }, { "start": 16, "end": 48, "name": "verse" }]);
    let estimate =
        json!({ "format": "sectio-estimate", "version": 1, "sections": sections, "levels": [sections, sections] });
    vec![
        Seed::new(Role::Audio, sound()),
        Seed::new(Role::Midi, song()),
        Seed::new(Role::Midi, media::midi(0xE728, &[media::tune(0, 500)])),
        Seed::new(Role::Features, media::npz(&times, 3)),
        Seed::new(Role::FeatureTimes, times.iter().map(|time| format!("{time}\n")).collect::<String>()),
        Seed::new(Role::Annotation, TABLE),
        Seed::new(Role::Annotation, "Take 2\ntime;label\n0;\"a;b\"\n0:16,5;B\n48;end\n"),
        Seed::new(Role::Annotation, jams()),
        Seed::new(Role::Annotation, format!("{estimate:#}")),
        Seed::new(Role::Beats, beats),
        Seed::new(Role::Beats, jams()),
        Seed::new(Role::Manifest, MANIFEST),
        Seed::new(Role::Splits, SPLITS),
    ]
}

/// Two seconds in every format, from ffmpeg. Longer sound would only make the methods cost more than the decoders.
pub fn encoded() -> Vec<Seed> {
    let lab = Lab::new();
    lab.write("sound.wav", sound());
    let encode = |(name, options): (&str, &str)| {
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.current_dir(lab.path("")).args("-v error -y -i sound.wav -t 2 -ar 22050 -fflags +bitexact".split(' '));
        assert!(ffmpeg.args(options.split_whitespace()).arg(name).status().unwrap().success(), "{name} {options}");
        Seed::new(Role::Audio, std::fs::read(lab.path(name)).unwrap())
    };
    let formats = [
        ("a.wav", "-c:a pcm_f32le -ac 3"),
        ("a.wav", "-c:a adpcm_ms"),
        ("a.wav", "-c:a adpcm_ima_wav"),
        ("a.wav", "-rf64 always"),
        ("a.aiff", "-write_id3v2 1"),
        ("a.caf", ""),
        ("a.caf", "-c:a alac"),
        ("a.flac", ""),
        ("a.mp2", ""),
        ("a.mp3", "-ac 2"),
        ("a.mp3", "-write_xing 0"),
        ("a.ogg", "-c:a libvorbis"),
        ("a.m4a", ""),
        ("a.m4a", "-c:a alac"),
        ("a.m4a", "-movflags frag_keyframe+empty_moov"),
        ("a.aac", ""),
        ("a.mka", "-c:a flac"),
    ];
    formats.map(encode).into()
}

/// The smallest real file of each dataset.
pub fn shared() -> Vec<Seed> {
    let data = PathBuf::from(std::env::var_os("SECTIO_SHARED").unwrap()).join("data");
    let mut datasets: Vec<PathBuf> = data.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    datasets.sort();
    let smallest = |folder: PathBuf, role| {
        let files = folder.read_dir().ok()?.map(|entry| entry.unwrap().path());
        let path = files.min_by_key(|path| (path.metadata().unwrap().len(), path.clone()))?;
        Some(Seed::new(role, std::fs::read(path).ok()?))
    };
    let both =
        |set: &PathBuf| [smallest(set.join("references"), Role::Annotation), smallest(set.join("midi"), Role::Midi)];
    datasets.iter().flat_map(both).flatten().collect()
}

/// Just long enough to have sections.
fn sound() -> Vec<u8> {
    media::wav(11, 8000, |time| {
        (TAU * if time < 6.0 { 220.0 } else { 311.0 } * time).sin() * (-8.0 * (time % 0.5)).exp()
    })
}

fn song() -> Vec<u8> {
    let conductor = vec![
        (0, vec![0xFF, 0x51, 3, 0x07, 0xA1, 0x20]),
        (0, vec![0xFF, 0x59, 2, 0, 0]),
        (0, vec![0xB0, 7, 100]),
        (384, vec![0xFF, 0x58, 4, 6, 3, 24, 8]),
        (400, vec![0xF0, 2, 0x7E, 0xF7]),
    ];
    media::midi(96, &[conductor, media::tune(0, 96), media::tune(9, 96)])
}

fn jams() -> String {
    let row = |time: u32, duration: u32, value| json!({ "time": time, "duration": duration, "value": value });
    let at = |level: u32, label: &str| json!({ "level": level, "label": label });
    let levels = [row(0, 48, at(0, "A")), row(0, 16, at(1, "a")), row(16, 32, at(1, "b"))];
    let beats: Vec<_> = (0..8).map(|beat| row(beat, 0, json!(beat % 4 + 1))).collect();
    let dense = json!({ "time": [0, 16], "duration": [16, 32], "value": ["A", "B"] });
    let annotations = json!([
        { "namespace": "multi_segment", "data": levels, "sandbox": { "boundaries_id": "sf", "seed": 1 } },
        { "namespace": "segment_open", "data": dense, "annotation_metadata": { "annotator": { "name": "x" } } },
        { "namespace": "beat", "data": beats },
    ]);
    format!("{:#}", json!({ "annotations": annotations }))
}
