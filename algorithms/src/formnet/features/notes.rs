//! The views of MIDI notes. The features that come from them do not depend on the key.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array1, Array2, Axis, aview1, s};
use sectio_core::{Note, Score};

use super::Views;
use crate::steps::notes::{DRUM_KINDS, drum_kind};
use crate::steps::pitch::CLASSES;
use crate::steps::rows::side_by_side;

/// The number of lead parts, those most like a melody, that have features of their own.
const LEADS: usize = 2;
/// The columns of [`Part::lead_features`].
const LEAD_COLUMNS: usize = 7;
/// The columns of [`ensemble_features`].
const ENSEMBLE_COLUMNS: usize = 11;
pub(super) const DETAILS: usize = LEADS * LEAD_COLUMNS + ENSEMBLE_COLUMNS + 2 * DRUM_KINDS;
/// Any further channels share the last part.
const MOST_PARTS: usize = 12;
/// An onset after this many steps without one is a part's entry, and an onset before as many is its exit.
const LONG_REST: usize = 8;
/// A longer note is cut to this many steps, since it has faded by then.
const LONGEST_NOTE: f32 = 128.0;

/// A note whose times are in steps.
#[derive(Clone, Copy)]
struct StepNote {
    start: f32,
    end: f32,
    /// The step of its onset, and the half of that step: 0 or 1.
    onset: (usize, usize),
    pitch: u8,
    loudness: f32,
}

/// What one channel plays.
struct Part {
    notes: Vec<StepNote>,
    /// How much of each step it fills.
    sounding: Array1<f32>,
    /// Steps × 2: one where it has an onset in that half of the step.
    onsets: Array2<f32>,
    mean_pitch: f32,
}

pub(super) fn views(score: &Score, edges: &[f64]) -> Views {
    let steps = edges.len() - 1;
    let (parts, drums) = parts(score, edges);
    let pitched = || parts.iter().flat_map(|part| &part.notes);
    let mut treble = Array2::<f32>::zeros((steps, CLASSES));
    let mut bass = Array2::zeros((steps, CLASSES));
    // The lowest and the highest pitch in each step.
    let mut ranges = vec![(u8::MAX, 0); steps];
    for note in pitched() {
        for (step, share) in note.shares(steps) {
            treble[[step, usize::from(note.pitch) % CLASSES]] += share;
            if share > 0.3 {
                ranges[step] = (ranges[step].0.min(note.pitch), ranges[step].1.max(note.pitch));
            }
        }
    }
    for (step, &(lowest, _)) in ranges.iter().enumerate().filter(|(_, (lowest, highest))| lowest <= highest) {
        bass[[step, usize::from(lowest) % CLASSES]] = 1.0;
    }
    treble.mapv_inplace(f32::sqrt);

    let mut melody = Array2::zeros((steps, CLASSES + 2));
    let mut details = Array2::zeros((steps, DETAILS));
    for (rank, lead) in parts.iter().take(LEADS).enumerate() {
        melody.scaled_add(0.5f32.powi(rank as i32), &lead.melody());
        details.slice_mut(s![.., rank * LEAD_COLUMNS..(rank + 1) * LEAD_COLUMNS]).assign(&lead.lead_features());
    }
    let drums = drum_hits(&drums, steps);
    let ensemble = ensemble_features(&parts, &ranges);
    details.slice_mut(s![.., LEADS * LEAD_COLUMNS..]).assign(&side_by_side(&[ensemble.view(), drums.view()]));
    let texture = texture(&parts, &drums);
    Views {
        harmony: side_by_side(&[treble.view(), bass.view()]),
        voice: None,
        loudness: treble.sum_axis(Axis(1)),
        chroma: Some([treble, bass]),
        melody,
        texture,
        details,
    }
}

/// For each step, where each part sounds and has onsets, and the hits of each kind of drum that the piece uses.
fn texture(parts: &[Part], drums: &Array2<f32>) -> Array2<f32> {
    // The empty first part gives the number of rows, even where nothing is audible.
    let mut columns = vec![drums.slice(s![.., ..0])];
    for part in parts {
        columns.extend([part.sounding.view().insert_axis(Axis(1)), part.onsets.view()]);
    }
    let used = (0..drums.ncols()).filter(|&kind| drums.column(kind).sum() > 0.0);
    columns.extend(used.map(|kind| drums.slice(s![.., kind..=kind])));
    side_by_side(&columns)
}

