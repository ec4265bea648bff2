//! MIDI files as people have them, built byte by byte.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sectio_core::{Choice, ErrorKind, Features, Registry, Score};
use sectio_features::midi::{parse, read};

/// Events at their ticks.
type Track = Vec<(u32, Vec<u8>)>;

fn note(channel: u8, pitch: u8, start: u32, end: u32) -> Track {
    vec![(start, vec![0x90 | channel, pitch, 127]), (end, vec![0x80 | channel, pitch, 0])]
}

fn meter(tick: u32, count: u8, power: u8) -> Track {
    vec![(tick, vec![0xFF, 0x58, 4, count, power, 24, 8])]
}

fn tempo(tick: u32, microseconds: u32) -> Track {
    vec![(tick, [&[0xFF, 0x51, 3], &microseconds.to_be_bytes()[1..]].concat())]
}

fn file(division: u16, tracks: &[Track]) -> Vec<u8> {
    let format = u8::from(tracks.len() > 1);
    let mut bytes = [&b"MThd\0\0\0\x06\0"[..], &[format, 0, tracks.len() as u8], &division.to_be_bytes()].concat();
    for mut track in tracks.iter().cloned() {
        track.sort_by_key(|event| event.0);
        let (mut body, mut now) = (Vec::new(), 0);
        for (tick, event) in track {
            let delta = tick - std::mem::replace(&mut now, tick);
            body.extend(
                [21, 14, 7].into_iter().filter(|bits| delta >> bits > 0).map(|bits| (delta >> bits) as u8 | 0x80),
            );
            body.push(delta as u8 & 0x7F);
            body.extend(event);
        }
        body.extend([0, 0xFF, 0x2F, 0]);
        bytes.extend([b"MTrk", &(body.len() as u32).to_be_bytes(), &body[..]].concat());
    }
    bytes
}

/// One track at four ticks to the quarter note, with its repairs as text.
fn score(parts: &[Track]) -> (Score, String) {
    let read = parse(&file(4, &[parts.concat()])).unwrap();
    (read.value, read.repairs.iter().map(|repair| format!("{repair}\n")).collect())
}

fn spans(score: &Score) -> Vec<(f64, f64)> {
    score.notes.iter().map(|note| (note.start, note.end)).collect()
}

fn feature(id: &str, score: &Score) -> Features {
    let mut registry = Registry::empty();
    sectio_features::register(&mut registry);
    registry.features.configure(&Choice::new(id)).unwrap().plugin.of_score(score).unwrap()
}

#[test]
fn the_arrangement_of_tracks_and_the_wrapper_do_not_matter() {
    let conductor = [meter(0, 3, 2), tempo(12, 1_000_000)].concat();
    let notes = [note(0, 60, 0, 12), note(1, 64, 12, 36)].concat();
    let plain = file(4, &[conductor.clone(), notes.clone()]);
    let expected = parse(&plain).unwrap();
    assert_eq!((expected.value.duration, &expected.repairs[..]), (7.5, &[][..]));
    assert_eq!(expected.value.rhythm.as_ref().unwrap().bars, [0.0, 1.5, 4.5]);

    let size = |extra: usize| ((plain.len() + extra) as u32).to_le_bytes();
    let riff = [&b"RIFF"[..], &size(12), b"RMIDdata", &size(0), &plain].concat();
    let words = vec![(0, b"\xFF\x06\x06chorus".to_vec()), (12, b"\xFF\x05\x02la".to_vec())];
    let karaoke = file(4, &[words, notes.clone(), conductor.clone()]);
    for bytes in [riff, karaoke, file(4, &[[conductor, notes].concat()])] {
        assert_eq!(parse(&bytes).unwrap(), expected);
    }
}

