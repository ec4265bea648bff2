//! Draws excerpts at random tempos, and scores the tracker on the validation tracks.

use std::fmt::Write;

use ndarray::{Array2, Array4, Axis, s};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use sectio_core::{Examples, Result, Rhythm, nearest};
use sectio_evaluation::metrics::{Hits, hit_rate, hits};
use sectio_features::FRAMES_PER_SECOND;

use super::Example;
use crate::networks::training::{Batch, LoopOptions, Predict, TrainingData, Validation, needs_splits};
use crate::tactus::inputs::{self, COLUMNS, FRAMES_PER_STEP};
use crate::tactus::logits::{Logits, OUTPUTS};
use crate::tactus::pulse::Tempo;

/// The steps of an example, which are half a minute.
const EXCERPT_STEPS: usize = 640;
/// An excerpt is played up to this many octaves faster or slower.
const MOST_SPEED_OCTAVES: f64 = 0.25;
/// The probabilities that its tempo wanders, and that it jumps once.
const RUBATO_PROBABILITY: f64 = 0.35;
const JUMP_PROBABILITY: f64 = 0.12;
/// A beat's target falls linearly to zero over this many frames on each side.
const BEAT_RADIUS_FRAMES: f64 = 2.0;
/// A downbeat's target is one within this many frames.
const DOWNBEAT_RADIUS_FRAMES: f64 = 3.0;
/// Downbeats are only read at beats, so the frames between those count little.
const DOWNBEAT_WEIGHT_AT_BEAT: f32 = 0.5;
const DOWNBEAT_WEIGHT_ELSEWHERE: f32 = 0.05;
/// The usual window of beat tracking's F-measure.
const WINDOW_SECONDS: f64 = 0.07;

pub(super) struct Excerpts<'a> {
    batch_size: usize,
    seed: u64,
    training: &'a [&'a Example],
    /// The tracks of each dataset.
    validation: Vec<&'a [&'a Example]>,
}

impl<'a> Excerpts<'a> {
    pub fn new(examples: &'a Examples<Example>, options: &LoopOptions, seed: u64) -> Result<Self> {
        let most = options.validation_examples.unwrap_or(usize::MAX);
        let datasets = examples.validation.chunk_by(|a, b| a.dataset == b.dataset);
        let validation: Vec<_> = datasets.map(|tracks| &tracks[..tracks.len().min(most)]).collect();
        if validation.is_empty() {
            return Err(needs_splits());
        }
        Ok(Self { batch_size: options.batch, seed, training: &examples.training, validation })
    }
}

impl TrainingData for Excerpts<'_> {
    type Learned = ();

    fn examples_per_pass(&self) -> usize {
        let frames: usize = self.training.iter().flat_map(|example| &example.copies).map(|copy| copy.frames()).sum();
        frames.div_ceil(EXCERPT_STEPS * FRAMES_PER_STEP)
    }

    fn batch(&mut self, step: usize) -> Batch {
        let mut random = Random::seed_from_u64(!self.seed ^ step as u64);
        let mut inputs = Array4::zeros((self.batch_size, 1, EXCERPT_STEPS, COLUMNS));
        let mut targets = Array2::zeros((self.batch_size, OUTPUTS * EXCERPT_STEPS));
        let mut weights = targets.clone();
        for index in 0..self.batch_size {
            let example = self.training.choose(&mut random).expect("there is a training track");
            let activity = example.copies.choose(&mut random).expect("there is the original");
            let edges = random_edges(activity.onsets.end(), &mut random);
            inputs.slice_mut(s![index, 0, .., ..]).assign(&inputs::rows(activity, &edges));
            for (frame, &time) in edges.iter().enumerate().take(edges.len() - 1) {
                for (kind, (target, weight)) in targets_at(time, &example.rhythm).into_iter().enumerate() {
                    let output = kind * FRAMES_PER_STEP + frame % FRAMES_PER_STEP;
                    let place = [index, output * EXCERPT_STEPS + frame / FRAMES_PER_STEP];
                    targets[place] = target;
                    weights[place] = if time < activity.onsets.end() { weight } else { 0.0 };
                }
            }
        }
        Batch { inputs, targets, weights: weights / (self.batch_size * EXCERPT_STEPS) as f32 }
    }

    fn validate(&self, predict: &mut Predict) -> (Validation, ()) {
        let width = self.validation.iter().map(|tracks| tracks[0].dataset.chars().count()).max().unwrap_or(0);
        let mut table = format!("{:width$}       beat_f   downbeat_f\n", "");
        let mut all_hits = Vec::new();
        for tracks in &self.validation {
            let found: Vec<Rhythm> = tracks.iter().map(|example| tracked(example, predict)).collect();
            write!(table, "{:width$}", tracks[0].dataset).expect("a string grows");
            for times in [|rhythm: &Rhythm| rhythm.beats.clone(), |rhythm: &Rhythm| rhythm.bars.clone()] {
                let pairs = tracks.iter().zip(&found).map(|(example, found)| (times(&example.rhythm), times(found)));
                let pairs: Vec<_> = pairs.filter(|(annotated, _)| !annotated.is_empty()).collect();
                if pairs.is_empty() {
                    continue;
                }
                let scores =
                    pairs.iter().map(|(annotated, found)| hit_rate(annotated, found, WINDOW_SECONDS).f_measure());
                write!(table, "{:13.3}", scores.sum::<f64>() / pairs.len() as f64).expect("a string grows");
                let pooled: Hits = pairs.iter().map(|(annotated, found)| hits(annotated, found, WINDOW_SECONDS)).sum();
                all_hits.push((pooled, (pairs.len() as f64).sqrt()));
            }
            table.push('\n');
        }
        (Validation { table, ..Validation::mean_of(&all_hits) }, ())
    }
}

