use serde_json::{Value, json};

use crate::common::Lab;
use crate::song;

#[test]
fn every_kind_of_trouble_is_named() {
    let lab = Lab::new();
    lab.write_song("set/audio/good.wav", 0, &[4]);
    lab.write("set/references/good.lab", "0 2 A\n2.01 4 B\n");
    lab.write("set/midi/long.mid", song(60, &[]));
    lab.write("set/references/long.lab", "0 30 A\n");
    lab.write("set/references/silent.lab", "0 30 A\n");
    lab.write("set/audio/album/hidden.wav", "");
    lab.write("set/splits.csv", "track,split\ngood,test\nlong,test\n");
    let text = lab.sectio("dataset check set").exits(0).stdout;
    assert!(text.contains("test (2)") && text.contains("Missing media: 1\n  silent\n"), "{text}");

    lab.write("set/audio/broken.wav", "nonsense");
    let report: Value = serde_json::from_str(&lab.sectio("dataset check set --json").exits(1).stdout).unwrap();
    assert_eq!(report["files"], json!({"audio": 2, "midi": 1, "references": 3}));
    assert_eq!([&report["annotators"], &report["levels"]], [&json!({"unnamed": 3}), &json!({"open": 3})]);
    for (list, entry) in [
        ("missing_references", "broken"),
        ("passed_over", "album"),
        ("repairs", "good.lab, line 2"),
        ("lengths_that_disagree", "lasts 30.0 s but the music 60.0 s"),
        ("unreadable", "broken.wav"),
    ] {
        let [only] = &report[list].as_array().unwrap()[..] else { panic!("{list}: {}", report[list]) };
        assert!(only.as_str().unwrap().contains(entry), "{only}");
    }
}
