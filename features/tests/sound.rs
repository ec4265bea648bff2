//! Features, beats and bars of constructed sounds, whose right answers are known.

use std::f64::consts::TAU;

use ndarray::{ArrayView1, Axis};
use sectio_core::{Choice, Features, Note, Registry, Result, Score, TempoMap};
use sectio_features::{Recording, estimate_bars, estimate_beats, estimate_rhythm, is_steady_sound, register};

const RATE: u32 = 22_050;

fn sound(seconds: f64, mut wave: impl FnMut(f64) -> f64) -> Recording {
    let samples = (0..(seconds * f64::from(RATE)) as u32).map(|index| wave(f64::from(index) / f64::from(RATE)) as f32);
    Recording::from_samples(samples.collect(), RATE).unwrap()
}

fn sine(key: u8, time: f64) -> f64 {
    (TAU * 440.0 * ((f64::from(key) - 69.0) / 12.0).exp2() * time).sin()
}

fn noise() -> impl FnMut() -> f64 {
    let mut state = 1u64;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 32) as i32 as f64 / f64::from(i32::MAX)
    }
}

fn feature(choice: &Choice, recording: &Recording) -> Result<Features> {
    let mut registry = Registry::empty();
    register(&mut registry);
    registry.features.configure(choice)?.plugin.of_audio(recording)
}

fn largest(values: ArrayView1<f32>) -> usize {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap()
}

/// The root of the chord at a beat, in music whose first beat is an upbeat.
fn root_at(beat: usize, meter: usize) -> u8 {
    [48, 53, 55, 45, 50][beat.div_ceil(meter) % 5]
}

/// Half a minute of chords, struck every 0.55 s.
fn chords(meter: usize) -> Recording {
    let mut noise = noise();
    sound(30.0, |time| {
        let (root, since_beat) = (root_at((time / 0.55) as usize, meter), time % 0.55);
        let chord: f64 = [0, 16, 19].into_iter().map(|step| sine(root + step, time)).sum();
        0.2 * chord * (-3.0 * since_beat).exp() + 0.3 * noise() * (-80.0 * since_beat).exp()
    })
}

/// Checks that nearly every one of `first`, `first + step`, … up to half a minute is found, and nothing else.
fn assert_ticks(found: &[f64], first: f64, step: f64) {
    assert!(found.len() as f64 >= 30.0 / step - 3.0, "{found:?}");
    let error = |time: &f64| ((time - first) / step - ((time - first) / step).round()).abs() * step;
    assert!(found.iter().all(|time| error(time) < 0.05), "{found:?}");
}

#[test]
fn every_key_lands_in_its_pitch_class_and_its_bin() {
    let paper = Choice::new("pcp").with("sample_rate", 11_025).with("fmin", 27.5);
    for key in (24..104).step_by(5) {
        let tone = sound(2.0, |time| sine(key, time));
        let strongest = |choice: &Choice| largest(feature(choice, &tone).unwrap().values().sum_axis(Axis(0)).view());
        assert_eq!(strongest(&Choice::new("pcp")), usize::from(key % 12));
        assert_eq!(strongest(&paper), usize::from(key % 12));
        assert_eq!(strongest(&Choice::new("cqt")), usize::from(key - 24));
    }
}

#[test]
fn frames_are_centred_on_their_times() {
    let click = sound(40.0, |time| f64::from((time - 30.0).abs() < 1e-5));
    for id in ["mel", "log_mel", "cqt"] {
        let frames = feature(&Choice::new(id).with("hop", 441), &click).unwrap();
        assert_eq!((frames.times().len(), frames.end()), (2001, 40.0));
        for column in frames.values().columns().into_iter().skip(36) {
            assert!((frames.times()[largest(column)] - 30.0).abs() < 1e-9, "{id}");
        }
    }
}

#[test]
fn a_constant_q_bin_is_steady_for_a_steady_tone() {
    let frames = feature(&Choice::new("cqt"), &sound(60.0, |time| sine(33, time))).unwrap();
    // Half the amplitude, times the root of the filter's length.
    let expected = 20.0 * (0.5 * (17.33 * 22_050.0 / 55.0f32).sqrt()).log10();
    assert!(frames.values().column(9).iter().skip(20).take(2540).all(|level| (level - expected).abs() < 0.02));
}

