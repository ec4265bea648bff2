//! The network's input features for each step of a piece.
//!
//! Notes, sound and given features are first reduced to the same three [`Views`]: harmony, melody and texture. The
//! features of repetition and contrast are computed from those, so they mean the same for every kind of input.
//!
//! A trained network fits only these columns. Any change to their meaning needs a new model version.

mod given;
mod joins;
mod notes;
mod pulse;
mod repetition;
mod sound;
mod steps;
mod voice;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256Plus;
use sectio_core::{Choice, Features, GridKind, Input, MediaKind, Result, TimeGrid, nearest};
use serde::{Deserialize, Serialize};

pub(super) use self::steps::Steps;
use super::generation::Generation;
use crate::steps::filters::{contrast_along_time, mean_along_time, median};
use crate::steps::pitch::CLASSES;
use crate::steps::rows::{is_constant, side_by_side, unit_length};

/// The number of repeats that each step is linked to, and that the network attends to.
pub(crate) const LINKS: usize = 3;
/// The first columns, which have the cues for a voice. A network that was trained before them takes the rest.
pub(super) const VOICE_COLUMNS: usize = voice::COLUMNS;
/// The number of columns that hold features.
pub(crate) const FEATURE_COLUMNS: usize =
    VOICE_COLUMNS + repetition::COLUMNS + 3 * CONTRAST_SCALES.len() + 2 * CLASSES + DETAILS + CONTEXT;
/// All columns: the features, a mask that is one on music and zero on padding, the links' targets and their weights.
pub(crate) const COLUMNS: usize = FEATURE_COLUMNS + 1 + 2 * LINKS;

/// Contrast is measured over this many steps on each side.
const CONTRAST_SCALES: [usize; 6] = [2, 4, 8, 16, 32, 64];
/// Each kind of input has its own columns of [`Views::details`]. Those of the other kinds are zero.
const DETAILS: usize = notes::DETAILS + sound::DETAILS + given::DETAILS;
/// The columns of [`context`], which are the last of the features.
pub(super) const CONTEXT: usize = 8;

/// Longer music may be several pieces.
const LONGEST_UNDIVIDED_SECONDS: f64 = 600.0;

/// The input of the network for one piece.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StepFeatures {
    media: MediaKind,
    steps: Steps,
    rows: Array2<f32>,
    /// Harmony, melody and texture, each [centred and normalised](centred_and_normalised). Segments are compared by them.
    pub views: [Array2<f32>; 3],
    /// The chroma of the upper voices, treated in the same way.
    pub treble: Array2<f32>,
}

/// Matrices with a row for each step. A view that the input does not have has no columns.
struct Views {
    /// The chroma of the treble and of the bass.
    chroma: Option<[Array2<f32>; 2]>,
    harmony: Array2<f32>,
    melody: Array2<f32>,
    texture: Array2<f32>,
    /// Only a recording has cues for a voice.
    voice: Option<Array2<f32>>,
    /// In any unit. It shows the pauses between pieces.
    loudness: Array1<f32>,
    /// The features that only this kind of input has.
    details: Array2<f32>,
}

/// Augmentation by noise on the views. It makes a sequencer's exact repeats inexact, as a player's are.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    /// Its standard deviation in each column, as a multiple of the music's.
    pub level: f32,
    pub seed: u64,
}

impl StepFeatures {
    /// `None` for music that never changes, whose features cannot be normalised.
    pub fn of(input: &Input, generation: Generation) -> Result<Option<Self>> {
        Self::on_steps(input, Steps::of(input.piece(), input.grid().kind(), generation)?, None)
    }

