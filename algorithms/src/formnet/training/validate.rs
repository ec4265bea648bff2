//! Runs the network on the validation pieces, and scores the results.

use ndarray::{Array2, Array4, s};
use sectio_core::{Boundaries, Estimate, Groups, Hierarchy, Level, Reference, Result, Segmentation};
use sectio_evaluation::metrics::{Contingency, Hits, align, hit_rate, hits, pairwise};
use sectio_evaluation::{MetricValues, score};

use super::data::Stratum;
use super::example::{Annotation, LabelledPiece};
use crate::formnet::decode::Candidate;
use crate::formnet::features::COLUMNS;
use crate::formnet::logits::{DOWNBEAT, Logits, OUTPUTS};
use crate::formnet::model::FormSettings;
use crate::formnet::names::NameProbabilities;
use crate::formnet::pairs::SegmentPairs;
use crate::formnet::postprocessing::Postprocessing;
use crate::formnet::similarity::SimilarityModel;
use crate::networks::training::{Predict, Validation};
use crate::steps::peaks::{Ties, local_maxima};

/// The validation F1 pools the hits at these two windows, in seconds.
const HIT_WINDOWS: [f64; 2] = [0.5, 3.0];
/// The usual window of beat tracking's F-measure.
const DOWNBEAT_WINDOW_SECONDS: f64 = 0.07;
/// A downbeat is the maximum of its logits within this many steps.
const DOWNBEAT_RADIUS: usize = 2;
const LEAST_DOWNBEAT_LOGIT: f32 = -0.5;
/// Pieces are padded to a multiple of this many steps, so that libtorch compiles its kernels for few lengths.
const LENGTH_MULTIPLE: usize = 256;
const SHOWN_METRICS: [&str; 8] =
    ["hr05_f_trim", "hr3_f_trim", "pairwise_f", "function_acc", "phrase_f", "l_f", "downbeat_f", "songs"];

/// The validation pieces of one dataset and kind of input, with the network's output.
pub(super) struct ValidationStratum<'a> {
    pub stratum: &'a Stratum<'a>,
    pieces: Vec<ValidationPiece<'a>>,
}

struct ValidationPiece<'a> {
    piece: &'a LabelledPiece,
    /// Outputs × steps.
    output: Array2<f32>,
    candidates: Vec<Candidate>,
}

/// The pieces of a stratum as the method divides them, so that many settings of the groups can be tried quickly.
pub(super) struct DividedStratum<'a>(Vec<(&'a LabelledPiece, Division)>);

/// One level of an estimate, before it is grouped.
struct Division {
    /// With the start and the end.
    boundaries: Vec<f64>,
    pairs: SegmentPairs,
    names: NameProbabilities,
}

/// The mean hit rates, and a table of further scores with a row for each stratum.
///
/// Each stratum counts by its weight, so that the chance scores of a few tracks do not choose the epoch.
pub(super) fn summarise(strata: &[ValidationStratum], settings: &FormSettings) -> Validation {
    let width = strata.iter().map(|each| each.stratum.name.chars().count()).max().unwrap_or(0);
    let line = |name: &str, cells: [String; SHOWN_METRICS.len()]| {
        format!("{name:width$}{}\n", cells.map(|cell| format!("{cell:>13}")).concat())
    };
    let mut table = line("", SHOWN_METRICS.map(String::from));
    let mut all_hits = Vec::new();
    for stratum in strata {
        let &Stratum { ref name, media, is_of_other_music, weight, .. } = stratum.stratum;
        let postprocessing =
            settings.postprocessing(media, !is_of_other_music).expect("other kinds of input were left out");
        all_hits.push((stratum.hits(postprocessing), f64::from(weight)));
        let cells = stratum.shown_scores(postprocessing).map(|mean| mean.map(|mean| format!("{mean:.3}")));
        table += &line(name, cells.map(Option::unwrap_or_default));
    }
    Validation { table, ..Validation::mean_of(&all_hits) }
}

