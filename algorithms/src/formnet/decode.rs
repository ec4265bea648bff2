//! From the evidence for a boundary at each step to the best division of the piece.

use serde::{Deserialize, Serialize};

use crate::networks::sigmoid;

/// No section is shorter, in steps, but for the first and the last.
const SHORTEST: usize = 4;
/// All longer sections are equally likely.
const LONGEST: usize = 320;
/// A place with lower log-odds is no boundary unless a number of sections demands it.
const HOPELESS: f32 = -12.0;
/// Without this floor, the likeliest place would be a boundary in any piece.
const LEAST_CHANCE: f32 = 0.15;

/// A place where a section may start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// In seconds.
    pub time: f64,
    /// The step that starts there.
    pub step: usize,
    /// The network's log-odds.
    pub logit: f32,
}

/// What every boundary gains, so that a piece of which the network is unsure is divided all the same.
///
/// The expected F-measure is highest if all that are likelier than half of it are taken.
pub fn leniency(candidates: &[Candidate]) -> f32 {
    let mut chances: Vec<f32> = candidates.iter().map(|candidate| sigmoid(candidate.logit)).collect();
    chances.sort_unstable_by(|a, b| b.total_cmp(a));
    let (expected, mut hits) = (chances.iter().sum::<f32>(), 0.0);
    let f_measures = chances.iter().enumerate().map(|(before, chance)| {
        hits += chance;
        2.0 * hits / (before as f32 + 1.0 + expected)
    });
    let threshold = (f_measures.fold(0.0, f32::max) / 2.0).max(LEAST_CHANCE);
    ((1.0 - threshold) / threshold).ln()
}

/// What is expected of sections before the music is heard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prior {
    bias: f32,
    regularity: f32,
    /// The log-probability of each length in steps, less its mean.
    lengths: Vec<f32>,
}

impl Prior {
    /// From the lengths of annotated sections in steps, each with a weight.
    pub fn fit(sections: impl IntoIterator<Item = (usize, f32)>) -> Self {
        let mut counts = vec![0.0; LONGEST + 1];
        sections
            .into_iter()
            .filter(|&(length, _)| length <= LONGEST)
            .for_each(|(length, weight)| counts[length] += weight);
        let total = counts.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        // An unseen length is as likely as those around it.
        let chance = |length: usize| {
            let around = &counts[length * 3 / 4..(length * 4 / 3 + 2).min(LONGEST + 1)];
            (f32::midpoint(counts[length], around.iter().sum::<f32>() / around.len() as f32) / total + 1e-5).ln()
        };
        let chances: Vec<f32> = (0..=LONGEST).map(chance).collect();
        let mean = chances.iter().zip(&counts).map(|(chance, count)| chance * count).sum::<f32>() / total;
        Self {
            bias: 0.0,
            regularity: 0.0,
            lengths: chances.iter().map(|chance| ((chance - mean) * 100.0).round() / 100.0).collect(),
        }
    }

    /// The same lengths, which count by `regularity`, and with `bias` added to the log-odds of every boundary.
    #[must_use]
    pub fn weighted(&self, bias: f32, regularity: f32) -> Self {
        Self { bias, regularity, lengths: self.lengths.clone() }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.lengths.len() == LONGEST + 1
    }

    /// The best boundaries among candidates in order, when each gains `grain`.
    pub fn decode(&self, candidates: &[Candidate], grain: f32) -> Vec<Candidate> {
        let hopeful: Vec<Candidate> =
            candidates.iter().copied().filter(|candidate| candidate.logit + grain > HOPELESS).collect();
        let mut paths: Vec<Path> = Vec::new();
        let mut search = Search::default();
        for (index, candidate) in hopeful.iter().enumerate() {
            let path = search.best_before(self, &hopeful, &paths, index).filter(|path| path.total > 0.0);
            paths.push(path.unwrap_or(Path::EMPTY).with(candidate.logit + self.bias + grain));
        }
        let last = highest(&paths).filter(|&last| paths[last].total > 0.0);
        trace(&hopeful, last, |_, index| paths[index].previous)
    }

    /// The best `count` boundaries, or as many as there is room for.
    pub(super) fn decode_exactly(&self, candidates: &[Candidate], count: usize) -> Vec<Candidate> {
        // Each layer holds the best paths with one more boundary.
        let first = candidates.iter().map(|candidate| Path::EMPTY.with(candidate.logit)).collect();
        let extend = |paths: &Vec<Path>| {
            let mut search = Search::default();
            let step = |(index, candidate): (usize, &Candidate)| {
                search.best_before(self, candidates, paths, index).unwrap_or(Path::IMPOSSIBLE).with(candidate.logit)
            };
            Some(candidates.iter().enumerate().map(step).collect()).filter(|paths: &Vec<Path>| highest(paths).is_some())
        };
        let layers: Vec<Vec<Path>> = std::iter::successors(Some(first), extend).take(count).collect();
        let last = layers.last().and_then(|paths| highest(paths));
        trace(candidates, last, |depth, index| layers[layers.len() - 1 - depth][index].previous)
    }

    fn of_length(&self, steps: usize) -> f32 {
        self.regularity * self.lengths[steps.min(LONGEST)]
    }
}

