//! Odd inputs whose right result takes the whole command. The readers have tests of their own in their crates.

use std::f64::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use sectio::MediaKind;
use serde_json::{Value, json};

use crate::common::Lab;
use crate::common::media::{midi, note, npz, tune, wav};

const GRIDS: [&str; 3] = ["frame", "beat", "bar"];

/// Every boundary method that looks at music of this kind.
fn methods(media: MediaKind) -> Vec<String> {
    let registry = sectio::registry();
    registry
        .boundaries
        .iter()
        .map(|entry| entry.about())
        .filter(|it| !it.is_control && it.media.contains(&media))
        .map(|it| it.id.to_string())
        .collect()
}

/// What `segment` prints for each of the files.
fn segment(lab: &Lab, files: &[&str], options: &str) -> Vec<String> {
    let printed = lab.sectio(format!("segment {} {options}", files.join(" ")).trim_end()).exits(0).stdout;
    let results: Vec<_> = printed.split("# ").skip(1).map(|each| each.split_once('\n').unwrap().1.to_owned()).collect();
    assert_eq!(results.len(), files.len());
    results
}

fn scores(lab: &Lab, reference: &str, estimate: &str) -> Value {
    lab.write("reference.txt", reference);
    lab.write("estimate.txt", estimate);
    serde_json::from_str(&lab.sectio("eval reference.txt estimate.txt --json").exits(0).stdout).unwrap()
}

fn tone(hertz: f64, time: f64) -> f64 {
    0.3 * (TAU * hertz * time).sin()
}