/// Of the audible notes that start within the steps: the pitched parts, in falling order of their
/// [`Part::melody_score`], and the drum notes.
fn parts(score: &Score, edges: &[f64]) -> (Vec<Part>, Vec<StepNote>) {
    let steps = edges.len() - 1;
    let quarters: Vec<f64> = edges.iter().map(|&edge| score.tempo.quarters(edge)).collect();
    let position = |time: f64| {
        let step = quarters.partition_point(|&edge| edge <= time).clamp(1, steps) - 1;
        (step as f64 + (time - quarters[step]) / (quarters[step + 1] - quarters[step]).max(1e-9)) as f32
    };
    let mut channels = BTreeMap::<u16, Vec<StepNote>>::new();
    let mut drums = Vec::new();
    let audible =
        score.notes.iter().filter(|note| note.loudness > 0.0 && (quarters[0]..=quarters[steps]).contains(&note.start));
    for &Note { start, end, pitch, loudness, channel, is_drum, .. } in audible {
        let start = position(start);
        let half = ((2.0 * start).round() as usize).min(2 * steps - 1);
        let note = StepNote {
            start,
            end: position(end).min(start + LONGEST_NOTE),
            onset: (half / 2, half % 2),
            pitch,
            loudness,
        };
        if is_drum {
            drums.push(note);
        } else {
            channels.entry(channel).or_default().push(note);
        }
    }
    let mut channels: Vec<Vec<StepNote>> = channels.into_values().collect();
    channels.sort_by_key(|notes| std::cmp::Reverse(notes.len()));
    if channels.len() > MOST_PARTS {
        let rest = channels.split_off(MOST_PARTS - 1).concat();
        channels.push(rest);
    }
    let mut parts: Vec<Part> = channels.into_iter().map(|notes| Part::new(notes, steps)).collect();
    let middle = mean_pitch(parts.iter().flat_map(|part| &part.notes));
    parts.sort_by_cached_key(|part| std::cmp::Reverse(part.melody_score(middle).to_bits()));
    (parts, drums)
}

fn mean_pitch<'a>(notes: impl Iterator<Item = &'a StepNote>) -> f32 {
    let (sum, count) = notes.fold((0, 0), |(sum, count), note| (sum + u64::from(note.pitch), count + 1));
    sum as f32 / count.max(1) as f32
}

impl StepNote {
    fn span(&self, steps: usize) -> Range<usize> {
        self.start as usize..steps.min(self.end.ceil() as usize)
    }

    /// The steps in which it sounds, and for how much of each.
    fn shares(&self, steps: usize) -> impl Iterator<Item = (usize, f32)> {
        self.span(steps).map(|step| (step, self.end.min(step as f32 + 1.0) - self.start.max(step as f32)))
    }
}

impl Part {
    fn new(notes: Vec<StepNote>, steps: usize) -> Self {
        let mut sounding = Array1::<f32>::zeros(steps);
        let mut onsets = Array2::zeros((steps, 2));
        for note in &notes {
            onsets[note.onset] = 1.0;
            note.shares(steps).for_each(|(step, share)| sounding[step] = (sounding[step] + share).min(1.0));
        }
        Self { mean_pitch: mean_pitch(notes.iter()), notes, sounding, onsets }
    }

    /// How much the part is like a melody. `middle` is the mean pitch of all parts.
    ///
    /// A melody is monophonic, lies above the middle, is loud, moves by small intervals and plays for much of the piece.
    fn melody_score(&self, middle: f32) -> f32 {
        let count = self.notes.len() as f32;
        let monophony = self.onsets.sum() / count;
        let height = (-((self.mean_pitch - middle - 9.0) / 14.0).powi(2)).exp();
        let loudness = self.notes.iter().map(|note| note.loudness).sum::<f32>() / count;
        let is_small_interval = |pair: &&[StepNote]| (1..=4).contains(&pair[0].pitch.abs_diff(pair[1].pitch));
        let smoothness = 0.2 + self.notes.windows(2).filter(is_small_interval).count() as f32 / count;
        let presence = self.onsets.mean().unwrap_or(0.0).min(0.25);
        monophony * height * loudness.sqrt() * smoothness * presence.sqrt()
    }

    /// The highest note in each step, of those that start in it or fill over half of it.
    fn skyline(&self) -> Vec<Option<&StepNote>> {
        let mut highest: Vec<Option<&StepNote>> = vec![None; self.sounding.len()];
        for note in &self.notes {
            let held = note.shares(highest.len()).filter(|&(_, share)| share > 0.5).map(|(step, _)| step);
            for step in held.chain([note.onset.0]) {
                highest[step] = highest[step].filter(|other| other.pitch > note.pitch).or(Some(note));
            }
        }
        highest
    }