    /// The same for each piece in a mix, an album or a concert. A part that never changes is left out.
    pub fn of_each_piece(input: &Input, generation: Generation) -> Result<Vec<Self>> {
        if generation == Generation::First || input.piece().duration()? <= LONGEST_UNDIVIDED_SECONDS {
            return Ok(Vec::from_iter(Self::of(input, generation)?));
        }
        let steps = Steps::of(input.piece(), input.grid().kind(), generation)?;
        if is_silent(input)? {
            return Ok(Vec::new());
        }
        // Tracked beats slow down in a pause, which would blur it. So a recording is searched on frames.
        let frames = TimeGrid::frames(input.piece().duration()?);
        let edges = if input.piece().media() == MediaKind::Audio { frames.edges() } else { &steps.edges };
        let mut times: Vec<f64> = joins::find(Views::of(input, edges)?).into_iter().map(|join| edges[join]).collect();
        if input.grid().kind() == GridKind::Bar {
            let bars = input.grid().edges();
            times.iter_mut().for_each(|time| *time = bars[nearest(bars, *time)]);
        }
        let joins: Vec<usize> = times.into_iter().map(|time| nearest(&steps.edges, time)).collect();
        let mut pieces = Vec::new();
        for steps in steps.divided_at(&joins) {
            pieces.extend(Self::from_views(input.piece().media(), Views::of(input, &steps.edges)?, steps, None));
        }
        Ok(pieces)
    }

    /// As [`of`](Self::of), on other steps than the piece's own.
    pub fn on_steps(input: &Input, steps: Steps, noise: Option<Noise>) -> Result<Option<Self>> {
        if is_silent(input)? {
            return Ok(None);
        }
        Ok(Self::from_views(input.piece().media(), Views::of(input, &steps.edges)?, steps, noise))
    }

    /// The features that the piece would have if only its noisy chroma were given.
    ///
    /// With this, MIDI and audio also serve as training data for tracks that are only stored features.
    pub fn of_chroma(input: &Input, noise: Noise) -> Result<Option<Self>> {
        let duration = input.piece().duration()?;
        let edges = Steps::of(input.piece(), GridKind::Beat, Generation::CURRENT)?.edges;
        let Some([treble, bass]) = Views::of(input, &edges)?.chroma else { return Ok(None) };
        // `given::views` takes the square root again.
        let chroma = noise.add_to(side_by_side(&[bass.view(), treble.view()])).mapv(|value| value.max(0.0).powi(2));
        let chroma = Features::new(chroma, edges[..edges.len() - 1].to_vec(), duration)?;

        let frames = Steps::on_beats(&[], duration, Generation::CURRENT)?;
        let views = given::views(&chroma, &frames.edges);
        Ok(Self::from_views(MediaKind::Features, views, frames, None))
    }

    /// The kind of input that the network is told it is.
    pub fn media(&self) -> MediaKind {
        self.media
    }

    pub fn steps(&self) -> usize {
        self.edges().len() - 1
    }

    /// The start of every step, then the end of the piece.
    pub fn edges(&self) -> &[f64] {
        &self.steps.edges
    }

    /// The time of a boundary that is found at a step. It is the step's start, or a stronger note beside that.
    pub fn accent(&self, step: usize) -> f64 {
        self.steps.accents[step]
    }

    /// When the piece starts and ends. In a mix, it starts later than zero.
    pub fn seconds(&self) -> std::ops::Range<f64> {
        self.edges()[0]..self.edges()[self.steps()]
    }

    /// The step that starts nearest to a time.
    pub fn step_at(&self, time: f64) -> usize {
        nearest(self.edges(), time).min(self.steps() - 1)
    }

    /// See [`Steps::with_long_bars_divided`].
    pub fn with_long_bars_divided(&self, bars: &[f64]) -> Vec<f64> {
        self.steps.with_long_bars_divided(bars)
    }

    /// The steps of each segment between rising boundaries. Every segment has at least one.
    pub fn spans(&self, boundaries: &[f64]) -> Vec<std::ops::Range<usize>> {
        let span = |pair: &[f64]| {
            let first = self.step_at(pair[0]);
            first..nearest(self.edges(), pair[1]).max(first + 1)
        };
        boundaries.windows(2).map(span).collect()
    }