#[test]
fn meters_give_beats_and_bars() {
    for (count, power, beat, bar) in [(6, 3, 0.75, 1.5), (12, 3, 0.75, 3.0), (5, 2, 0.5, 2.5), (7, 3, 0.25, 1.75)] {
        let rhythm = score(&[meter(0, count, power), note(0, 60, 0, 64)]).0.rhythm.unwrap();
        assert_eq!((rhythm.beats[1], rhythm.bars[1]), (beat, bar), "{count} beats");
    }
}

#[test]
fn a_meter_event_starts_a_bar() {
    let pickup_then_change_in_mid_bar = [meter(0, 1, 2), meter(4, 4, 2), meter(28, 3, 2), note(0, 60, 0, 52)];
    assert_eq!(score(&pickup_then_change_in_mid_bar).0.rhythm.unwrap().bars, [0.0, 0.5, 2.5, 3.5, 5.0]);
}

#[test]
fn ticks_may_be_many() {
    let enormous_delta = vec![(0x0FFF_FFFF, vec![0xB0, 7, 0])];
    let fine = parse(&file(32_767, &[[note(0, 60, 0, 8 * 32_767), enormous_delta].concat()])).unwrap().value;
    assert_eq!((fine.duration, fine.rhythm.as_ref().unwrap().bars.len()), (4.0, 2));
    assert_eq!(feature("pianoroll", &fine).values().dim(), (32, 128));
    assert_eq!(parse(&file(4, &[note(0, 60, 0, 0x0FFF_FFFF)])).unwrap_err().kind(), ErrorKind::OverLimit);
}

#[test]
fn some_files_have_no_bar_grid() {
    let smpte = parse(&file(0xE728, &[[tempo(0, 100_000), note(0, 60, 0, 3000)].concat()])).unwrap().value;
    assert_eq!((smpte.duration, smpte.rhythm), (3.0, None));
    assert_eq!(score(&[meter(0, 1, 2), note(0, 60, 0, 64)]).0.rhythm, None);

    let played = |step: u32| (0..400).flat_map(|n| note(0, 60, n * step + n * n % 23, n * step + 100)).collect();
    assert_eq!(parse(&file(480, &[played(293)])).unwrap().value.rhythm, None);
    assert!(parse(&file(480, &[played(240)])).unwrap().value.rhythm.is_some());

    let polka = |delay: u32| (0..99).flat_map(|n| note(0, 60, n * 240 + delay, n * 240 + 200)).collect();
    assert_eq!(parse(&file(480, &[meter(0, 2, 2), polka(40)])).unwrap().value.rhythm, None);
    assert!(parse(&file(480, &[meter(0, 2, 2), polka(0)])).unwrap().value.rhythm.is_some());
}

#[test]
fn impossible_values_are_passed_over_and_listed() {
    let odd = vec![(0, vec![0xFF, 0x59, 2, 19, 255]), (0, vec![0xB0, 7, 200])];
    let (score, repairs) = score(&[odd, meter(0, 0, 2), meter(0, 4, 99), tempo(0, 0), note(0, 60, 0, 32)]);
    assert_eq!((score.notes[0].loudness, score.rhythm.unwrap().bars), (1.0, vec![0.0, 2.0]));
    for listed in ["over 127", "key signature", "track 1, 0.0 s and 1 more: an impossible meter", "tempo"] {
        assert!(repairs.contains(listed), "{repairs}");
    }
}

#[test]
fn a_note_without_a_note_off_ends_at_the_next_stroke_or_with_the_track() {
    let strike = |tick, pitch| vec![(tick, vec![0x90, pitch, 90])];
    let (score, repairs) = score(&[strike(0, 60), note(0, 60, 4, 8), strike(8, 62), note(0, 64, 12, 16)]);
    assert_eq!(spans(&score), [(0.0, 1.0), (1.0, 2.0), (2.0, 4.0), (3.0, 4.0)]);
    assert!(repairs.contains("and 1 more: a note without a note-off"), "{repairs}");
}