    /// For each step, the pitch class of the highest note, and the onsets in its two halves.
    fn melody(&self) -> Array2<f32> {
        let mut classes = Array2::zeros((self.sounding.len(), CLASSES));
        for (mut row, note) in classes.outer_iter_mut().zip(self.skyline()) {
            if let Some(note) = note {
                row[usize::from(note.pitch) % CLASSES] = 1.0;
            }
        }
        side_by_side(&[classes.view(), (&self.onsets * 0.5).view()])
    }

    /// For each step, the steps without an onset that directly precede it, and those that directly follow it.
    fn rests(&self) -> [Vec<usize>; 2] {
        let has_onset = || self.onsets.outer_iter().map(|halves| halves.sum() > 0.0);
        let since = rest_lengths(has_onset());
        let mut until = rest_lengths(has_onset().rev());
        until.reverse();
        [since, until]
    }

    /// For each step: how much of it is filled, the onsets in its two halves, the height and the length of the
    /// highest note, and the rests before and after.
    fn lead_features(&self) -> Array2<f32> {
        let [since, until] = self.rests();
        let compressed = |steps: f32| steps.min(64.0).ln_1p() / 2.0;
        let mut rows: Vec<[f32; LEAD_COLUMNS]> = Vec::with_capacity(since.len());
        for (step, highest) in self.skyline().into_iter().enumerate() {
            rows.push([
                self.sounding[step],
                self.onsets[[step, 0]],
                self.onsets[[step, 1]],
                highest.map_or(0.0, |note| (f32::from(note.pitch) - self.mean_pitch) / 8.0),
                highest.map_or(0.0, |note| compressed(note.end - note.start)),
                compressed(since[step] as f32),
                compressed(until[step] as f32),
            ]);
        }
        rows.into()
    }
}

/// For each step, the number of steps without an onset directly before it. A long rest precedes the piece.
fn rest_lengths(has_onset: impl Iterator<Item = bool>) -> Vec<usize> {
    let mut rest = LONG_REST;
    let lengths = has_onset.map(|has_onset| {
        let before = rest;
        rest = if has_onset { 0 } else { rest + 1 };
        before
    });
    lengths.collect()
}

/// What the pitched parts do together. `ranges` has the lowest and the highest pitch of each step.
fn ensemble_features(parts: &[Part], ranges: &[(u8, u8)]) -> Array2<f32> {
    let steps = ranges.len();
    let notes = || parts.iter().flat_map(|part| &part.notes);
    let middle = mean_pitch(notes());
    let mean_loudness = notes().map(|note| note.loudness).sum::<f32>() / notes().count().max(1) as f32;

    // The onsets in the step's first half in each of three registers, those in its second half, and the polyphony.
    let mut counts = Array2::<f32>::zeros((steps, 5));
    let mut accents = Array2::<f32>::zeros((steps, 1));
    for note @ &StepNote { onset: (step, half), pitch, loudness, .. } in notes() {
        let register = [-7.0, 7.0].partition_point(|&limit| limit < f32::from(pitch) - middle);
        counts[[step, if half == 0 { register } else { 3 }]] += 1.0;
        note.shares(steps).for_each(|(step, share)| counts[[step, 4]] += share);
        accents[[step, 0]] = accents[[step, 0]].max((loudness / mean_loudness).min(3.0));
    }

    // The lowest and the highest pitch, in octaves from the middle.
    let mut extremes = Array2::zeros((steps, 2));
    for (mut row, &(lowest, highest)) in extremes.outer_iter_mut().zip(ranges) {
        if lowest <= highest {
            row.assign(&aview1(&[lowest, highest].map(|pitch| (f32::from(pitch) - middle) / 12.0)));
        }
    }

    // The parts that sound, those that enter, and those that leave.
    let mut activity = Array2::zeros((steps, 3));
    let part_weight = (parts.len().max(1) as f32).sqrt().recip();
    for part in parts {
        let [since, until] = part.rests();
        for (step, mut row) in activity.outer_iter_mut().enumerate() {
            let has_onset = part.onsets.row(step).sum() > 0.0;
            row[0] += part_weight * part.sounding[step];
            row[1] += f32::from(has_onset && since[step] >= LONG_REST) * part_weight;
            row[2] += f32::from(has_onset && until[step] >= LONG_REST) * part_weight;
        }
    }
    side_by_side(&[counts.mapv(f32::ln_1p).view(), accents.view(), extremes.view(), activity.view()])
}

/// Whether each kind of drum is hit in each half of each step.
fn drum_hits(notes: &[StepNote], steps: usize) -> Array2<f32> {
    let mut hits = Array2::zeros((steps, 2 * DRUM_KINDS));
    for &StepNote { onset: (step, half), pitch, .. } in notes {
        hits[[step, 2 * drum_kind(pitch) + half]] = 1.0;
    }
    hits
}
