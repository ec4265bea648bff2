//! Ways to alter music, for data augmentation.

use rand::Rng;
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use sectio_core::{Note, Rhythm, Score};

/// The rate of the sound that is altered.
pub(crate) const SAMPLE_RATE: u32 = 22_050;
/// The delays of the reverberation's comb filters, in samples. They have no common factors.
const COMB_DELAYS: [usize; 4] = [557, 829, 1109, 1523];
/// The probability that an altered MIDI file has a given channel muted.
const MUTING_PROBABILITY: f64 = 0.12;

/// The times of the same events when the music plays `speed` times as fast.
pub(crate) fn sped_up(times: &[f64], speed: f64) -> Vec<f64> {
    times.iter().map(|time| time / speed).collect()
}

/// The score at another speed, with a random gain for each channel. A few channels are muted.
pub(crate) fn remixed(score: &Score, speed: f64, random: &mut Random) -> Score {
    let gains: [f32; 16] =
        std::array::from_fn(|_| if random.gen_bool(MUTING_PROBABILITY) { 0.0 } else { random.gen_range(0.4..1.0) });
    let with_gain = |&note: &Note| Note { loudness: note.loudness * gains[usize::from(note.channel) % 16], ..note };
    let faster =
        |written: &Rhythm| Rhythm { beats: sped_up(&written.beats, speed), bars: sped_up(&written.bars, speed) };
    Score {
        notes: score.notes.iter().map(with_gain).collect(),
        tempo: score.tempo.sped_up(speed),
        rhythm: score.rhythm.as_ref().map(faster),
        duration: score.duration / speed,
    }
}

/// Adds reverberation from parallel feedback comb filters, and white noise 20 to 55 dB below the music.
pub(crate) fn with_reverb_and_noise(dry: &[f32], random: &mut Random) -> Vec<f32> {
    let rms = (dry.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>() / dry.len() as f64).sqrt() as f32;
    let wet_gain = random.gen_range(0.0..0.25);
    let feedback = random.gen_range(0.3..0.85);
    let mut sound = dry.to_vec();
    for delay in COMB_DELAYS {
        let mut delay_line = vec![0.0; delay];
        for (sound, dry) in sound.chunks_mut(delay).zip(dry.chunks(delay)) {
            for ((sound, dry), echo) in sound.iter_mut().zip(dry).zip(&mut delay_line) {
                *sound += wet_gain * *echo;
                // The offset keeps a decaying echo out of the subnormal numbers, which are slow.
                *echo = dry + feedback * *echo + 1e-12;
            }
        }
    }
    let noise_gain = rms * 10f32.powf(random.gen_range(-55.0..-20.0) / 20.0);
    for sample in &mut sound {
        *sample += noise_gain * random.gen_range(-1.0..1.0);
    }
    sound
}