impl<'a> ValidationStratum<'a> {
    pub fn new(stratum: &'a Stratum, predict: &mut Predict) -> Self {
        let pieces = stratum.pieces.iter().map(|piece| ValidationPiece::new(piece, predict)).collect();
        Self { stratum, pieces }
    }

    /// Summed over the pieces, their annotations and both windows.
    pub fn hits(&self, postprocessing: &Postprocessing) -> Hits {
        let of_piece = |each: &ValidationPiece| {
            pooled_hits(each.piece.annotations.iter().map(|it| &it.sections), &each.sections(postprocessing))
        };
        self.pieces.iter().map(of_piece).sum()
    }

    /// The F-measure of the phrases, pooled in the same way. `None` if no piece has any annotated.
    pub fn phrase_f(&self, postprocessing: &Postprocessing) -> Option<f64> {
        let of_piece = |each: &ValidationPiece| {
            let mut annotated = each.piece.annotations.iter().filter_map(|it| it.phrases.as_ref()).peekable();
            annotated.peek().is_some().then(|| pooled_hits(annotated, &each.phrases(postprocessing)))
        };
        self.pieces.iter().filter_map(of_piece).sum::<Hits>().f_measure()
    }

    /// The pieces whose annotations have groups.
    pub fn divided(&self, postprocessing: &Postprocessing) -> DividedStratum<'a> {
        let grouped = self.pieces.iter().filter(|each| each.piece.annotations.iter().any(|it| it.has_groups));
        let divide = |each: &ValidationPiece<'a>| Some((each.piece, each.divide(&each.sections(postprocessing)).ok()?));
        DividedStratum(grouped.filter_map(divide).collect())
    }

    /// The mean of each of [`SHOWN_METRICS`], where it is defined.
    fn shown_scores(&self, postprocessing: &Postprocessing) -> [Option<f64>; SHOWN_METRICS.len()] {
        let all: Vec<_> =
            self.pieces.iter().flat_map(|piece| piece.scores(postprocessing).unwrap_or_default()).collect();
        let grouped = || all.iter().filter(|(annotation, _)| annotation.has_groups);
        SHOWN_METRICS.map(|metric| match metric {
            "phrase_f" => self.phrase_f(postprocessing),
            "downbeat_f" => mean(self.pieces.iter().filter_map(ValidationPiece::downbeat_f)),
            "songs" => mean(self.pieces.iter().map(|piece| f64::from(piece.logits().is_song()))),
            "pairwise_f" => mean(grouped().filter_map(|(_, scores)| scores.get(metric))),
            _ => mean(all.iter().filter_map(|(_, scores)| scores.get(metric))),
        })
    }
}

impl DividedStratum<'_> {
    /// The square root of the number of pieces. Some datasets have only one or two with groups.
    pub fn weight(&self) -> f64 {
        (self.0.len() as f64).sqrt()
    }

    /// The mean over the pieces and their annotations, or `None` if there are none.
    pub fn pairwise_f(&self, similarity: &SimilarityModel) -> Option<f64> {
        let mut scores = Vec::new();
        for (piece, division) in &self.0 {
            let estimate = Segmentation::from_groups(division.boundaries.clone(), &division.groups(similarity)).ok()?;
            for annotation in piece.annotations.iter().filter(|annotation| annotation.has_groups) {
                let (reference, estimate) = align(&annotation.sections, &estimate);
                scores.push(pairwise(&Contingency::exact(&reference, &estimate)).f_measure());
            }
        }
        mean(scores.into_iter())
    }
}

impl Division {
    fn groups(&self, similarity: &SimilarityModel) -> Vec<usize> {
        similarity.groups(&self.pairs, &self.names)
    }
}

impl<'a> ValidationPiece<'a> {
    fn new(piece: &'a LabelledPiece, predict: &mut Predict) -> Self {
        let steps = piece.features.steps();
        let padded = steps.next_multiple_of(LENGTH_MULTIPLE);
        let mut input = Array4::zeros((1, 1, padded, COLUMNS));
        piece.rows.copy_into(0, input.slice_mut(s![0, 0, ..steps, ..]), 0);
        let output =
            Array2::from_shape_vec((OUTPUTS, padded), predict(input.view())).expect("each step has its logits");
        let output = output.slice_move(s![.., ..steps]);

        let bars = if piece.is_given_bars { &piece.bars[..] } else { &[] };
        let candidates = Logits { features: &piece.features, values: output.view() }.candidates(bars);
        Self { piece, output, candidates }
    }

