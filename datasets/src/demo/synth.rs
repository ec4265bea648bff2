//! A small synthesiser: harmonic tones that dull as they fade, and drums of noise.

use std::collections::HashMap;
use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::compose::{CRASH, KICK, Note, SNARE};
use super::recipes::Recipe;

pub(super) const SAMPLE_RATE: u32 = 22_050;
const RATE: f32 = SAMPLE_RATE as f32;
const RELEASE_SECONDS: f32 = 0.06;
const PEAK: f32 = 0.9;
/// One cycle of a wave has two to the power of this many samples.
const CYCLE_BITS: u32 = 11;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Instrument {
    Piano,
    Marimba,
    Organ,
    Guitar,
    Bass,
    Strings,
    Trumpet,
    Clarinet,
    Flute,
    Kit,
}

struct Timbre {
    harmonics: &'static [f32],
    attack_seconds: f32,
    /// The time in which the tone fades to 1/e. Its overtones fade twice as fast.
    decay_seconds: f32,
}

impl Instrument {
    /// The General MIDI program.
    pub(super) fn program(self) -> u8 {
        match self {
            Self::Piano | Self::Kit => 0,
            Self::Marimba => 12,
            Self::Organ => 16,
            Self::Guitar => 25,
            Self::Bass => 33,
            Self::Strings => 48,
            Self::Trumpet => 56,
            Self::Clarinet => 71,
            Self::Flute => 73,
        }
    }

    fn timbre(self) -> Option<Timbre> {
        let (harmonics, attack_seconds, decay_seconds): (&[f32], _, _) = match self {
            Self::Piano => (&[1.0, 0.6, 0.3, 0.25, 0.12, 0.08, 0.04], 0.004, 0.9),
            Self::Marimba => (&[1.2, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.1], 0.002, 0.3),
            Self::Organ => (&[0.5, 0.4, 0.3, 0.25, 0.0, 0.15, 0.0, 0.15], 0.01, 30.0),
            Self::Guitar => (&[0.8, 0.7, 0.5, 0.2, 0.3, 0.2, 0.1, 0.12, 0.08], 0.003, 0.6),
            Self::Bass => (&[1.0, 0.5, 0.2, 0.08], 0.006, 1.2),
            Self::Strings => (&[0.6, 0.33, 0.22, 0.16, 0.13, 0.1, 0.08, 0.07, 0.06, 0.05], 0.07, 10.0),
            Self::Trumpet => (&[0.35, 0.45, 0.4, 0.3, 0.22, 0.15, 0.1], 0.025, 5.0),
            Self::Clarinet => (&[0.7, 0.03, 0.45, 0.04, 0.25, 0.03, 0.1], 0.03, 8.0),
            Self::Flute => (&[0.8, 0.25, 0.08], 0.04, 8.0),
            Self::Kit => return None,
        };
        Some(Timbre { harmonics, attack_seconds, decay_seconds })
    }
}

/// The sound of a piece.
pub(super) fn play(recipe: &Recipe, notes: &[Note]) -> Vec<f32> {
    let sample_at = |seconds: f64| (seconds * f64::from(SAMPLE_RATE)).round() as usize;
    let mut mix = vec![0.0; sample_at(recipe.duration())];
    // Few notes differ in more than loudness, so each kind is made once.
    let mut sounds = HashMap::new();
    for &Note { instrument, start, length, pitch, velocity, .. } in notes {
        let sound = sounds.entry((instrument, pitch, length)).or_insert_with(|| match instrument.timbre() {
            Some(timbre) => tone(&timbre, pitch, recipe.seconds(length) as f32),
            None => drum(pitch),
        });
        let gain = (f32::from(velocity) / 127.0).powi(2);
        mix[sample_at(recipe.seconds(start))..].iter_mut().zip(&*sound).for_each(|(sum, sample)| *sum += gain * sample);
    }
    let scale = PEAK / mix.iter().fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
    mix.iter_mut().for_each(|sample| *sample *= scale);
    mix
}

fn tone(timbre: &Timbre, pitch: u8, seconds: f32) -> Vec<f32> {
    let hertz = 440.0 * ((f32::from(pitch) - 69.0) / 12.0).exp2();
    let audible = &timbre.harmonics[..timbre.harmonics.len().min((RATE / 2.0 / hertz) as usize)];
    let size = 1usize << CYCLE_BITS;
    let sine: Vec<f32> = (0..size).map(|at| (TAU * at as f32 / size as f32).sin()).collect();
    let overtones_at =
        |at: usize| (2..).zip(&audible[1..]).map(|(number, level)| level * sine[at * number % size]).sum();
    let overtones: Vec<f32> = (0..size).map(overtones_at).collect();

    let turn = (hertz / RATE * u32::MAX as f32) as u32;
    let (length, fading) = (((seconds + RELEASE_SECONDS) * RATE) as u32, fading(timbre.decay_seconds));
    let (rise, fall) = (1.0 / (timbre.attack_seconds * RATE), 1.0 / (RELEASE_SECONDS * RATE));
    let mut level = 1.0;
    let sample = |index: u32| {
        let at = (index.wrapping_mul(turn) >> (32 - CYCLE_BITS)) as usize;
        let gate = (index as f32 * rise).min((length - index) as f32 * fall).min(1.0);
        level *= fading;
        gate * level * (audible[0] * sine[at] + level * overtones[at])
    };
    (0..length).map(sample).collect()
}

/// A falling thud, and noise with its low end taken out.
fn drum(key: u8) -> Vec<f32> {
    let (thud, hertz, hiss, decay_seconds) = match key {
        KICK => (1.8, 55.0, 0.02, 0.07),
        SNARE => (0.4, 180.0, 0.45, 0.05),
        CRASH => (0.0, 0.0, 0.25, 0.35),
        _ => (0.0, 0.0, 0.2, 0.018),
    };
    let mut random = Random::seed_from_u64(key.into());
    let (mut level, mut phase, mut noise, fading) = (1.0, 0.0f32, 0.0, fading(decay_seconds));
    let sample = |_| {
        let earlier = std::mem::replace(&mut noise, random.gen_range(-1.0..1.0));
        level *= fading;
        phase += TAU * hertz * (1.0 + level * level) / RATE;
        level * (thud * phase.sin() + hiss * (noise - 0.7 * earlier))
    };
    (0..(6.0 * decay_seconds * RATE) as usize).map(sample).collect()
}

/// What is left of a level after one sample.
fn fading(decay_seconds: f32) -> f32 {
    (-1.0 / (decay_seconds * RATE)).exp()
}
