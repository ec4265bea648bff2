//! Learns the post-processing: its models on the training data, and its hyperparameters on the validation data.

use rayon::prelude::*;
use sectio_core::{Result, SectionName, Segmentation};

use super::data::Stratum;
use super::example::{Annotation, LabelledPiece};
use super::validate::ValidationStratum;
use crate::formnet::decode::LengthPrior;
use crate::formnet::names::SUNG;
use crate::formnet::pairs::SegmentPairs;
use crate::formnet::postprocessing::Postprocessing;
use crate::formnet::similarity::{LabelledPair, SimilarityModel};

// The values that the grid search tries.
const PRIOR_WEIGHTS: [f32; 4] = [0.0, 0.1, 0.2, 0.4];
const BOUNDARY_BIASES: [f32; 10] = [-0.5, -0.25, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0];
const SHORT_COSTS: [f32; 2] = [0.0, 2.5];
const MERGING_THRESHOLDS: [f32; 9] = [0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7];
const NAME_WEIGHTS: [f32; 4] = [0.0, 1.0, 2.0, 4.0];
/// The similarity is fitted on at most this many pieces of each stratum.
const MOST_PIECES_FOR_PAIRS: usize = 400;

/// Fits the priors and the similarity to the training strata of one kind of input and of music. Each counts by its weight.
///
/// The similarity of an `earlier` model is kept, since the few tracks that adapt a model would fit it worse.
pub(super) fn fit(strata: &[&Stratum], earlier: Option<&Postprocessing>) -> Postprocessing {
    let phrase_lengths = lengths(strata, |annotation| annotation.phrases.as_ref());
    let phrase_prior = (!phrase_lengths.is_empty()).then(|| LengthPrior::fit(phrase_lengths));
    Postprocessing {
        media: strata[0].media,
        is_for_other_music: strata[0].is_of_other_music,
        prior: LengthPrior::fit(lengths(strata, |annotation| Some(&annotation.sections))),
        phrase_prior: phrase_prior.or_else(|| earlier?.phrase_prior.clone()),
        similarity: earlier.map_or_else(|| fit_similarity(strata), |earlier| earlier.similarity.clone()),
    }
}

/// The length in steps of each segment at one level, with its weight. The prior does not apply to the first and the last.
fn lengths(strata: &[&Stratum], level: fn(&Annotation) -> Option<&Segmentation>) -> Vec<(usize, f32)> {
    let mut lengths = Vec::new();
    for stratum in strata {
        let piece_weight = stratum.weight / stratum.pieces.len() as f32;
        for piece in &stratum.pieces {
            for segments in piece.annotations.iter().filter_map(level) {
                let steps: Vec<_> =
                    segments.cuts().iter().map(|&cut| piece.features.step_at(piece.snapped(cut))).collect();
                lengths.extend(steps.windows(2).map(|pair| (pair[1] - pair[0], piece_weight)));
            }
        }
    }
    lengths
}

fn fit_similarity(strata: &[&Stratum]) -> SimilarityModel {
    let mut pairs = Vec::new();
    for stratum in strata {
        // Evenly spread, because the copies of one track follow each other.
        let stride = stratum.pieces.len().div_ceil(MOST_PIECES_FOR_PAIRS);
        let used = stratum.pieces.par_iter().step_by(stride);
        let piece_weight = stratum.weight / used.len() as f32;
        let of_stratum: Vec<_> = used.flat_map_iter(|piece| labelled_pairs(piece).unwrap_or_default()).collect();
        pairs.extend(of_stratum.into_iter().map(|pair| LabelledPair { weight: pair.weight * piece_weight, ..pair }));
    }
    SimilarityModel::fit(&pairs)
}

