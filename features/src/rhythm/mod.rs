//! Beats and bar lines, for music that does not come with them.
//!
//! Sound and notes are both reduced to an onset envelope and to pitches over time. The same code then finds the
//! tempo, the beats and the bars.

mod bars;
mod beats;
mod ellis;
mod meter;
mod notes;
mod onsets;
mod tempo;

use sectio_core::{Audio, Result, Rhythm, Score};

pub(crate) use self::ellis::Ellis;
pub use self::meter::BarDecoder;
pub(crate) use self::notes::onset_envelope;
pub use self::notes::{LOWEST_KEY, keys_by_frame};
pub(crate) use self::onsets::Onsets;
use crate::audio::STANDARD_RATE;
use crate::midi::beats_at_written_tempo;
use crate::pcp::Pcp;
use crate::spectrum::HOP;

/// The frame rate of the default spectrograms, at which beats are tracked.
pub const FRAMES_PER_SECOND: f64 = STANDARD_RATE as f64 / HOP as f64;
/// The prominence that an onset needs. Noise fluctuates by about half of this, and so do the partials of a steady tone.
const MIN_ONSET_DECIBELS: f32 = 0.7;

/// The beats of a recording, in seconds. Empty when it has none, like silence, noise or a held sound.
pub fn estimate_beats(audio: &dyn Audio) -> Result<Vec<f64>> {
    let onsets = Onsets::of(audio)?;
    // The median over the bands shows only broadband onsets. Music in pure tones has none, so the mean is tried next.
    let beats =
        [&onsets.median, &onsets.mean].into_iter().find_map(|envelope| beats::track(envelope, MIN_ONSET_DECIBELS));
    Ok(beats.unwrap_or_default())
}

/// The bar lines of a recording: those of the rising `beats` that start a bar.
pub fn estimate_bars(audio: &dyn Audio, beats: &[f64]) -> Result<Vec<f64>> {
    if beats.is_empty() {
        return Ok(Vec::new());
    }
    Ok(bars::find(beats, Pcp::default().semitones().of(audio)?.view(), &Onsets::of(audio)?.mean))
}

/// The beats and bars of notes, without their meter. Both are empty when there is no beat.
///
/// The beats have the written tempo if the notes keep it, and are tracked otherwise.
pub fn estimate_rhythm(score: &Score) -> Result<Rhythm> {
    let envelope = onset_envelope(score)?;
    let beats = beats_at_written_tempo(score).or_else(|| beats::track(&envelope, 0.0));
    let Some(beats) = beats else { return Ok(Rhythm::default()) };
    let bars = bars::find(&beats, keys_by_frame(score)?.view(), &envelope);
    Ok(Rhythm { beats, bars })
}

fn frame_at(seconds: f64) -> usize {
    (seconds * FRAMES_PER_SECOND).round() as usize
}
