//! The views of MIDI notes. They are the same in any transposition.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array1, Array2, Axis, aview1, s};
use sectio_core::{Note, Score};

use super::{CLASSES, Views, side_by_side};

/// The parts that are most like a tune are described one by one.
const LEADS: usize = 2;
const OF_LEAD: usize = 7;
const OF_ALL: usize = 11;
const DRUM_KINDS: usize = 6;
pub(super) const DETAILS: usize = LEADS * OF_LEAD + OF_ALL + 2 * DRUM_KINDS;
/// Any further channels share the last part.
const MOST_PARTS: usize = 12;
/// A part enters or leaves beside a rest of so many steps.
const LONG_REST: usize = 8;
/// A note that is held for longer, in steps, has faded.
const LONGEST_NOTE: f32 = 128.0;

/// A note whose times are in steps.
#[derive(Clone, Copy)]
struct Stroke {
    start: f32,
    end: f32,
    /// The step of its onset, and whether that is in the second half.
    onset: (usize, usize),
    pitch: u8,
    loudness: f32,
}

/// What one channel plays.
struct Part {
    strokes: Vec<Stroke>,
    /// How much of each step it fills.
    sounding: Array1<f32>,
    /// Whether it strikes in each half of each step.
    onsets: Array2<f32>,
    mean_pitch: f32,
}

pub(super) fn views(score: &Score, edges: &[f64]) -> Views {
    let steps = edges.len() - 1;
    let (parts, drums) = parts(score, edges);
    let pitched = || parts.iter().flat_map(|part| &part.strokes);
    let (mut treble, mut bass) = (Array2::<f32>::zeros((steps, CLASSES)), Array2::zeros((steps, CLASSES)));
    let mut ranges = vec![(u8::MAX, 0); steps];
    for stroke in pitched() {
        for (step, share) in stroke.shares(steps) {
            treble[[step, usize::from(stroke.pitch) % CLASSES]] += share;
            if share > 0.3 {
                ranges[step] = (ranges[step].0.min(stroke.pitch), ranges[step].1.max(stroke.pitch));
            }
        }
    }
    for (step, &(lowest, _)) in ranges.iter().enumerate().filter(|(_, (lowest, highest))| lowest <= highest) {
        bass[[step, usize::from(lowest) % CLASSES]] = 1.0;
    }
    treble.mapv_inplace(f32::sqrt);

    let (mut melody, mut details) = (Array2::zeros((steps, CLASSES + 2)), Array2::zeros((steps, DETAILS)));
    for (rank, lead) in parts.iter().take(LEADS).enumerate() {
        melody.scaled_add(0.5f32.powi(rank as i32), &lead.tune());
        details.slice_mut(s![.., rank * OF_LEAD..(rank + 1) * OF_LEAD]).assign(&lead.details());
    }
    let drums = drum_hits(&drums, steps);
    details
        .slice_mut(s![.., LEADS * OF_LEAD..])
        .assign(&side_by_side(&[ensemble(&parts, &ranges).view(), drums.view()]));
    let playing = parts.iter().flat_map(|part| [part.sounding.view().insert_axis(Axis(1)), part.onsets.view()]);
    let heard =
        (0..drums.ncols()).filter(|&kind| drums.column(kind).sum() > 0.0).map(|kind| drums.slice(s![.., kind..=kind]));
    let texture =
        side_by_side(&std::iter::once(drums.slice(s![.., ..0])).chain(playing).chain(heard).collect::<Vec<_>>());
    Views {
        harmony: side_by_side(&[treble.view(), bass.view()]),
        chroma: Some([treble, bass]),
        melody,
        texture,
        details,
    }
}