#[test]
fn running_status_outlives_a_meta_event_and_a_late_note_off_spares_the_new_note() {
    let events = [(0, &[0x90, 60, 90][..]), (4, &[0xFF, 1, 0]), (4, &[60, 90]), (4, &[60, 0]), (8, &[60, 0])];
    let (score, repairs) = score(&[events.map(|(tick, bytes)| (tick, bytes.to_vec())).to_vec()]);
    assert_eq!((spans(&score), &*repairs), (vec![(0.0, 1.0), (1.0, 2.0)], ""));
}

#[test]
fn a_cut_off_track_is_read_as_far_as_it_goes() {
    let bytes = file(4, &[[note(0, 60, 0, 4), note(0, 62, 4, 8)].concat()]);
    let read = parse(&bytes[..bytes.len() - 9]).unwrap();
    assert_eq!(spans(&read.value), [(0.0, 1.0)]);
    assert!(read.repairs[0].action.contains("cut off"));
}

#[test]
fn no_notes_is_an_error_but_only_drums_is_not() {
    assert!(parse(&file(4, &[meter(0, 4, 2)])).unwrap_err().to_string().contains("no notes"));
    let drums = score(&[note(9, 36, 0, 0), note(9, 38, 4, 16)]).0;
    let roll = feature("pianoroll", &drums);
    assert_eq!(roll.values().column(38).iter().filter(|&&value| value > 0.0).count(), 1);
    assert_eq!(roll.values()[[0, 36]], 100.0 / 127.0);
    assert_eq!(feature("pcp", &drums).values().sum(), 0.0);
}

#[test]
fn a_step_holds_loudness_times_share() {
    let levels = vec![(0, vec![0xB0, 7, 127]), (4, vec![0xB0, 11, 64])];
    let score = parse(&file(16, &[[levels, note(0, 69, 1, 4), note(0, 48, 4, 10)].concat()])).unwrap().value;
    let roll = feature("pianoroll", &score);
    assert_eq!(roll.times(), [0.0, 0.125, 0.25]);
    assert_eq!(roll.values().column(69).to_vec(), [0.75, 0.0, 0.0]);
    assert_eq!(roll.values().column(48).to_vec(), [0.0, 64.0 / 127.0, 32.0 / 127.0]);
    let classes = feature("pcp", &score);
    assert!(classes.values()[[0, 9]] > 0.0 && classes.values()[[1, 0]] > 0.0 && classes.values()[[0, 0]] == 0.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_gives_an_error_or_a_usable_score(damage in prop::collection::vec((14usize..200, any::<u8>()), 1..6)) {
        let notes = (0..12).flat_map(|n| note(n as u8, 60, n * 48, n * 48 + 96)).collect();
        let mut bytes = file(96, &[[meter(0, 6, 3), tempo(96, 400_000)].concat(), notes]);
        for (at, byte) in damage {
            let at = at % bytes.len();
            bytes[at] = byte;
        }
        if let Ok(read) = parse(&bytes) {
            prop_assert_eq!(feature("pcp", &read.value).end(), read.value.duration);
            prop_assert!(read.value.rhythm.is_none_or(|rhythm| rhythm.beats.is_sorted_by(|a, b| a < b)));
        }
    }
}

fn midi_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { midi_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "mid")).collect()
}

#[test]
#[ignore = "needs the shared data"]
fn real_files_load_and_keep_their_bars() {
    let data = Path::new(&std::env::var_os("SECTIO_SHARED").unwrap()).join("data");
    let mut misjudged = Vec::new();
    for (folder, allowed) in
        [("pop909", 0.0..=0.0), ("slms", 0.0..=0.003), ("midi-with-markers", 0.0..=0.03), ("native/pop909", 0.5..=1.0)]
    {
        let files = midi_files(&data.join(folder));
        let without_grid = files.iter().filter(|file| read(file).unwrap().value.rhythm.is_none()).count();
        println!("{folder}: {without_grid} of {} have no bar grid", files.len());
        misjudged.extend((!allowed.contains(&(without_grid as f64 / files.len() as f64))).then_some(folder));
    }
    assert!(misjudged.is_empty(), "{misjudged:?}");
}