    fn logits(&self) -> Logits<'_> {
        Logits { features: &self.piece.features, values: self.output.view() }
    }

    fn sections(&self, postprocessing: &Postprocessing) -> Vec<f64> {
        Candidate::times(&postprocessing.sections(&self.candidates, 0.0))
    }

    fn phrases(&self, postprocessing: &Postprocessing) -> Vec<f64> {
        let sections = self.sections(postprocessing);
        Candidate::times(&postprocessing.phrases(&self.logits(), &self.candidates, &sections, 0.0))
    }

    fn end(&self) -> f64 {
        self.piece.features.seconds().end
    }

    fn divide(&self, cuts: &[f64]) -> Result<Division> {
        let boundaries = [&[0.0], cuts, &[self.end()]].concat();
        let pairs = SegmentPairs::of(&self.piece.features, &boundaries)?;
        Ok(Division { pairs, names: NameProbabilities::of(&self.logits(), &boundaries), boundaries })
    }

    /// The F-measure of the network's downbeats, where the bar lines are annotated but the method is not given them.
    fn downbeat_f(&self) -> Option<f64> {
        if self.piece.is_given_bars || self.piece.bars.is_empty() {
            return None;
        }
        let logits = self.output.row(DOWNBEAT);
        let mut peaks = local_maxima(logits, DOWNBEAT_RADIUS, Ties::All);
        peaks.retain(|&step| logits[step] > LEAST_DOWNBEAT_LOGIT);
        let found: Vec<f64> = peaks.into_iter().map(|step| self.piece.features.edges()[step]).collect();
        Some(hit_rate(&self.piece.bars, &found, DOWNBEAT_WINDOW_SECONDS).f_measure())
    }

    /// Both levels with their groups. No name is withheld.
    fn estimate(&self, postprocessing: &Postprocessing) -> Result<Estimate> {
        let (cuts, phrases) = (self.sections(postprocessing), self.phrases(postprocessing));
        let sections = self.divide(&cuts)?;
        let groups = sections.groups(&postprocessing.similarity);
        let names = sections.names.most_probable(&groups).into_iter().map(|(name, _)| Some(name)).collect();
        let levels = vec![
            Level { cuts: cuts.clone(), groups: Some(groups.clone()) },
            Level { groups: Some(self.divide(&phrases)?.groups(&postprocessing.similarity)), cuts: phrases },
        ];
        let boundaries = Boundaries { levels, ..cuts.into() };
        Estimate::assemble(0.0, self.end(), boundaries, Some(Groups { groups, names: Some(names) }))
    }

    /// The scores against each annotation.
    fn scores(&self, postprocessing: &Postprocessing) -> Result<Vec<(&'a Annotation, MetricValues)>> {
        let estimate = self.estimate(postprocessing)?;
        let mut scores = Vec::new();
        for annotation @ Annotation { sections, functions, phrases, .. } in &self.piece.annotations {
            let finer = phrases.clone().filter(|phrases| phrases != sections);
            let hierarchy = finer.and_then(|finer| Hierarchy::new(vec![sections.clone(), finer]).ok());
            let reference = Reference { functions: Some(functions), hierarchy: hierarchy.as_ref(), ..sections.into() };
            scores.push((annotation, score(&reference, &estimate, &Default::default())));
        }
        Ok(scores)
    }
}

/// Summed over the annotated levels and both windows.
fn pooled_hits<'a>(annotated: impl Iterator<Item = &'a Segmentation>, cuts: &[f64]) -> Hits {
    annotated.flat_map(|level| HIT_WINDOWS.map(|window| hits(level.cuts(), cuts, window))).sum()
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
