//! Data augmentation: copies of a piece at other tempos, in other keys and with other sound.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use sectio_core::{Features, GivenFeatures, Input, MediaKind, Piece, PieceMaker, Result, Rhythm, TrainingStage};
use serde::{Deserialize, Serialize};

use crate::augment::{SAMPLE_RATE, remixed, sped_up, with_reverb_and_noise};
use crate::formnet::features::{Noise, StepFeatures, Steps};
use crate::formnet::generation::Generation;
use crate::training::no_sections;

/// Playing sound back at one of these rates changes its speed, and shifts its pitch by about one to four semitones.
/// They stand in simple ratios to [`SAMPLE_RATE`], which makes resampling fast.
const PLAYBACK_RATES: [u32; 8] = [17_500, 18_550, 19_600, 20_825, 23_345, 24_745, 26_250, 27_790];
/// The probability that an altered recording gets [jittered] beats.
const JITTER_PROBABILITY: f64 = 0.35;
/// The number of copies that `as_chroma` adds.
const CHROMA_COPIES: usize = 2;

/// Which copies to make of a track. The default makes none.
#[derive(Default, Serialize)]
pub(super) struct Augmentation {
    pub altered_copies: usize,
    /// Whether to add copies that are only the piece's noisy chroma.
    pub as_chroma: bool,
    pub seed: u64,
}

/// The features of a piece, or of one augmented copy.
#[derive(Serialize, Deserialize)]
pub(super) struct Augmented {
    pub features: StepFeatures,
    /// How many times as fast as the original it plays.
    pub speed: f64,
}

impl TrainingStage for Augmentation {
    /// The original, the altered copies, and then the copies of its chroma.
    type Output = Vec<Augmented>;

    fn compute(&self, piece: &dyn Piece, maker: &dyn PieceMaker) -> Result<Vec<Augmented>> {
        // The duration gives each track its own random numbers, whatever the order of the tracks.
        let mut random = Random::seed_from_u64(self.seed ^ piece.duration()?.to_bits());
        let input = maker.input_of(piece)?;
        let original = StepFeatures::of(&input, Generation::CURRENT)?.ok_or_else(no_sections)?;
        let mut all = vec![Augmented { features: original, speed: 1.0 }];
        for _ in 0..self.altered_copies {
            all.extend(altered_copy(&input, maker, &mut random)?);
        }
        if self.as_chroma {
            for _ in 0..CHROMA_COPIES {
                let noise = Noise { level: random.gen_range(0.4..1.2), seed: random.r#gen() };
                all.extend(StepFeatures::of_chroma(&input, noise)?.map(|features| Augmented { features, speed: 1.0 }));
            }
        }
        Ok(all)
    }
}

/// `None` if the copy never changes. It never has the original's given beats.
fn altered_copy(original: &Input, maker: &dyn PieceMaker, random: &mut Random) -> Result<Option<Augmented>> {
    let rate = PLAYBACK_RATES[random.gen_range(0..PLAYBACK_RATES.len())];
    let speed = f64::from(rate) / f64::from(SAMPLE_RATE);
    let media = original.piece().media();
    let piece = match media {
        MediaKind::Midi => maker.piece_of_score(remixed(&*original.piece().score()?, speed, random)),
        MediaKind::Audio => {
            let samples = original.piece().audio()?.samples(SAMPLE_RATE)?;
            maker.piece_of_samples(with_reverb_and_noise(&samples, random), rate)?
        }
        MediaKind::Features => {
            let frames = original.frames()?;
            let frames =
                Features::new(frames.values().to_owned(), sped_up(frames.times(), speed), frames.end() / speed)?;
            Box::new(GivenFeatures::new(frames, Rhythm::default()))
        }
    };
    let input = maker.input_of(&*piece)?;
    let steps = if media == MediaKind::Audio && random.gen_bool(JITTER_PROBABILITY) {
        Steps::on_beats(&jittered(&piece.beats()?, random), piece.duration()?, Generation::CURRENT)?
    } else {
        Steps::of(&*piece, input.grid().kind(), Generation::CURRENT)?
    };
    let most_noise = if media == MediaKind::Midi { 0.4 } else { 0.8 };
    let noise = Noise { level: random.gen_range(0.0..most_noise), seed: random.r#gen() };
    Ok(StepFeatures::on_steps(&input, steps, Some(noise))?.map(|features| Augmented { features, speed }))
}

/// Beats that drift against the music, as a tracker's do where the players' tempo is free.
///
/// The logarithm of their spacing is a first-order autoregressive process.
fn jittered(beats: &[f64], random: &mut Random) -> Vec<f64> {
    let strength = random.gen_range(0.02..0.12);
    let mut jittered = Vec::new();
    let mut log_spacing = 0.0f64;
    // A fractional index into `beats`.
    let mut position = 0.0f64;
    loop {
        log_spacing = 0.8 * log_spacing + random.gen_range(-strength..strength);
        let Some(pair) = beats.get(position as usize..position as usize + 2) else { return jittered };
        jittered.push(pair[0] + position.fract() * (pair[1] - pair[0]));
        position += log_spacing.exp();
    }
}
