use crate::common::Lab;
use crate::common::media::{midi, note};
use crate::{TICKS, meta};

const RATE: f64 = 22_050.0;

/// A SoundFont whose one instrument, on every channel, is a click of so many samples.
fn soundfont(length: u32) -> Vec<u8> {
    let chunk =
        |id: &[u8], parts: &[&[u8]]| [id, &(parts.concat().len() as u32).to_le_bytes(), &parts.concat()].concat();
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let (name, click) = ([0; 20], words(&vec![20_000; length as usize]));
    let sample = [0, length, 0, 0, RATE as u32].map(u32::to_le_bytes).concat();
    let (instrument_generator, sample_generator, middle_c) = (41, 53, 60);
    let tables = [
        chunk(b"phdr", &[&name, &words(&[0, 0, 0]), &[0; 12], &name, &words(&[0, 0, 1]), &[0; 12]]),
        chunk(b"pbag", &[&words(&[0, 0, 1, 0])]),
        chunk(b"pgen", &[&words(&[instrument_generator, 0, 0, 0])]),
        chunk(b"inst", &[&name, &words(&[0]), &name, &words(&[1])]),
        chunk(b"ibag", &[&words(&[0, 0, 1, 0])]),
        chunk(b"igen", &[&words(&[sample_generator, 0, 0, 0])]),
        chunk(b"shdr", &[&name, &sample, &words(&[middle_c, 0, 1]), &[0; 46]]),
    ];
    let info = chunk(b"LIST", &[b"INFO", &chunk(b"ifil", &[&words(&[2, 1])])]);
    let samples = chunk(b"LIST", &[b"sdta", &chunk(b"smpl", &[&click, &[0; 92]])]);
    chunk(b"RIFF", &[b"sfbk", &info, &samples, &chunk(b"LIST", &[b"pdta", &tables.concat()])])
}

/// `a` has notes at 1 s and, after the tempo halves at 2 s, at 40 s; and a drum at 3 s.
fn lab() -> Lab {
    let lab = Lab::new();
    let notes = [note(0, 60, 960, 1200), note(0, 60, 20_160, 20_640)].concat();
    let music = midi(TICKS, &[notes, note(9, 60, 2400, 2600), vec![meta(1920, 0x51, &[0x0F, 0x42, 0x40])]]);
    lab.write("in/midi/a.mid", &music);
    lab.write("in/midi/b.mid", &music);
    lab.write("in/references/a.lab", "0 41 A\n");
    lab.write("in/splits.csv", "track,split\na,test\nb,train\n");
    lab.write("click.sf2", soundfont(600));
    lab
}

fn samples(lab: &Lab, file: &str) -> Vec<f64> {
    let reader = hound::WavReader::open(lab.path(file)).unwrap();
    reader.into_samples::<i16>().map(|sample| f64::from(sample.unwrap()) / 32_767.0).collect()
}

#[track_caller]
fn assert_clicks(sound: &[f64], expected: &[f64]) {
    let loud = (0..sound.len()).filter(|&index| sound[index].abs() > 0.2);
    let mut clicks: Vec<f64> = loud.map(|index| index as f64 / RATE).collect();
    clicks.dedup_by(|later, first| *later - *first < 0.5);
    assert_eq!(clicks.len(), expected.len(), "{clicks:?}");
    assert!(clicks.iter().zip(expected).all(|(click, expected)| (click - expected).abs() < 0.005), "{clicks:?}");
}

#[test]
fn sound_is_in_step_with_the_notes_and_the_stems_add_up() {
    let lab = lab();
    lab.sectio("dataset render in set --soundfont click.sf2 --stems --split test").exits(0);
    let [mix, drums, rest] =
        ["audio/a", "stems/a/drums", "stems/a/rest"].map(|file| samples(&lab, &format!("set/{file}.wav")));
    assert_clicks(&mix, &[1.0, 3.0, 40.0]);
    assert_clicks(&drums, &[3.0]);
    assert!((0..mix.len()).all(|index| (mix[index] - drums[index] - rest[index]).abs() < 1e-4));
    assert!((mix.iter().fold(0.0, |peak, sample| sample.abs().max(peak)) - 0.9).abs() < 0.01);
    assert_eq!(lab.read("set/references/a.lab"), lab.read("in/references/a.lab"));
    assert_eq!(lab.read("set/splits.csv"), "track,split\na,test\n");
    assert_eq!(lab.files("set/midi"), [lab.path("set/midi/a.mid")]);
}

#[test]
fn a_rerun_plays_only_what_is_new_or_would_sound_different() {
    let lab = lab();
    let render = |options: &str| lab.sectio(&format!("dataset render in set --soundfont click.sf2{options}"));
    assert_eq!(render(" --limit 1").exits(0).stdout, "1 tracks in set\n");
    assert_eq!(render("").exits(0).stdout, "2 tracks in set\n  1 of them rendered before\n");
    lab.write("click.sf2", soundfont(500));
    lab.write("in/midi/c.mid", "nonsense");
    assert_eq!(render("").exits(1).stdout, "2 tracks in set\n  1 failed\n");
    lab.write("set/audio/a.wav", "a recording");
    render(" --split test").exits(1).says("kept as it is");
    assert_eq!(lab.read("set/audio/a.wav"), "a recording");
    lab.sectio("dataset render in set --soundfont in/splits.csv").exits(1).says("not an uncompressed SoundFont");
    lab.sectio("dataset render in in --soundfont click.sf2").exits(2);
}
