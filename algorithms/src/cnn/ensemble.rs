//! One or more networks whose probabilities are averaged.

use std::sync::OnceLock;

use ndarray::{Array3, Array4};
use rayon::prelude::*;
use schemars::JsonSchema;
use sectio_core::{Boundaries, Error, Fingerprint, GridKind, Input, ModelFile, Piece, Result};
use serde::{Deserialize, Serialize};

use super::{CARD_VERSION, Card, View, downbeats};
use crate::networks::{MobileNet, Network, sigmoid, with_threads};

/// The values of a batch. Larger batches would leave the processor's cache.
const BATCH_VALUES: usize = 1 << 18;
/// The paper's threshold, for a model that names none.
const EVEN_ODDS: f32 = 0.5;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Ensemble {
    /// An ONNX file, such as one that `sectio train` wrote. Left out, the shipped model is used.
    model: Option<ModelFile>,
    /// A list of further models. The probabilities of all are averaged.
    ensemble: Vec<ModelFile>,
    /// A boundary is stronger than this. Left out, it is the first model's own.
    #[schemars(range(min = 0, max = 1))]
    threshold: Option<f32>,
    #[serde(skip)]
    loaded: OnceLock<Result<Vec<Member>>>,
}

/// What a method has before the user names any model.
pub(super) struct Shipped {
    pub onnx: &'static [u8],
    /// Also the view of a model without a card.
    pub view: View,
}

struct Member {
    file: Option<ModelFile>,
    network: Network,
    /// A quicker way to run it, if `sectio train` wrote it.
    mobile: Option<MobileNet>,
    card: Card,
}

impl Ensemble {
    /// Loads the user's models, so that a wrong one stops a run before it starts.
    pub fn check(&self, shipped: &Shipped) -> Result<()> {
        if self.model.is_none() && self.ensemble.is_empty() {
            return Ok(());
        }
        self.members(shipped).map(drop).map_err(Error::usage)
    }

    pub fn boundaries(&self, shipped: &Shipped, input: &Input) -> Result<Boundaries> {
        let (members, grid) = (self.members(shipped)?, input.grid());
        let mut times = grid.edges()[1..grid.steps()].to_vec();
        let mut means = probabilities(members, input.piece(), &times)?;
        if matches!(shipped.view, View::Roll(_)) && grid.kind() == GridKind::Bar {
            follow_the_notes(members, input.piece(), &mut times, &mut means)?;
        }
        let threshold = self.threshold.unwrap_or(members[0].card.threshold);
        let strong = shipped.view.peaks(grid, &means).into_iter().filter(|(_, strength)| *strength > threshold);
        let (cuts, confidences) = strong.map(|(edge, _)| (times[edge - 1], means[edge - 1].min(1.0))).unzip();
        Ok(Boundaries { cuts, confidences: Some(confidences), levels: Vec::new() })
    }

    pub fn was_trained_on(&self, shipped: &Shipped, file: Fingerprint) -> bool {
        self.members(shipped).is_ok_and(|members| members.iter().any(|member| member.card.trained_on.contains(&file)))
    }

    fn members(&self, shipped: &Shipped) -> Result<&[Member]> {
        let own = |file: &ModelFile| Member::load(Some(file), shipped).map_err(|error| error.in_file(file.path()));
        let load = || {
            let first = self.model.as_ref().map_or_else(|| Member::load(None, shipped), own);
            std::iter::once(first).chain(self.ensemble.iter().map(own)).collect()
        };
        self.loaded.get_or_init(load).as_deref().map_err(Error::clone)
    }
}

/// The mean probability that a section starts at each time.
fn probabilities(members: &[Member], piece: &dyn Piece, times: &[f64]) -> Result<Vec<f32>> {
    let mut means = vec![0.0; times.len()];
    for member in members {
        // Cells that differ in their threshold, or share a model, run it once.
        let logits = piece.memo().get((&member.file, member.card.view, times), || member.logits(piece, times))?;
        means.iter_mut().zip(&*logits).for_each(|(mean, &logit)| *mean += sigmoid(logit) / members.len() as f32);
    }
    Ok(means)
}

/// Moves bar lines, with their probabilities, in the stretches where the notes and the network both put them elsewhere.
fn follow_the_notes(members: &[Member], piece: &dyn Piece, lines: &mut [f64], on_lines: &mut [f32]) -> Result<()> {
    let proposed = downbeats::proposed_lines(&*piece.score()?, lines);
    let moved: Vec<usize> = (0..lines.len()).filter(|&bar| proposed[bar] != lines[bar]).collect();
    if moved.is_empty() {
        return Ok(());
    }
    let moved_times: Vec<f64> = moved.iter().map(|&bar| proposed[bar]).collect();
    let mut on_proposed = on_lines.to_vec();
    for (&bar, probability) in moved.iter().zip(probabilities(members, piece, &moved_times)?) {
        on_proposed[bar] = probability;
    }
    for (bar, is_preferred) in downbeats::prefers_proposed(on_lines, &on_proposed).enumerate() {
        if is_preferred {
            (lines[bar], on_lines[bar]) = (proposed[bar], on_proposed[bar]);
        }
    }
    Ok(())
}

impl Member {
    fn load(file: Option<&ModelFile>, shipped: &Shipped) -> Result<Self> {
        let (onnx, usual) = (file.map_or(shipped.onnx, ModelFile::bytes), shipped.view);
        let (network, [channels, rows, columns]) = (Network::load(onnx)?, usual.patch());
        let card = match network.card::<Card>() {
            None => Card::new(usual, EVEN_ODDS, Default::default()),
            Some(Ok(card)) if card.view.method() == usual.method() && card.version <= CARD_VERSION => card,
            Some(_) => return Err(Error::unsupported("this model is for another method, or from a later sectio")),
        };
        if !network.takes([1, channels, rows, columns]) {
            return Err(Error::malformed(format!("the model must take a batch of {channels} × {rows} × {columns}")));
        }
        Ok(Self { file: file.cloned(), network, mobile: MobileNet::load(onnx, shipped.onnx), card })
    }

    /// The log-odds that a section starts at each time.
    fn logits(&self, piece: &dyn Piece, times: &[f64]) -> Result<Vec<f32>> {
        let (picture, [channels, rows, columns]) = (self.card.view.picture(piece)?, self.card.view.patch());
        if let Some(mobile) = &self.mobile {
            let judge = |&time: &f64| {
                let mut patch = Array3::zeros((rows, columns, channels));
                picture.draw(picture.column_at(time), 0, patch.view_mut().permuted_axes([2, 0, 1]));
                Some(mobile.logit(patch)).filter(|logit| logit.is_finite())
            };
            let logits: Option<_> = times.par_iter().map(judge).collect();
            return logits.ok_or_else(|| Error::failed("the model gives a logit that is not finite"));
        }
        let most = (BATCH_VALUES / (channels * rows * columns)).max(1);
        let batch = if self.network.takes([most, channels, rows, columns]) { most } else { 1 };
        let batches: Result<Vec<_>> = with_threads(|threads| {
            let judge = |times: &[f64]| {
                let mut patches = Array4::zeros((times.len(), channels, rows, columns));
                for (&time, patch) in times.iter().zip(patches.outer_iter_mut()) {
                    picture.draw(picture.column_at(time), 0, patch);
                }
                self.network.run(patches.view(), times.len(), threads)
            };
            times.par_chunks(batch).map(judge).collect()
        });
        Ok(batches?.concat())
    }
}