/// The times in a piece at which the frames of a random excerpt start, and then its end.
fn random_edges(duration: f64, random: &mut Random) -> Vec<f64> {
    const FRAMES: usize = EXCERPT_STEPS * FRAMES_PER_STEP;
    let mut speeds = [0; 2].map(|_| random.gen_range(-MOST_SPEED_OCTAVES..MOST_SPEED_OCTAVES));
    if !random.gen_bool(JUMP_PROBABILITY) {
        speeds[1] = speeds[0];
    }
    let jump = random.gen_range(0..FRAMES);
    let rubato = random.gen_range(0.0..0.04) * f64::from(random.gen_bool(RUBATO_PROBABILITY));
    // The logarithm of the tempo is a first-order autoregressive process, which forgets in about a second.
    let mut deviation = 0.0;
    let mut edges = vec![0.0];
    for frame in 0..FRAMES {
        deviation = 0.98 * deviation + rubato * random.gen_range(-1.0..1.0);
        edges.push(edges[frame] + (speeds[usize::from(frame >= jump)] + deviation).exp2() / FRAMES_PER_SECOND);
    }
    let start = random.gen_range(0.0..=(duration - edges[FRAMES]).max(0.0));
    edges.iter().map(|edge| start + edge).collect()
}

/// The target and the weight of a beat, and then of a downbeat.
fn targets_at(time: f64, Rhythm { beats, bars }: &Rhythm) -> [(f32, f32); 2] {
    let frames_to = |times: &[f64]| match times {
        [] => f64::INFINITY,
        _ => (times[nearest(times, time)] - time).abs() * FRAMES_PER_SECOND,
    };
    let to_beat = frames_to(beats);
    let downbeat_weight =
        if to_beat <= DOWNBEAT_RADIUS_FRAMES { DOWNBEAT_WEIGHT_AT_BEAT } else { DOWNBEAT_WEIGHT_ELSEWHERE };
    [
        ((1.0 - to_beat / BEAT_RADIUS_FRAMES).max(0.0) as f32, 1.0),
        (f32::from(frames_to(bars) <= DOWNBEAT_RADIUS_FRAMES), downbeat_weight * f32::from(!bars.is_empty())),
    ]
}

fn tracked(example: &Example, predict: &mut Predict) -> Rhythm {
    let logits = Logits::of(&example.copies[0], |rows| {
        let output = predict(rows.insert_axis(Axis(0)).insert_axis(Axis(0)));
        Ok(Array2::from_shape_vec((OUTPUTS, rows.nrows()), output).expect("the network has that output"))
    });
    let logits = logits.expect("the closure cannot fail");
    let beats = logits.beats(&Tempo::default());
    Rhythm { bars: logits.bars_among(&beats), beats }
}
