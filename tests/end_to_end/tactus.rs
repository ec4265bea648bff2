//! The shipped beat tracker on constructed music, whose beats and bars are known.

use std::f64::consts::TAU;
use std::sync::Arc;

use sectio::evaluation::metrics::hit_rate;
use sectio::features::Recording;
use sectio::{Beats, Media, Music, Note, Piece, Rhythm, Score, TempoMap};

use crate::common::Lab;

const SAMPLE_RATE: u32 = 22_050;

/// `count` beats from one second on. `seconds` gives the length of each.
fn rhythm(count: usize, meter: usize, seconds: impl Fn(usize) -> f64) -> Rhythm {
    let mut beats = vec![1.0];
    for beat in 1..count {
        beats.push(beats[beat - 1] + seconds(beat));
    }
    Rhythm { bars: beats.iter().copied().step_by(meter).collect(), beats }
}

/// A chord on each beat, and a bass note under each bar. Its times are in seconds.
fn accompaniment(Rhythm { beats, bars }: &Rhythm) -> Vec<Note> {
    let note = |start: f64, seconds: f64, pitch: u8| Note {
        start,
        end: start + seconds,
        pitch,
        loudness: 0.5,
        program: 0,
        channel: 0,
        is_drum: false,
    };
    let mut notes = Vec::new();
    for &beat in beats {
        let root = [48, 53, 55, 45, 50][bars.partition_point(|&bar| bar <= beat) % 5];
        notes.extend(bars.contains(&beat).then(|| note(beat, 1.2, root - 12)));
        notes.extend([12, 16, 19].map(|interval| note(beat, 0.3, root + interval)));
    }
    notes
}

fn as_notes(rhythm: &Rhythm) -> Music {
    let notes = accompaniment(rhythm);
    let duration = notes.iter().map(|note| note.end).fold(0.0, f64::max);
    let score = Score { notes, tempo: TempoMap::new([(0.0, 1.0)]), rhythm: None, duration };
    Music::new(Media::Midi(Arc::new(score)), &sectio::registry())
}

fn as_sound(rhythm: &Rhythm) -> Music {
    let index = |seconds: f64| (seconds * f64::from(SAMPLE_RATE)) as usize;
    let mut samples = vec![0.0; index(rhythm.beats[rhythm.beats.len() - 1] + 2.0)];
    for Note { start, end, pitch, .. } in accompaniment(rhythm) {
        let hertz = 440.0 * ((f64::from(pitch) - 69.0) / 12.0).exp2();
        for (age, sample) in samples[index(start)..index(end)].iter_mut().enumerate() {
            let age = age as f64 / f64::from(SAMPLE_RATE);
            let sawtooth = (hertz * age).fract() - 0.5;
            *sample += (0.2 * sawtooth * (1.0 - age / (end - start)).powi(2)) as f32;
        }
    }
    of_samples(samples)
}

fn of_samples(samples: Vec<f32>) -> Music {
    Music::new(Media::Audio(Recording::from_samples(samples, SAMPLE_RATE).unwrap()), &sectio::registry())
}

/// The F-measures of the beats and of the bars, within 70 ms.
fn scores(music: &Music, truth: &Rhythm) -> [f64; 2] {
    [(&truth.beats, music.beats()), (&truth.bars, music.bars())]
        .map(|(truth, found)| hit_rate(truth, &found.unwrap(), 0.07).f_measure())
}

#[track_caller]
fn assert_tracked(truth: &Rhythm, tracker: &str) {
    for music in [as_notes(truth), as_sound(truth)] {
        let scores = scores(&tracked_by(&music, tracker), truth);
        assert!(scores.iter().all(|&score| score > 0.9), "{}: {scores:?}", music.media());
    }
}

fn tracked_by(music: &Music, tracker: &str) -> Music {
    music.with_beats(Beats::named(tracker.as_ref(), &sectio::registry()).unwrap().value)
}

#[test]
fn bars_of_three_and_of_four_beats_are_found() {
    for meter in [3, 4] {
        assert_tracked(&rhythm(72, meter, |_| 0.55), "tactus");
    }
}

#[test]
fn a_tempo_that_jumps_or_slows_is_followed() {
    let jumping = rhythm(128, 4, |beat| if beat <= 64 { 0.45 } else { 0.68 });
    // Its first half could as well be eighth notes at 67 beats a minute.
    assert_tracked(&jumping, "tactus:slowest=75");
    assert_tracked(&rhythm(96, 4, |beat| 0.42 + 0.003 * beat as f64), "tactus");
    assert!(scores(&tracked_by(&as_sound(&jumping), "ellis"), &jumping)[0] < 0.9);
}

#[test]
fn a_piece_of_several_blocks_is_tracked_throughout() {
    let truth = rhythm(1600, 4, |_| 0.51);
    let scores = scores(&as_notes(&truth), &truth);
    assert!(scores.iter().all(|&score| score > 0.995), "{scores:?}");
}

#[test]
fn the_range_of_tempo_chooses_the_note_value() {
    let truth = rhythm(96, 4, |_| 0.5);
    let beats = tracked_by(&as_notes(&truth), "tactus:fastest=80").beats().unwrap();
    assert!(beats.len() > 40 && beats.windows(2).all(|pair| (pair[1] - pair[0] - 1.0).abs() < 0.07), "{beats:?}");
    Lab::new().sectio("segment song.wav --beats tactus:slowest=100,fastest=80").exits(2).says("`slowest`");
}

#[test]
fn bars_are_found_among_given_beats() {
    let truth = rhythm(72, 3, |_| 0.55);
    let given =
        as_sound(&truth).with_beats(Beats::Given(Rhythm { beats: truth.beats[1..].to_vec(), bars: Vec::new() }));
    assert_eq!(*given.bars().unwrap(), truth.bars[1..]);
}

#[test]
fn silence_noise_and_held_sounds_have_no_beat() {
    let sine = |hertz: f64, time: f64| (TAU * hertz * time).sin();
    let noise = |time: f64| (1e9 * time.sin()).sin();
    let sounds: [(&str, &dyn Fn(f64) -> f64); 6] = [
        ("silence", &|_| 0.0),
        ("noise", &noise),
        ("noise after silence", &|time| noise(time) * f64::from(time > 10.0)),
        ("a tone", &|time| sine(440.0, time)),
        ("a chord", &|time| sine(196.0, time) + sine(233.08, time) + sine(293.66, time)),
        ("a few long tones", &|time| sine(220.0 * (1.0 + (time / 10.0).floor() / 4.0), time)),
    ];
    for (name, wave) in sounds {
        let samples = (0..30 * SAMPLE_RATE).map(|index| 0.3 * wave(f64::from(index) / f64::from(SAMPLE_RATE)) as f32);
        assert_eq!(*of_samples(samples.collect()).beats().unwrap(), [0.0; 0], "{name}");
    }
}