#[test]
fn settings_that_do_not_fit_together_are_refused() {
    for (choice, expected) in [
        (Choice::new("log_mel").with("fmax", 16_000), "half of `sample_rate`"),
        (Choice::new("mel").with("fmin", 12_000), "below `fmax`"),
        (Choice::new("mfcc").with("bands", 10), "at most `bands`"),
        (Choice::new("mfcc").with("hop", 0), "must be 16 to"),
        (Choice::new("cqt").with("bins", 120), "allows only 11025 Hz"),
        (Choice::new("tonnetz").with("bins_per_octave", 20), "multiple of 12"),
    ] {
        let message = feature(&choice, &sound(0.1, |_| 0.0)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn results_are_the_same_on_any_number_of_threads() {
    let on_threads = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let music = chords(4);
            let choices = [Choice::new("pcp"), Choice::new("mfcc").with("sample_rate", 16_000)];
            (choices.map(|choice| feature(&choice, &music).unwrap()), estimate_beats(&music).unwrap())
        })
    };
    assert!(on_threads(1) == on_threads(3));
}

#[test]
fn beats_and_bars_of_chords_are_found() {
    for meter in [3, 4] {
        let music = chords(meter);
        let beats = estimate_beats(&music).unwrap();
        assert_ticks(&beats, 0.0, 0.55);
        assert_ticks(&estimate_bars(&music, &beats).unwrap(), 0.55, 0.55 * meter as f64);
    }
}

#[test]
fn a_melody_in_pure_tones_has_beats() {
    let melody = sound(30.0, |time| sine(root_at((time / 0.5) as usize, 1) + 12, time) * swell(time % 0.5));
    assert_ticks(&estimate_beats(&melody).unwrap(), 0.0, 0.5);

    fn swell(time: f64) -> f64 {
        (1.0 - (-time / 0.015).exp()).powi(2) * (-12.0 * time).exp()
    }
}

#[test]
fn a_sound_is_steady_unless_its_pitch_timbre_or_level_changes() {
    let mut noise = noise();
    let later = |time: f64| f64::from(time > 15.5);
    for (name, recording, is_steady) in [
        ("silence", sound(30.0, |_| 0.0), true),
        ("noise", sound(30.0, |_| noise()), true),
        ("a chord that fades in", sound(30.0, |time| (time / 5.0).min(1.0) * (sine(48, time) + sine(52, time))), true),
        ("a semitone's step", sound(30.0, |time| sine(33 + later(time) as u8, time)), false),
        ("a step in level", sound(30.0, |time| (1.0 + later(time)) * sine(69, time)), false),
        ("noise that joins a tone", sound(30.0, |time| sine(69, time) + 0.1 * later(time) * noise()), false),
    ] {
        assert_eq!(is_steady_sound(&recording).unwrap(), is_steady, "{name}");
    }
}

#[test]
fn silence_noise_and_held_sounds_have_no_beat() {
    let mut noise = noise();
    for (name, recording) in [
        ("one sample", Recording::from_samples(vec![0.5], RATE).unwrap()),
        ("silence", sound(20.0, |_| 0.0)),
        ("noise", sound(20.0, |_| noise())),
        ("noise after silence", sound(20.0, |time| if time < 10.0 { 0.0 } else { noise() })),
        ("a tone", sound(20.0, |time| sine(33, time))),
        ("a chord", sound(20.0, |time| sine(48, time) + sine(52, time) + sine(55, time))),
        ("a square wave", sound(20.0, |time| sine(60, time).signum())),
        ("a few long tones", sound(60.0, |time| sine(root_at((time / 10.0) as usize, 1), time))),
    ] {
        assert_eq!(estimate_beats(&recording).unwrap(), [0.0; 0], "{name}");
    }
}

#[test]
fn notes_off_the_written_grid_get_beats_and_bars() {
    for meter in [3, 4] {
        let chord = |beat: usize| {
            let start = 1.1 * beat as f64;
            let pitches = [0, 16, 19].map(|step| root_at(beat, meter) + step);
            pitches.map(|pitch| Note {
                start,
                end: start + 1.0,
                pitch,
                loudness: 0.5,
                program: 0,
                channel: 0,
                is_drum: false,
            })
        };
        let notes = (0..54).flat_map(chord).collect();
        let rhythm =
            estimate_rhythm(&Score { notes, tempo: TempoMap::new([]), rhythm: None, duration: 29.65 }).unwrap();
        assert_ticks(&rhythm.beats, 0.0, 0.55);
        assert_ticks(&rhythm.bars, 0.55, 0.55 * meter as f64);
    }
}
