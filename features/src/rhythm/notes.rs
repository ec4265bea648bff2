//! The inputs of the beat and downbeat trackers, made from notes instead of sound.

use ndarray::{Array2, s};
use sectio_core::{Error, Result, Score};

use super::{FRAMES_PER_SECOND, frame_at};
use crate::audio::MAX_HOURS;

/// The MIDI key of the default constant-Q spectrogram's first bin, which is C1.
pub const LOWEST_KEY: usize = 24;
/// It has seven octaves.
const KEYS: usize = 84;

/// The summed loudness of the notes that start in each frame. Long notes weigh more, since they tend to fall on beats.
pub(crate) fn onset_envelope(score: &Score) -> Result<Vec<f32>> {
    let mut envelope = vec![0.0; frame_count(score)?];
    for note in &score.notes {
        let (start, end) = (score.tempo.seconds(note.start), score.tempo.seconds(note.end));
        let weight = note.loudness * if note.is_drum { 0.5 } else { (end - start).clamp(0.05, 2.0).sqrt() as f32 };
        // The weight is split between the two nearest frames, so that a period need not be a whole number of frames.
        let position = start.min(score.duration) * FRAMES_PER_SECOND;
        envelope[position as usize] += weight * (1.0 - position.fract() as f32);
        envelope[position as usize + 1] += weight * position.fract() as f32;
    }
    Ok(envelope)
}

/// The loudness of the pitched notes, in the frames and the semitones of the default constant-Q spectrogram.
pub fn keys_by_frame(score: &Score) -> Result<Array2<f32>> {
    let frames = frame_count(score)?;
    let frame_of = |quarters: f64| frame_at(score.tempo.seconds(quarters)).min(frames - 1);
    // A note is added at its start and subtracted at its end. A cumulative sum then fills in all notes at once.
    let mut loudness = Array2::zeros((frames + 1, KEYS));
    for note in score.notes.iter().filter(|note| !note.is_drum) {
        if let Some(key) = usize::from(note.pitch).checked_sub(LOWEST_KEY).filter(|&key| key < KEYS) {
            let start = frame_of(note.start);
            loudness[[start, key]] += note.loudness;
            loudness[[frame_of(note.end).max(start + 1), key]] -= note.loudness;
        }
    }
    loudness.accumulate_axis_inplace(ndarray::Axis(0), |before, now| *now += *before);
    Ok(loudness.slice_move(s![..frames, ..]))
}

fn frame_count(score: &Score) -> Result<usize> {
    if score.duration > MAX_HOURS * 3600.0 {
        return Err(Error::over_limit(format!("beats are estimated for at most {MAX_HOURS} hours; give them instead")));
    }
    Ok(frame_at(score.duration) + 2)
}
