//! Other performances of the same piece, so that what is learnt does not hang on one tempo, key or room.

use rand::Rng;
use sectio_core::{Choice, Features, GivenFeatures, MediaKind, Note, Piece, Registry, Result, Rhythm, Score};
use sectio_features::Recording;

use crate::{Beats, Media, Music};

const SAMPLE_RATE: u32 = 22_050;
/// Sample rates that stand in simple ratios to [`SAMPLE_RATE`]. Each moves the pitch by about a whole number of semitones.
const PLAYBACK_RATES: [u32; 8] = [17_500, 18_550, 19_600, 20_825, 23_345, 24_745, 26_250, 27_790];
/// Delays without common factors, in samples.
const ECHOES: [usize; 4] = [557, 829, 1109, 1523];
/// How many performances of audio get beats that have gone [`astray`].
const ASTRAY_SHARE: f64 = 0.35;

/// The piece played faster or slower, and by what factor.
pub(super) fn alter(
    piece: &dyn Piece,
    feature: &Choice,
    registry: &Registry,
    random: &mut impl Rng,
) -> Result<(Box<dyn Piece>, f64)> {
    let rate = PLAYBACK_RATES[random.gen_range(0..PLAYBACK_RATES.len())];
    let speed = f64::from(rate) / f64::from(SAMPLE_RATE);
    let media = match piece.media() {
        MediaKind::Midi => Media::Midi(rearranged(&*piece.score()?, speed, random).into()),
        // Playing it back at another rate transposes it too.
        MediaKind::Audio => {
            Media::Audio(Recording::from_samples(in_a_room(&piece.audio()?.samples(SAMPLE_RATE)?, random), rate)?)
        }
        MediaKind::Features => {
            let frames = piece.frames(feature)?;
            let frames =
                Features::new(frames.values().to_owned(), sped_up(frames.times(), speed), frames.end() / speed)?;
            return Ok((Box::new(GivenFeatures::new(frames, Rhythm::default())), speed));
        }
    };
    let music = Music::new(media, registry);
    if music.media() == MediaKind::Audio && random.gen_bool(ASTRAY_SHARE) {
        let beats = astray(&music.beats()?, random);
        return Ok((Box::new(music.with_beats(Beats::Given(Rhythm { beats, bars: Vec::new() }))), speed));
    }
    Ok((Box::new(music), speed))
}

/// Beats that drift against the music, as a tracker's do where players take their time.
fn astray(beats: &[f64], random: &mut impl Rng) -> Vec<f64> {
    let (most, mut drift) = (random.gen_range(0.02..0.12), 0.0f64);
    let positions = std::iter::successors(Some(0.0f64), |position| {
        drift = 0.8 * drift + random.gen_range(-most..most);
        Some(position + drift.exp())
    });
    let time = |position: f64| {
        let pair = beats.get(position as usize..position as usize + 2)?;
        Some(pair[0] + position.fract() * (pair[1] - pair[0]))
    };
    positions.map_while(time).collect()
}

pub(super) fn sped_up(times: &[f64], speed: f64) -> Vec<f64> {
    times.iter().map(|time| time / speed).collect()
}

/// The parts in a new balance, and a few of them silent.
fn rearranged(score: &Score, speed: f64, random: &mut impl Rng) -> Score {
    let gains: [f32; 16] =
        std::array::from_fn(|_| if random.gen_bool(0.12) { 0.0 } else { random.gen_range(0.4..1.0) });
    let notes = score
        .notes
        .iter()
        .map(|&note| Note { loudness: note.loudness * gains[usize::from(note.channel) % gains.len()], ..note });
    let rhythm =
        |written: &Rhythm| Rhythm { beats: sped_up(&written.beats, speed), bars: sped_up(&written.bars, speed) };
    Score {
        notes: notes.collect(),
        tempo: score.tempo.sped_up(speed),
        rhythm: score.rhythm.as_ref().map(rhythm),
        duration: score.duration / speed,
    }
}

/// The sound with reverberation and noise.
fn in_a_room(dry: &[f32], random: &mut impl Rng) -> Vec<f32> {
    let loudness = (dry.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>() / dry.len() as f64).sqrt() as f32;
    let (mut sound, wetness, decay) = (dry.to_vec(), random.gen_range(0.0..0.25), random.gen_range(0.3..0.85));
    for delay in ECHOES {
        let mut line = vec![0.0; delay];
        for (sound, dry) in sound.chunks_mut(delay).zip(dry.chunks(delay)) {
            for ((sound, dry), echo) in sound.iter_mut().zip(dry).zip(&mut line) {
                *sound += wetness * *echo;
                // The offset keeps a dying echo out of subnormal numbers, which are slow.
                *echo = dry + decay * *echo + 1e-12;
            }
        }
    }
    let hiss = loudness * 10f32.powf(random.gen_range(-55.0..-20.0) / 20.0);
    sound.iter_mut().for_each(|sample| *sample += hiss * random.gen_range(-1.0..1.0));
    sound
}
