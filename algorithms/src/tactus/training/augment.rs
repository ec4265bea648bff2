//! Data augmentation: copies of a piece that are less clean than a sequencer's. Their beats stay where they are.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use sectio_core::{MediaKind, Piece, PieceMaker, Result, Score, TrainingStage};
use serde::Serialize;

use crate::augment::{SAMPLE_RATE, remixed, with_reverb_and_noise};
use crate::tactus::activity::Activity;

/// The probabilities of what is done to a copy of sound.
const INTERFERENCE_PROBABILITY: f64 = 0.7;
const SATURATION_PROBABILITY: f64 = 0.5;
/// The probabilities of what is done to a copy of notes.
const WITHOUT_DRUMS_PROBABILITY: f64 = 0.4;
const WITHOUT_DYNAMICS_PROBABILITY: f64 = 0.3;

#[derive(Serialize)]
pub(super) struct Augmentation {
    pub altered_copies: usize,
    pub seed: u64,
}

impl TrainingStage for Augmentation {
    /// The original, and then the altered copies.
    type Output = Vec<Activity>;

    fn compute(&self, piece: &dyn Piece, maker: &dyn PieceMaker) -> Result<Vec<Activity>> {
        // The duration gives each track its own random numbers, whatever the order of the tracks.
        let mut random = Random::seed_from_u64(self.seed ^ piece.duration()?.to_bits());
        let mut all = vec![Activity::of(piece)?];
        for _ in 0..self.altered_copies {
            all.push(if piece.media() == MediaKind::Midi {
                Activity::of_score(&played_loosely(&*piece.score()?, &mut random))?
            } else {
                let sound = denser(&piece.audio()?.samples(SAMPLE_RATE)?, &mut random);
                Activity::of(&*maker.piece_of_samples(sound, SAMPLE_RATE)?)?
            });
        }
        Ok(all)
    }
}

/// The sound as a produced recording would have it, with its onsets partly hidden.
///
/// Its own reverse is mixed in, which swells and stops beside the beat as a voice does. Saturation stands for a limiter.
fn denser(clean: &[f32], random: &mut Random) -> Vec<f32> {
    let gain = 10f32.powf(random.gen_range(-24.0..-4.0) / 20.0) * f32::from(random.gen_bool(INTERFERENCE_PROBABILITY));
    let mixed: Vec<f32> = clean.iter().zip(clean.iter().rev()).map(|(sample, other)| sample + gain * other).collect();
    let mut sound = with_reverb_and_noise(&mixed, random);
    if random.gen_bool(SATURATION_PROBABILITY) {
        let peak = sound.iter().fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
        let drive = random.gen_range(1.0..12.0) / peak;
        sound.iter_mut().for_each(|sample| *sample /= 1.0 + (*sample * drive).abs());
    }
    sound
}

/// The notes remixed, and each up to 40 ms early or late.
fn played_loosely(score: &Score, random: &mut Random) -> Score {
    let mut played = remixed(score, 1.0, random);
    let has_drums = !random.gen_bool(WITHOUT_DRUMS_PROBABILITY);
    let has_dynamics = !random.gen_bool(WITHOUT_DYNAMICS_PROBABILITY);
    let looseness = random.gen_range(0.0..0.04);
    played.notes.retain(|note| note.loudness > 0.0 && (has_drums || !note.is_drum));
    for note in &mut played.notes {
        let start = score.tempo.seconds(note.start) + looseness * random.gen_range(-1.0..1.0);
        note.start = score.tempo.quarters(start.max(0.0)).min(note.end);
        note.loudness = if has_dynamics { note.loudness } else { 0.5 };
    }
    played
}