    /// Steps × [`COLUMNS`].
    pub fn rows(&self) -> ArrayView2<'_, f32> {
        self.rows.view()
    }

    /// Moves the rows out, for a training that keeps them in less memory.
    pub fn take_rows(&mut self) -> Array2<f32> {
        std::mem::take(&mut self.rows)
    }

    fn from_views(media: MediaKind, views: Views, steps: Steps, noise: Option<Noise>) -> Option<Self> {
        let Views { chroma, harmony, melody, texture, voice, details, .. } = views;
        if is_constant(harmony.view()) && is_constant(texture.view()) {
            return None;
        }
        let mut views = [harmony, melody, texture];
        if let Some(noise) = noise {
            views = views.map(|view| noise.add_to(view));
        }
        let views = views.map(centred_and_normalised);

        let zeros = |columns| Array2::zeros((steps.edges.len() - 1, columns));
        let details_of = |kind, columns| if kind == media { details.clone() } else { zeros(columns) };
        let (repetition, links) = repetition::features(&views);
        let mask = zeros(1) + 1.0;
        let parts = [
            voice.unwrap_or_else(|| zeros(VOICE_COLUMNS)),
            repetition,
            contrasts(&views),
            chroma.as_ref().map_or_else(|| zeros(2 * CLASSES), key_invariant),
            details_of(MediaKind::Midi, notes::DETAILS),
            details_of(MediaKind::Audio, sound::DETAILS),
            details_of(MediaKind::Features, given::DETAILS),
            context(media, &steps.nominal_edges()),
            mask,
            links,
        ];
        let rows = side_by_side(&parts.each_ref().map(Array2::view));
        let treble = chroma.map_or_else(|| zeros(0), |[treble, _]| centred_and_normalised(treble));
        Some(Self { media, steps, rows, views, treble })
    }
}

impl Views {
    fn of(input: &Input, edges: &[f64]) -> Result<Self> {
        let piece = input.piece();
        Ok(match piece.media() {
            MediaKind::Midi => notes::views(&*piece.score()?, edges),
            MediaKind::Audio => sound::views(piece, edges)?,
            MediaKind::Features => given::views(&*input.frames()?, edges),
        })
    }
}

impl Noise {
    fn add_to(self, rows: Array2<f32>) -> Array2<f32> {
        if rows.is_empty() {
            return rows;
        }
        let mut random = Xoshiro256Plus::seed_from_u64(self.seed ^ rows.ncols() as u64);
        // The mean of three uniform numbers from -3 to 3 has a standard deviation of one.
        let noise = Array2::from_shape_simple_fn(rows.dim(), || random.gen_range(-3.0..3.0));
        let deviations = rows.std_axis(Axis(0), 0.0) * self.level;
        rows + mean_along_time(noise.view(), 1) * deviations
    }
}

/// The views of silence are rounding errors, which normalisation would turn into large changes.
fn is_silent(input: &Input) -> Result<bool> {
    let piece = input.piece();
    Ok(piece.media() == MediaKind::Audio && is_constant(piece.frames(&Choice::new("log_mel"))?.values()))
}

/// Subtracts the mean row, and scales each row to a length near one. Dot products are then cosine similarities.
fn centred_and_normalised(mut rows: Array2<f32>) -> Array2<f32> {
    /// This share of the mean squared length is added to each row's. A row near the mean, which is mostly noise,
    /// then stays short.
    const DAMPING: f32 = 0.05;
    rows -= &rows.mean_axis(Axis(0)).expect("a piece has steps");
    let mean_square = rows.iter().map(|value| value * value).sum::<f32>() / rows.nrows() as f32;
    for mut row in rows.outer_iter_mut() {
        row /= (row.dot(&row) + DAMPING * mean_square).sqrt().max(1e-12);
    }
    rows
}

/// For each view and scale, how much the music after the start of each step differs from the music before it.
fn contrasts(views: &[Array2<f32>; 3]) -> Array2<f32> {
    let of_views = views.each_ref().map(|view| contrast_along_time(view.view(), &CONTRAST_SCALES));
    side_by_side(&of_views.each_ref().map(Array2::view))
}

