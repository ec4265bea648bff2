//! What the tracker knows of a piece: its onsets, levels and chroma over time.

use ndarray::{Array1, Array2, ArrayView2, s};
use sectio_core::{Choice, Features, MediaKind, Piece, Result, Score};
use sectio_features::{FRAMES_PER_SECOND, LOWEST_KEY, keys_by_frame};
use serde::{Deserialize, Serialize};

use super::inputs::FRAMES_PER_STEP;
use crate::steps::flux::spectral_flux;
use crate::steps::notes::{DRUM_KINDS, drum_kind};
use crate::steps::pitch::{UNIT_DECIBELS, salience, treble_and_bass};
use crate::steps::rows::unit_length;

pub(super) const ONSET_COLUMNS: usize = 16;
pub(super) const LEVEL_COLUMNS: usize = 8;

/// The edges of the groups of mel bands. The low ones are narrow, so that a bass drum is told from a bass.
const BAND_EDGES: [usize; ONSET_COLUMNS + 1] = [0, 3, 5, 8, 11, 15, 20, 26, 33, 42, 54, 68, 82, 96, 108, 118, 128];
/// The edges of the registers of notes, in semitones above the lowest C of a piano.
const REGISTER_EDGES: [usize; LEVEL_COLUMNS + 1] = [0, 12, 19, 26, 33, 40, 48, 56, 84];
/// The onset columns of notes are one for each register, these two, and then one for each kind of drum.
const LONG_NOTES: usize = LEVEL_COLUMNS;
const LONG_BASS_NOTES: usize = LONG_NOTES + 1;
const DRUMS: usize = ONSET_COLUMNS - DRUM_KINDS;
/// The lowest registers, up to the D below middle C.
const BASS_REGISTERS: usize = 3;
/// It gives the onsets of notes about the size that those of sound have in decibels.
const NOTE_ONSET_SCALE: f32 = 20.0;
/// The loudness that stands for silence, so that its level is finite.
const SILENT_LOUDNESS: f32 = 0.05;

#[derive(Serialize, Deserialize)]
pub(super) struct Activity {
    pub media: MediaKind,
    /// A row for each frame. The others change more slowly, and have a row for each step.
    pub onsets: Features,
    /// In tens of decibels.
    pub levels: Features,
    /// The chroma of the treble and of the bass, each with rows of length one.
    pub chroma: [Features; 2],
}

impl Activity {
    pub fn of(piece: &dyn Piece) -> Result<Self> {
        match piece.media() {
            MediaKind::Midi => Self::of_score(&*piece.score()?),
            _ => Self::of_sound(&*piece.frames(&Choice::new("log_mel"))?, &*piece.frames(&Choice::new("cqt"))?),
        }
    }

    pub fn frames(&self) -> usize {
        self.onsets.times().len()
    }

    fn of_sound(mel: &Features, constant_q: &Features) -> Result<Self> {
        let decibels = mel.values();
        let levels = by_step(decibels);
        let loudest = |row: &[f32]| -> [f32; LEVEL_COLUMNS] {
            std::array::from_fn(|band| {
                row[BAND_EDGES[2 * band]..BAND_EDGES[2 * band + 2]].iter().copied().fold(f32::MIN, f32::max)
            })
        };
        let levels: Vec<_> =
            levels.outer_iter().map(|row| loudest(row.to_slice().expect("it is contiguous"))).collect();
        let pitches = salience(by_step(constant_q.values()));
        let widths: Array1<f32> = BAND_EDGES.windows(2).map(|group| (group[1] - group[0]) as f32).collect();
        Self::new(
            MediaKind::Audio,
            spectral_flux(decibels, &BAND_EDGES) / widths,
            Array2::from(levels) / UNIT_DECIBELS,
            &pitches,
        )
    }

    pub fn of_score(score: &Score) -> Result<Self> {
        let frames = keys_by_frame(score)?;
        // The sums that make these frames leave rounding errors below zero.
        let keys = by_step(frames.view()).mapv(|loudness| loudness.max(0.0));
        let levels = Array2::from_shape_fn((keys.nrows(), LEVEL_COLUMNS), |(step, register)| {
            let loudness: f32 =
                (REGISTER_EDGES[register]..REGISTER_EDGES[register + 1]).map(|key| keys[[step, key]]).sum();
            (loudness + SILENT_LOUDNESS).log10()
        });
        Self::new(MediaKind::Midi, note_onsets(score, frames.nrows()), levels, &keys)
    }

    /// `pitches` has the strength of each semitone in each step.
    fn new(media: MediaKind, onsets: Array2<f32>, levels: Array2<f32>, pitches: &Array2<f32>) -> Result<Self> {
        let end = onsets.nrows() as f64 / FRAMES_PER_SECOND;
        let of_steps = |rows| Features::regular(rows, FRAMES_PER_STEP as f64 / FRAMES_PER_SECOND, end);
        let [treble, bass] = treble_and_bass(pitches).map(unit_length);
        Ok(Self {
            media,
            onsets: Features::regular(onsets, FRAMES_PER_SECOND.recip(), end)?,
            levels: of_steps(levels)?,
            chroma: [of_steps(treble)?, of_steps(bass)?],
        })
    }
}

/// The last frame of each step.
fn by_step(frames: ArrayView2<f32>) -> Array2<f32> {
    let first = (FRAMES_PER_STEP - 1).min(frames.nrows() - 1);
    frames.slice(s![first..;FRAMES_PER_STEP, ..]).as_standard_layout().into_owned()
}

/// The loudness of the notes that start in each frame. A note is shared between the two nearest frames.
fn note_onsets(score: &Score, frames: usize) -> Array2<f32> {
    let mut onsets = Array2::zeros((frames, ONSET_COLUMNS));
    for note in &score.notes {
        let (start, end) = (score.tempo.seconds(note.start), score.tempo.seconds(note.end));
        let position = start.clamp(0.0, score.duration) * FRAMES_PER_SECOND;
        let mut add = |column: usize, weight: f64| {
            for (frame, share) in
                [(position as usize, 1.0 - position.fract()), (position as usize + 1, position.fract())]
            {
                onsets[[frame, column]] += NOTE_ONSET_SCALE * note.loudness * (weight * share) as f32;
            }
        };
        if note.is_drum {
            add(DRUMS + drum_kind(note.pitch), 1.0);
            continue;
        }
        let key = usize::from(note.pitch).saturating_sub(LOWEST_KEY);
        let register = REGISTER_EDGES[1..LEVEL_COLUMNS].partition_point(|&edge| edge <= key);
        add(register, 1.0);
        add(if register < BASS_REGISTERS { LONG_BASS_NOTES } else { LONG_NOTES }, (end - start).min(2.0));
    }
    onsets
}