/// The audible pitched parts, the most tuneful first, and the drums' strokes.
fn parts(score: &Score, edges: &[f64]) -> (Vec<Part>, Vec<Stroke>) {
    let (steps, quarters): (_, Vec<f64>) =
        (edges.len() - 1, edges.iter().map(|&edge| score.tempo.quarters(edge)).collect());
    let position = |time: f64| {
        let step = quarters.partition_point(|&edge| edge <= time).clamp(1, steps) - 1;
        (step as f64 + (time - quarters[step]) / (quarters[step + 1] - quarters[step]).max(1e-9)) as f32
    };
    let (mut channels, mut drums) = (BTreeMap::<u16, Vec<Stroke>>::new(), Vec::new());
    for &Note { start, end, pitch, loudness, channel, is_drum, .. } in
        score.notes.iter().filter(|note| note.loudness > 0.0)
    {
        let start = position(start);
        let half = ((2.0 * start).round() as usize).min(2 * steps - 1);
        let stroke = Stroke {
            start,
            end: position(end).min(start + LONGEST_NOTE),
            onset: (half / 2, half % 2),
            pitch,
            loudness,
        };
        if is_drum { &mut drums } else { channels.entry(channel).or_default() }.push(stroke);
    }
    let mut channels: Vec<Vec<Stroke>> = channels.into_values().collect();
    channels.sort_by_key(|strokes| std::cmp::Reverse(strokes.len()));
    if channels.len() > MOST_PARTS {
        let rest = channels.split_off(MOST_PARTS - 1).concat();
        channels.push(rest);
    }
    let mut parts: Vec<Part> = channels.into_iter().map(|strokes| Part::new(strokes, steps)).collect();
    let middle = mean_pitch(parts.iter().flat_map(|part| &part.strokes));
    parts.sort_by_cached_key(|part| std::cmp::Reverse(part.tunefulness(middle).to_bits()));
    (parts, drums)
}

fn mean_pitch<'a>(strokes: impl Iterator<Item = &'a Stroke>) -> f32 {
    let (sum, count) = strokes.fold((0, 0), |(sum, count), stroke| (sum + u64::from(stroke.pitch), count + 1));
    sum as f32 / count.max(1) as f32
}

impl Stroke {
    fn span(&self, steps: usize) -> Range<usize> {
        self.start as usize..steps.min(self.end.ceil() as usize)
    }

    /// The steps in which it sounds, and for how much of each.
    fn shares(&self, steps: usize) -> impl Iterator<Item = (usize, f32)> {
        self.span(steps).map(|step| (step, self.end.min(step as f32 + 1.0) - self.start.max(step as f32)))
    }
}

impl Part {
    fn new(strokes: Vec<Stroke>, steps: usize) -> Self {
        let (mut sounding, mut onsets) = (Array1::<f32>::zeros(steps), Array2::zeros((steps, 2)));
        for stroke in &strokes {
            onsets[stroke.onset] = 1.0;
            stroke.shares(steps).for_each(|(step, share)| sounding[step] = (sounding[step] + share).min(1.0));
        }
        Self { mean_pitch: mean_pitch(strokes.iter()), strokes, sounding, onsets }
    }

    /// A tune has one note at a time, lies above the middle, is loud, moves by step and is there for much of the piece.
    fn tunefulness(&self, middle: f32) -> f32 {
        let count = self.strokes.len() as f32;
        let singleness = self.onsets.sum() / count;
        let height = (-((self.mean_pitch - middle - 9.0) / 14.0).powi(2)).exp();
        let loudness = self.strokes.iter().map(|stroke| stroke.loudness).sum::<f32>() / count;
        let by_step =
            self.strokes.windows(2).filter(|pair| (1..=4).contains(&pair[0].pitch.abs_diff(pair[1].pitch))).count();
        singleness
            * height
            * loudness.sqrt()
            * (0.2 + by_step as f32 / count)
            * self.onsets.mean().unwrap_or(0.0).min(0.25).sqrt()
    }

    /// The highest note in each step.
    fn skyline(&self) -> Vec<Option<&Stroke>> {
        let mut highest: Vec<Option<&Stroke>> = vec![None; self.sounding.len()];
        for stroke in &self.strokes {
            let held = stroke.shares(highest.len()).filter(|&(_, share)| share > 0.5).map(|(step, _)| step);
            for step in held.chain([stroke.onset.0]) {
                highest[step] = highest[step].filter(|other| other.pitch > stroke.pitch).or(Some(stroke));
            }
        }
        highest
    }

    /// The pitch class of its highest note, and its rhythm.
    fn tune(&self) -> Array2<f32> {
        let mut classes = Array2::zeros((self.sounding.len(), CLASSES));
        for (mut row, stroke) in classes.outer_iter_mut().zip(self.skyline()) {
            stroke.inspect(|stroke| row[usize::from(stroke.pitch) % CLASSES] = 1.0);
        }
        side_by_side(&[classes.view(), (&self.onsets * 0.5).view()])
    }