/// The chroma of treble and bass, rotated so that the tonic of the estimated key is the first column.
fn key_invariant(chroma: &[Array2<f32>; 2]) -> Array2<f32> {
    /// A key profile: the notes of a major scale, with most weight on its triad. A minor key counts as its relative major.
    const PROFILE: [f32; CLASSES] = [1.3, 0.0, 1.0, 0.0, 1.1, 1.0, 0.0, 1.2, 0.0, 1.0, 0.0, 0.8];
    let [treble, bass] = chroma.clone().map(unit_length);
    let totals = treble.sum_axis(Axis(0)) + bass.sum_axis(Axis(0));
    let fit = |key: &usize| (0..CLASSES).map(|degree| PROFILE[degree] * totals[(key + degree) % CLASSES]).sum::<f32>();
    let key = (0..CLASSES).max_by(|a, b| fit(a).total_cmp(&fit(b))).unwrap_or(0);
    Array2::from_shape_fn((treble.nrows(), 2 * CLASSES), |(step, column)| {
        [&treble, &bass][column / CLASSES][[step, (key + column) % CLASSES]]
    })
}

/// The kind of input, the tempo of the piece and of each step, and each step's position in the piece.
fn context(media: MediaKind, edges: &[f64]) -> Array2<f32> {
    let lengths: Vec<f32> = edges.windows(2).map(|step| ((step[1] - step[0]) as f32).max(1e-3)).collect();
    let median_length = median(&mut lengths.clone());
    let end = edges[lengths.len()];
    let [is_audio, is_midi, is_given] = MediaKind::ALL.map(|kind| f32::from(kind == media));
    let tempo = (median_length / 0.25).ln().clamp(-1.5, 1.5);
    // It decays to nearly zero within a minute.
    let nearness = |seconds: f64| (-seconds / 15.0).exp() as f32;

    let mut rows: Vec<[f32; CONTEXT]> = Vec::with_capacity(lengths.len());
    for (&time, length) in edges.iter().zip(&lengths) {
        let rubato = (3.0 * (length / median_length).ln()).clamp(-2.0, 2.0);
        rows.push([
            is_audio,
            is_midi,
            is_given,
            tempo,
            rubato,
            (time / end) as f32,
            nearness(time),
            nearness(end - time),
        ]);
    }
    rows.into()
}

/// The edges with the midpoint of every step added.
fn halved(edges: &[f64]) -> Vec<f64> {
    edges.windows(2).flat_map(|step| [step[0], f64::midpoint(step[0], step[1])]).chain(edges.last().copied()).collect()
}

#[cfg(test)]
mod tests {
    use ndarray::s;
    use sectio_core::{GivenFeatures, Rhythm};

    use super::*;
    use crate::testing::melodies;

    /// The features of 48 s of chroma on the given beats: as they are, and as `as_chroma` shows them.
    fn on_given_beats(beats: Vec<f64>) -> [Array2<f32>; 2] {
        let chroma = Features::regular(melodies("ABA", 128).mapv(f32::abs), 0.125, 48.0).unwrap();
        let piece = GivenFeatures::new(chroma, Rhythm { beats, bars: Vec::new() });
        let feature = Choice::new("given");
        let input = Input::new(&piece, &feature, GridKind::Beat, 0).unwrap();
        let both = [
            StepFeatures::of(&input, Generation::CURRENT),
            StepFeatures::of_chroma(&input, Noise { level: 0.5, seed: 0 }),
        ];
        both.map(|features| features.unwrap().unwrap().rows)
    }

    fn steady_beats() -> Vec<f64> {
        (0..96).map(|beat| f64::from(beat) / 2.0).collect()
    }

    #[test]
    fn short_given_beats_before_the_boundaries_change_no_input() {
        let mut split = [steady_beats(), vec![15.75, 31.25, 31.75]].concat();
        split.sort_by(f64::total_cmp);
        assert!(on_given_beats(split) == on_given_beats(steady_beats()));
    }

    #[test]
    fn the_lengths_of_given_beats_are_no_input() {
        // These two beats are late by too little for the pulse to drop them.
        let mut late = steady_beats();
        late[32] += 0.02;
        late[64] += 0.02;
        let [late, steady] = [late, steady_beats()].map(|beats| on_given_beats(beats)[0].clone());
        let context = s![.., FEATURE_COLUMNS - CONTEXT..FEATURE_COLUMNS];
        assert!(late != steady && late.slice(context) == steady.slice(context));
    }
}