/// The pairs of annotated segments whose labels tell whether they are the same section.
///
/// Each is weighted by the product of the two lengths, as it is in `pairwise_f`.
fn labelled_pairs(piece: &LabelledPiece) -> Result<Vec<LabelledPair>> {
    let total_weight = (piece.features.steps().pow(2) * piece.annotations.len()) as f32;
    let mut labelled = Vec::new();
    for annotation in &piece.annotations {
        let pairs = SegmentPairs::of(&piece.features, annotation.sections.boundaries())?;
        let groups = known_groups(annotation);
        for a in 0..groups.len() {
            for b in 0..a {
                let (Some(group_a), Some(group_b)) = (groups[a], groups[b]) else { continue };
                labelled.push(LabelledPair {
                    features: pairs.features(a, b),
                    is_same_section: group_a == group_b,
                    weight: (pairs.length(a) * pairs.length(b)) as f32 / total_weight,
                });
            }
        }
    }
    Ok(labelled)
}

/// The group of each segment, where its label tells it.
///
/// Letters always do. Of names, only verse, chorus and bridge do: two solos, say, need not be the same music.
fn known_groups(annotation: &Annotation) -> Vec<Option<&str>> {
    let labels = annotation.sections.labels().iter();
    if annotation.has_groups {
        return labels.map(|label| Some(label.as_str())).collect();
    }
    let names = labels.map(|label| SectionName::of_label(label).filter(|name| SUNG.contains(name)));
    names.map(|name| name.map(SectionName::as_str)).collect()
}

/// Chooses the hyperparameters on the validation strata of the same kind.
///
/// The settings of each prior are chosen by the hit rate, and then the settings of the groups by `pairwise_f`.
/// Where no stratum has that score, the fitted value stays.
pub(super) fn choose(fitted: &Postprocessing, strata: &[ValidationStratum]) -> Postprocessing {
    let kind = (fitted.media, fitted.is_for_other_music);
    let strata: Vec<_> = strata.iter().filter(|it| (it.stratum.media, it.stratum.is_of_other_music) == kind).collect();

    // Other music is too varied for the lengths of its few training pieces to hold for the rest.
    let prior_weights = if fitted.is_for_other_music { &[0.0][..] } else { &PRIOR_WEIGHTS };
    let candidates = variants(&fitted.prior, prior_weights).map(|prior| Postprocessing { prior, ..fitted.clone() });
    let chosen = best(candidates, &strata, |candidate, stratum| stratum.hits(candidate).f_measure());
    let chosen = chosen.unwrap_or_else(|| fitted.clone());

    let phrase_priors = fitted.phrase_prior.iter().flat_map(|prior| variants(prior, &PRIOR_WEIGHTS));
    let candidates = phrase_priors.map(|prior| Postprocessing { phrase_prior: Some(prior), ..chosen.clone() });
    let chosen = best(candidates, &strata, |candidate, stratum| stratum.phrase_f(candidate)).unwrap_or(chosen);

    let divided: Vec<_> = strata.iter().map(|stratum| stratum.divided(&chosen)).collect();
    let candidates = NAME_WEIGHTS.into_iter().flat_map(|name_weight| {
        MERGING_THRESHOLDS.map(|threshold| fitted.similarity.with_threshold_and_name_weight(threshold, name_weight))
    });
    let similarity =
        best(candidates, &divided, |candidate, stratum| Some(stratum.weight() * stratum.pairwise_f(candidate)?));
    Postprocessing { similarity: similarity.unwrap_or(chosen.similarity), ..chosen }
}

fn variants(prior: &LengthPrior, weights: &[f32]) -> impl Iterator<Item = LengthPrior> {
    let pairs = weights.iter().flat_map(|&weight| SHORT_COSTS.map(|short_cost| (weight, short_cost)));
    pairs.flat_map(|(weight, short_cost)| BOUNDARY_BIASES.map(|bias| prior.with_settings(bias, weight, short_cost)))
}

/// The candidate with the highest sum of scores over the strata, or `None` if no score is defined.
fn best<T, S>(
    candidates: impl IntoIterator<Item = T>,
    strata: &[S],
    score: impl Fn(&T, &S) -> Option<f64>,
) -> Option<T> {
    let total = |candidate: &T| strata.iter().filter_map(|stratum| score(candidate, stratum)).reduce(|a, b| a + b);
    let scored = candidates.into_iter().filter_map(|candidate| Some((total(&candidate)?, candidate)));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