/// The best boundaries that end with a candidate.
#[derive(Clone, Copy)]
struct Path {
    total: f32,
    previous: Option<usize>,
}

impl Path {
    const EMPTY: Self = Self { total: 0.0, previous: None };
    const IMPOSSIBLE: Self = Self { total: f32::NEG_INFINITY, previous: None };

    fn with(self, gain: f32) -> Self {
        Self { total: self.total + gain, ..self }
    }
}

/// Remembers the best of the paths that ended long ago, so that each candidate looks only at recent ones.
#[derive(Default)]
struct Search {
    first_recent: usize,
    best_distant: Option<usize>,
}

impl Search {
    fn best_before(&mut self, prior: &Prior, candidates: &[Candidate], paths: &[Path], index: usize) -> Option<Path> {
        let length = |earlier: usize| candidates[index].step - candidates[earlier].step;
        while length(self.first_recent) > LONGEST {
            let better = self.best_distant.filter(|&best| paths[best].total >= paths[self.first_recent].total);
            self.best_distant = better.or(Some(self.first_recent));
            self.first_recent += 1;
        }
        let earlier = self
            .best_distant
            .into_iter()
            .chain(self.first_recent..index)
            .filter(|&earlier| length(earlier) >= SHORTEST);
        let paths = earlier.map(|earlier| Path {
            total: paths[earlier].total + prior.of_length(length(earlier)),
            previous: Some(earlier),
        });
        paths.max_by(|a, b| a.total.total_cmp(&b.total))
    }
}

fn highest(paths: &[Path]) -> Option<usize> {
    (0..paths.len())
        .filter(|&index| paths[index].total.is_finite())
        .max_by(|&a, &b| paths[a].total.total_cmp(&paths[b].total))
}

/// Follows a path back from its last candidate. `previous` is also told how many steps back it is.
fn trace(
    candidates: &[Candidate],
    last: Option<usize>,
    previous: impl Fn(usize, usize) -> Option<usize>,
) -> Vec<Candidate> {
    let path =
        std::iter::successors(last.map(|last| (0, last)), |&(depth, index)| Some((depth + 1, previous(depth, index)?)));
    let mut found: Vec<Candidate> = path.map(|(_, index)| candidates[index]).collect();
    found.reverse();
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn prior(regularity: f32) -> Prior {
        Prior { regularity, ..Prior::fit([(64, 9.0), (32, 1.0)]) }
    }

    fn candidates(places: &[(usize, f32)]) -> Vec<Candidate> {
        places.iter().map(|&(step, logit)| Candidate { time: step as f64, step, logit }).collect()
    }

    #[test]
    fn a_usual_length_settles_a_near_tie() {
        let places = candidates(&[(10, 5.0), (66, 0.3), (74, 0.2), (138, 5.0)]);
        let steps = |found: Vec<Candidate>| found.iter().map(|found| found.step).collect::<Vec<_>>();
        assert_eq!(steps(prior(0.0).decode(&places, 0.0)), [10, 66, 74, 138]);
        assert_eq!(steps(prior(0.3).decode(&places, 0.0)), [10, 74, 138]);
        assert_eq!(steps(prior(0.3).decode(&places, -6.0)), [0; 0]);
        assert_eq!(steps(prior(0.0).decode_exactly(&places, 3)), [10, 66, 138]);
        assert_eq!(prior(0.0).decode_exactly(&places, 9).len(), 4);
    }

    #[test]
    fn only_doubt_makes_for_leniency() {
        let of = |logits: &[f32]| leniency(&candidates(&logits.iter().map(|&logit| (0, logit)).collect::<Vec<_>>()));
        assert!(of(&[20.0, -20.0, 20.0]).abs() < 1e-3);
        // Both of two even chances have an F of 2/3, so the threshold is 1/3.
        assert!((of(&[0.0, 0.0]) - 2f32.ln()).abs() < 1e-6);
        assert!(of(&[-4.0]) < 2.0 && of(&[]) < 2.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn no_choice_of_boundaries_beats_the_decoded_one(gaps in prop::collection::vec((1usize..200, -3.0f32..3.0), 0..9)) {
            let places: Vec<_> = gaps.iter().scan(0, |step, &(gap, logit)| { *step += gap; Some((*step, logit)) }).collect();
            let (prior, all) = (prior(0.2), candidates(&places));
            let total = |chosen: &[Candidate]| {
                let lengths = chosen.windows(2).map(|pair| pair[1].step - pair[0].step);
                lengths.map(|length| if length < SHORTEST { f32::NEG_INFINITY } else { prior.of_length(length) }).sum::<f32>()
                    + chosen.iter().map(|candidate| candidate.logit).sum::<f32>()
            };
            let (free, two) = (prior.decode(&all, 0.0), prior.decode_exactly(&all, 2));
            for choice in 0..1 << all.len() {
                let chosen: Vec<_> = (0..all.len()).filter(|index| choice >> index & 1 == 1).map(|index| all[index]).collect();
                prop_assert!(total(&chosen) <= total(&free) + 1e-4);
                prop_assert!(chosen.len() != 2 || total(&chosen) <= total(&two) + 1e-4);
            }
        }
    }
}