    /// For each step, how many steps lie between it and the last onset before it, and the next after it.
    fn rests(&self) -> [Vec<usize>; 2] {
        let strikes = || self.onsets.outer_iter().map(|halves| halves.sum() > 0.0);
        let count =
            |rest: &mut usize, strikes: bool| Some(std::mem::replace(rest, if strikes { 0 } else { *rest + 1 }));
        let mut until: Vec<usize> = strikes().rev().scan(LONG_REST, count).collect();
        until.reverse();
        [strikes().scan(LONG_REST, count).collect(), until]
    }

    fn details(&self) -> Array2<f32> {
        let ([since, until], skyline) = (self.rests(), self.skyline());
        let steps = |count: f32| count.min(64.0).ln_1p() / 2.0;
        let row = |step: usize| {
            let height = skyline[step].map_or(0.0, |stroke| (f32::from(stroke.pitch) - self.mean_pitch) / 8.0);
            let length = skyline[step].map_or(0.0, |stroke| steps(stroke.end - stroke.start));
            let (first, second) = (self.onsets[[step, 0]], self.onsets[[step, 1]]);
            [self.sounding[step], first, second, height, length, steps(since[step] as f32), steps(until[step] as f32)]
        };
        (0..skyline.len()).map(row).collect::<Vec<[f32; OF_LEAD]>>().into()
    }
}

/// What the pitched parts do together. `ranges` are the lowest and highest pitch of each step.
fn ensemble(parts: &[Part], ranges: &[(u8, u8)]) -> Array2<f32> {
    let (steps, strokes) = (ranges.len(), || parts.iter().flat_map(|part| &part.strokes));
    let (middle, share) = (mean_pitch(strokes()), (parts.len().max(1) as f32).sqrt().recip());
    let usual_loudness = strokes().map(|stroke| stroke.loudness).sum::<f32>() / strokes().count().max(1) as f32;
    let (mut counts, mut accents) = (Array2::<f32>::zeros((steps, 5)), Array2::<f32>::zeros((steps, 1)));
    for stroke @ &Stroke { onset: (step, half), pitch, loudness, .. } in strokes() {
        let register = [-7.0, 7.0].partition_point(|&limit| limit < f32::from(pitch) - middle);
        counts[[step, if half == 0 { register } else { 3 }]] += 1.0;
        stroke.shares(steps).for_each(|(step, share)| counts[[step, 4]] += share);
        accents[[step, 0]] = accents[[step, 0]].max((loudness / usual_loudness).min(3.0));
    }
    let mut others = Array2::zeros((steps, 5));
    for (mut row, &(lowest, highest)) in
        others.outer_iter_mut().zip(ranges).filter(|(_, (lowest, highest))| lowest <= highest)
    {
        row.slice_mut(s![..2]).assign(&aview1(&[lowest, highest].map(|pitch| (f32::from(pitch) - middle) / 12.0)));
    }
    for part in parts {
        let [since, until] = part.rests();
        for (step, mut row) in others.outer_iter_mut().enumerate() {
            let strikes = part.onsets.row(step).sum() > 0.0;
            row[2] += share * part.sounding[step];
            row[3] += f32::from(strikes && since[step] >= LONG_REST) * share;
            row[4] += f32::from(strikes && until[step] >= LONG_REST) * share;
        }
    }
    side_by_side(&[counts.mapv(f32::ln_1p).view(), accents.view(), others.view()])
}

/// Whether each kind of drum is hit in each half of each step.
fn drum_hits(strokes: &[Stroke], steps: usize) -> Array2<f32> {
    let mut hits = Array2::zeros((steps, 2 * DRUM_KINDS));
    for &Stroke { onset: (step, half), pitch, .. } in strokes {
        // General MIDI's kicks, snares, time-keeping cymbals, crashes, toms and all else.
        let kind = match pitch {
            35 | 36 => 0,
            37..=40 => 1,
            42 | 44 | 46 | 51 | 53 | 59 => 2,
            49 | 52 | 55 | 57 => 3,
            41 | 43 | 45 | 47 | 48 | 50 => 4,
            _ => 5,
        };
        hits[[step, 2 * kind + half]] = 1.0;
    }
    hits
}
