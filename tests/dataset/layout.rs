//! MSAF's feature files, and offsets.

use sectio::datasets::{Dataset, MsafFile};
use serde_json::json;

use crate::common::Lab;
use crate::{outline, song};

/// 48 s of frames that change at 16 s and 32 s. The beats are tracked 0.1 s off those times, and annotated on them.
fn msaf_lab() -> Lab {
    let rows: Vec<[f32; 2]> = (0..480).map(|row| if row / 160 == 1 { [0.0, 1.0] } else { [1.0, 0.0] }).collect();
    let beats = |first: f64| (0..95).map(|beat| first + f64::from(beat) * 0.5).collect::<Vec<_>>();
    let file = json!({
        "metadata": {"timestamp": ""},
        "globals": {"dur": 48.0, "sample_rate": 1000, "hop_length": 100},
        "est_beats": beats(0.1),
        "ann_beats": beats(0.0),
        "pcp": {"params": {}, "framesync": rows},
        "custom": {"framesync": rows},
        "mfcc": {"framesync": [["NaN"]]},
    });
    let lab = Lab::new();
    lab.write("set/features/song.json", file.to_string().replace("\"NaN\"", "NaN"));
    lab.write("set/references/song.lab", "0 16 A\n16 32 B\n32 48 A\n");
    lab
}

#[test]
fn an_msaf_folder_runs_on_its_own_features_and_beats() {
    let lab = msaf_lab();
    for (beats, deviation) in [("estimated", 0.1), ("reference", 0.0)] {
        let grid = "features = ['pcp', 'custom', 'mfcc', 'cqt']\nsync = ['beat']\nboundaries = [{ id = 'foote', kernel = 16 }]";
        lab.write("m.toml", format!("[[datasets]]\npath = 'set'\nbeats = '{beats}'\n[grid]\n{grid}"));
        lab.sectio("run m.toml --out out")
            .exits(1)
            .says("`mfcc`: the feature row at 0 s is NaN")
            .says("`cqt` cannot be had");
        let scores = lab.table("out/scores.csv");
        assert_eq!(scores.len(), 2);
        for row in scores {
            assert!(
                row["sync"] == "beat" && (row["dev_r2e_trim"].parse::<f64>().unwrap() - deviation).abs() < 1e-3,
                "{row:?}"
            );
        }
    }
    let file = MsafFile::new(lab.path("set/features/song.json"));
    assert_eq!(file.read().unwrap().frames["pcp"].as_ref().unwrap().times()[..2], [0.0, 0.05]);
}

#[test]
fn a_recording_needs_nothing_of_a_damaged_feature_file() {
    let lab = Lab::with_dataset();
    lab.write("set/features/one.json", "{\"globals\": ");
    lab.write_manifest("boundaries = ['foote']");
    lab.sectio("run m.toml").exits(0);
    lab.sectio("dataset check set").exits(1);
}

#[test]
fn offsets_move_references_and_their_beats_onto_the_media() {
    let lab = Lab::new();
    let beats = json!([2, 4, 6].map(|time| json!({"time": time, "duration": 0, "value": null})));
    let sections = json!([{"time": 0, "duration": 3, "value": "A"}, {"time": 3, "duration": 17, "value": "B"}]);
    let jams =
        json!({"annotations": [{"namespace": "segment_open", "data": sections}, {"namespace": "beat", "data": beats}]});
    ["early", "late", "same"]
        .iter()
        .for_each(|track| lab.write(&format!("set/references/{track}.jams"), jams.to_string()));
    lab.write("set/midi/late.mid", song(50, &[]));
    lab.write_manifest("boundaries = ['uniform']");
    lab.sectio("run m.toml").exits(1).says("offsets.csv");

    for table in [
        "track,offset\nearly,-3.5\nlate,30\nsame,\n",
        "Offset (s);Track\r\n-3,5;early\r\n+30;late\r\n",
        "early\t-3.5\nlate\t30",
        "track,offset\n,(s)\nearly,-3.5\nlate,30\nExported on Monday\n",
    ] {
        lab.write("set/offsets.csv", table);
        let dataset = Dataset::open(lab.path("set")).unwrap();
        let read = dataset.tracks().iter().map(|track| track.annotations().unwrap().unwrap().value);
        let found: Vec<_> =
            read.map(|it| (outline(&it.annotators[0].levels[0].segments), it.rhythm.unwrap().beats[0])).collect();
        assert_eq!(found, [("0 B 16.5".into(), 0.5), ("30 A 33 B 50".into(), 32.0), ("0 A 3 B 20".into(), 2.0)]);
    }
    lab.sectio("run m.toml").exits(0);
    lab.write("set/offsets.csv", "track,offset\nlate,soon\n");
    lab.sectio("run m.toml").exits(2).says("offsets.csv, line 2: `soon` is not an offset");
}