#[test]
fn steady_sounds_and_short_clips_are_one_section() {
    let (lab, mut random) = (Lab::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    lab.write("silence.wav", wav(30, 8000, |_| 0.0));
    lab.write("tone.wav", wav(30, 8000, |time| tone(440.0, time)));
    lab.write("fade.wav", wav(30, 8000, |time| (time / 5.0).min(1.0) * (tone(220.0, time) + tone(277.2, time))));
    lab.write("noise.wav", wav(30, 8000, |_| random.gen_range(-0.5..0.5)));
    lab.write_song("one.wav", 0, &[1]);
    lab.write_song("eight.wav", 0, &[4, 4]);
    let files = ["silence.wav", "tone.wav", "fade.wav", "noise.wav", "one.wav", "eight.wav"];
    let choices = methods(MediaKind::Audio).into_iter().map(|method| format!("--boundaries {method}"));
    for options in choices.chain(["", "--feature mfcc --sync frame"].map(str::to_owned)) {
        for (file, found) in files.iter().zip(segment(&lab, &files, &options)) {
            assert_eq!(found.lines().count(), 1, "{file} {options}");
        }
    }
    lab.sectio("segment noise.wav -o noise.jams").exits(0).says("frames were used");
    assert!(lab.read("noise.jams").contains("\"frame\""));
}

#[test]
fn the_user_is_told_why_a_piece_has_no_sections() {
    let lab = Lab::new();
    lab.write_song("set/audio/short.wav", 0, &[4, 4]);
    lab.write("set/references/short.lab", "0 4 A\n4 8 B\n");
    lab.write("set/audio/silent.wav", wav(32, 8000, |_| 0.0));
    lab.write_song("set/audio/song.wav", 0, &[16, 16]);
    ["silent", "song"].iter().for_each(|track| lab.write(&format!("set/references/{track}.lab"), "0 16 A\n16 32 B\n"));
    lab.sectio("segment set/audio/short.wav").exits(0).says("the piece lasts under 10 s, so it has no sections");

    lab.write_manifest("boundaries = ['foote', 'uniform']\ngrouping = ['none']");
    for _cold_then_warm in 0..2 {
        lab.sectio("run m.toml --out out").exits(0);
        let notes = lab.table("out/notes.csv");
        let noted = notes.iter().filter(|note| note["status"] == "no sections");
        let noted: Vec<_> = noted.map(|note| [&note["track"], &note["cell"]]).collect();
        assert_eq!(noted, [["short", "pcp/foote/none"], ["silent", "pcp/foote/none"]]);
    }
}

#[test]
fn olda_gives_as_many_segments_as_are_asked_for() {
    let lab = Lab::new();
    lab.write_song("song.wav", 0, &[32, 32, 32]);
    assert_eq!(lab.sectio("segment song.wav --boundaries olda:segments=8").exits(0).stdout.lines().count(), 8);
}

#[test]
fn a_held_sound_that_changes_is_cut_there() {
    let lab = Lab::new();
    lab.write("pitch.wav", wav(40, 8000, |time| tone(if time < 20.0 { 110.0 } else { 116.5 }, time)));
    lab.write("level.wav", wav(40, 8000, |time| tone(440.0, time) * if time < 20.0 { 0.3 } else { 1.0 }));
    for found in segment(&lab, &["pitch.wav", "level.wav"], "--boundaries foote --feature cqt") {
        let mut starts = found.lines().map(|line| line.split('\t').next().unwrap().parse::<f64>().unwrap());
        assert!(starts.any(|start| (start - 20.0).abs() < 0.5), "{found}");
    }
}

#[test]
fn odd_midi_files_work_with_every_method_and_grid() {
    let lab = Lab::new();
    lab.write("plain.mid", midi(96, &[tune(0, 96)]));
    lab.write("fine.MID", midi(32_767, &[tune(0, 32_767)]));
    lab.write("tail.kar", midi(96, &[[tune(0, 96), vec![(0x0FFF_FFFF, vec![0xFF, 1, 0])]].concat()]));
    lab.write("tick.mid", midi(96, &[note(0, 60, 0, 1)]));
    lab.write("held.mid", midi(96, &[note(0, 60, 50, 9001)]));
    lab.write("drums.mid", midi(96, &[tune(9, 96)]));
    let files = ["plain.mid", "fine.MID", "tail.kar", "tick.mid", "held.mid", "drums.mid"];
    for (method, grid) in methods(MediaKind::Midi).iter().flat_map(|method| GRIDS.map(|grid| (method, grid))) {
        for feature in ["pcp", "pianoroll"] {
            let options = format!("--boundaries {method} --sync {grid} --feature {feature}");
            let found = segment(&lab, &files, &options);
            assert!(found[0].contains("\t48.000\t") && found[1] == found[0] && found[2] == found[0], "{options}");
            assert!(found[3..5].iter().all(|each| each.lines().count() == 1), "{options}");
        }
    }
    lab.write("none.mid", midi(96, &[vec![]]));
    lab.sectio("segment none.mid").exits(1).says("none.mid: the MIDI file has no notes");
}

#[test]
fn midi_without_bars_gets_estimated_or_given_beats() {
    let lab = Lab::new();
    lab.write("free.mid", midi(96, &[vec![(0, vec![0xFF, 0x58, 4, 1, 2, 24, 8])], tune(0, 96)]));
    let output = lab.sectio("segment free.mid --boundaries foote:kernel=32").exits(0).says("1/4 throughout");
    assert!(!output.stderr.contains("frames were used") && output.stdout.lines().count() == 3, "{}", output.stdout);
    lab.write("beats.txt", (0..96).map(|beat| format!("{}\n", 0.125 + 0.5 * f64::from(beat))).collect::<String>());
    let printed = lab.sectio("segment free.mid --boundaries foote:kernel=32,median=1 --beats beats.txt").stdout;
    assert!(printed.contains("16.125"), "{printed}");
}

#[test]
fn bad_files_fail_alone_and_namesakes_stay_apart() {
    let lab = Lab::new();
    lab.write_song("a/song.wav", 0, &[2]);
    lab.write_song("b/song.wav", 0, &[3]);
    lab.write("empty.flac", "");
    lab.write("text.ogg", "Not found");
    lab.write("cut.wav", &wav(2, 8000, |time| tone(440.0, time))[..9000]);
    let output = lab.sectio("segment a/song.wav empty.flac text.ogg cut.wav b/song.wav").exits(1);
    assert_eq!(output.stdout, "# a/song.wav\n0.000\t2.000\tA\n# b/song.wav\n0.000\t3.000\tA\n");
    output
        .says("empty.flac: the file is empty")
        .says("text.ogg: the content is not")
        .says("cut.wav: the file is cut off");
}

#[test]
fn a_reference_is_scored_over_its_own_span() {
    let lab = Lab::with_dataset();
    lab.write("set/references/one.lab", "0 16 A\n16 32 B\n32 44 A\n");
    lab.write("set/references/two.lab", "0 16 A\n16 32 B\n32 52 A\n");
    lab.write_manifest("features = [\"pcp\"]\nboundaries = [{ id = \"uniform\", spacing = 16 }]");
    lab.sectio("run m.toml --out out").exits(0);
    let hits =
        |row: &std::collections::BTreeMap<_, String>| ["hr05_tp", "hr05_fp"].map(|key| row[key].parse().unwrap());
    let found: Vec<[f64; 2]> = lab.table("out/scores.csv").iter().map(hits).collect();
    assert_eq!(found, [[2.0, 0.0]; 3]);
}

#[test]
fn one_segment_is_scored_and_what_is_undefined_stays_empty() {
    let found = scores(&Lab::new(), "0 20 A\n", "0 10 A\n10 20 B\n");
    assert_eq!(
        [&found["hr05_r"], &found["pairwise_p"], &found["dev_r2e_trim"]],
        [&json!(1.0), &json!(1.0), &Value::Null]
    );
}

#[test]
fn absurd_values_are_refused_with_the_limit() {
    let lab = Lab::new();
    lab.write("song.mid", midi(96, &[tune(0, 96)]));
    lab.write("years.npz", npz(&[0.0, 1e8], 2));
    lab.write("wide.npz", npz(&[0.0, 40_000.0], 10_000));
    lab.write("day.npz", npz(&(0..80).map(|row| f64::from(row) * 1000.0).collect::<Vec<_>>(), 2));
    lab.write("far.txt", "1\n1e12\n");
    lab.write("dense.txt", (0..9000).map(|beat| format!("{beat}e-3\n")).collect::<String>());
    lab.write("many.txt", (0..200_002).map(|time| format!("{time}e-2\n")).collect::<String>());
    lab.write("stray.mid", midi(96, &[note(0, 60, 0x0FFF_FF00, 0x0FFF_FFFF)]));
    lab.write("hanging.mid", midi(1, &vec![note(0, 60, 0, 80_000); 300]));
    let hierarchy = |levels: Vec<Value>| json!({ "annotations": [{ "namespace": "multi_segment", "data": levels }] });
    let segment = |time: u32, level: u32| json!({ "time": time, "duration": 1, "value": { "level": level } });
    lab.write("deep.jams", hierarchy((0..3000).map(|level| segment(0, level)).collect()).to_string());
    lab.write("fine.jams", hierarchy((0..20_000).map(|time| segment(time, time.min(1))).collect()).to_string());
    lab.write_song("song.wav", 0, &[60]);

    for (arguments, limit) in [
        ("segment years.npz", "24 hours"),
        ("segment wide.npz", "seconds × dimensions"),
        ("segment day.npz", "the limit is 100000"),
        ("segment day.npz --boundaries sf", "at most 60000"),
        ("segment song.mid --beats far.txt", "far.txt, line 2"),
        ("segment song.mid --beats dense.txt", "1200 a minute"),
        ("segment stray.mid", "stray notes"),
        ("segment hanging.mid", "the notes together"),
        ("segment song.wav --boundaries sf --feature mel:sample_rate=96000,n_fft=65536,hop=16", "raise `hop`"),
        ("eval many.txt many.txt", "200000 segments"),
        ("eval deep.jams deep.jams", "3000 levels"),
        ("eval fine.jams fine.jams", "20001 boundaries"),
    ] {
        lab.sectio(arguments).exits(1).says(limit);
    }
    assert!(lab.sectio("segment day.npz --boundaries foote --grouping none").exits(0).stdout.contains("\n8000.000\t"));
}
