//! One or more networks whose probabilities are averaged.

use ndarray::{Array3, Array4};
use rayon::prelude::*;
use schemars::JsonSchema;
use sectio_core::{Boundaries, Curve, Error, GridKind, Input, Model, Piece, Result};
use serde::{Deserialize, Serialize};

use super::{Cnn, Representation, downbeats};
use crate::networks::{MobileNet, Network, check_network, sigmoid, with_threads};

/// The most input values in a batch. A larger batch would not fit the processor's cache.
const BATCH_VALUES: usize = 1 << 18;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(bound = "")]
pub(super) struct Ensemble<M: Cnn> {
    /// An ONNX file, such as one that `sectio train` wrote. Left out, the shipped model is used.
    model: Model<M>,
    /// A list of further models. The probabilities of all are averaged.
    ensemble: Vec<Model<M>>,
    /// A boundary is stronger than this. Left out, it is the first model's own.
    #[schemars(range(min = 0, max = 1))]
    threshold: Option<f32>,
}

impl<M: Cnn> Ensemble<M> {
    /// Loads the networks that the user named, so that a wrong one stops a run before it starts.
    pub fn check(&self) -> Result<()> {
        self.models().try_for_each(|model| check_network(model, Classifier::load::<M>))
    }

    pub fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        let grid = input.grid();
        let mut times = grid.edges()[1..grid.steps()].to_vec();
        let mut probabilities = self.probabilities(input.piece(), &times)?;
        if M::DEFAULT.is_roll() && grid.kind() == GridKind::Bar {
            self.correct_bar_lines(input.piece(), &mut times, &mut probabilities)?;
        }
        let threshold = self.threshold.unwrap_or(self.model.learned()?.threshold);
        let peaks = M::DEFAULT.peaks(grid, &probabilities);
        let strong = peaks.into_iter().filter(|&(_, strength)| strength > threshold);
        let (cuts, confidences) = strong.map(|(edge, _)| (times[edge - 1], probabilities[edge - 1].min(1.0))).unzip();
        let curve = Some(Curve { times, values: probabilities });
        Ok(Boundaries { cuts, confidences: Some(confidences), levels: Vec::new(), curve })
    }

    fn models(&self) -> impl Iterator<Item = &Model<M>> {
        std::iter::once(&self.model).chain(&self.ensemble)
    }

    /// The probability that a section starts at each time, averaged over the models.
    fn probabilities(&self, piece: &dyn Piece, times: &[f64]) -> Result<Vec<f32>> {
        let count = self.models().count() as f32;
        let mut means = vec![0.0; times.len()];
        for model in self.models() {
            let representation = model.learned()?.representation;
            let classify = || model.network(Classifier::load::<M>)?.logits(representation, piece, times);
            // Cells that differ only in their threshold, or that share a model, run it once.
            let logits = piece.memo().get((model, representation, times), classify)?;
            for (mean, &logit) in means.iter_mut().zip(&*logits) {
                *mean += sigmoid(logit) / count;
            }
        }
        Ok(means)
    }

    /// Moves the bar lines in the stretches where both the notes and the network put the downbeats elsewhere.
    ///
    /// The probabilities at the lines are updated with them.
    fn correct_bar_lines(&self, piece: &dyn Piece, lines: &mut [f64], at_lines: &mut [f32]) -> Result<()> {
        let proposed = downbeats::proposed_lines(&*piece.score()?, lines);
        let moved: Vec<usize> = (0..lines.len()).filter(|&bar| proposed[bar] != lines[bar]).collect();
        if moved.is_empty() {
            return Ok(());
        }
        let moved_times: Vec<f64> = moved.iter().map(|&bar| proposed[bar]).collect();
        let mut at_proposed = at_lines.to_vec();
        for (&bar, probability) in moved.iter().zip(self.probabilities(piece, &moved_times)?) {
            at_proposed[bar] = probability;
        }
        for (bar, is_preferred) in downbeats::prefers_proposed(at_lines, &at_proposed).enumerate() {
            if is_preferred {
                lines[bar] = proposed[bar];
                at_lines[bar] = at_proposed[bar];
            }
        }
        Ok(())
    }
}

/// One network, ready to run.
struct Classifier {
    network: Network,
    /// A quicker way to run it, if `sectio train` wrote it.
    mobile: Option<MobileNet>,
}

impl Classifier {
    fn load<M: Cnn>(onnx: &[u8]) -> Result<Self> {
        let network = Network::load(onnx)?;
        let [channels, rows, columns] = M::DEFAULT.patch();
        if !network.takes([1, channels, rows, columns]) {
            return Err(Error::malformed(format!("the model must take a batch of {channels} × {rows} × {columns}")));
        }
        let mobile = M::shipped_model().and_then(|shipped| MobileNet::load(onnx, shipped));
        Ok(Self { network, mobile })
    }

    /// The log-odds that a section starts at each time.
    fn logits(&self, representation: Representation, piece: &dyn Piece, times: &[f64]) -> Result<Vec<f32>> {
        let image = representation.image(piece)?;
        let [channels, rows, columns] = representation.patch();
        if let Some(mobile) = &self.mobile {
            let classify = |&time: &f64| {
                let mut patch = Array3::zeros((rows, columns, channels));
                image.draw(image.column_at(time), 0, patch.view_mut().permuted_axes([2, 0, 1]));
                Some(mobile.logit(patch)).filter(|logit| logit.is_finite())
            };
            let logits: Option<_> = times.par_iter().map(classify).collect();
            return logits.ok_or_else(|| Error::failed("the model gives a logit that is not finite"));
        }
        let most = (BATCH_VALUES / (channels * rows * columns)).max(1);
        let batch = if self.network.takes([most, channels, rows, columns]) { most } else { 1 };
        let batches: Result<Vec<_>> = with_threads(|threads| {
            let classify = |times: &[f64]| {
                let mut patches = Array4::zeros((times.len(), channels, rows, columns));
                for (&time, patch) in times.iter().zip(patches.outer_iter_mut()) {
                    image.draw(image.column_at(time), 0, patch);
                }
                self.network.run(patches.view(), times.len(), threads)
            };
            times.par_chunks(batch).map(classify).collect()
        });
        Ok(batches?.concat())
    }
}
