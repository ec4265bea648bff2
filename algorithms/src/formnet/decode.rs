//! Chooses the boundaries among the candidates, by dynamic programming with a prior on the lengths of sections.

use serde::{Deserialize, Serialize};

use crate::networks::sigmoid;

/// The least length of a section in steps. The first and the last section may be shorter.
const SHORTEST: usize = 4;
/// The prior gives all sections of this many steps or more the same probability.
const LONGEST: usize = 320;
/// A section of fewer steps has a cost that grows as it gets shorter. It is four bars of 4/4 in eighth notes.
const SHORT: usize = 32;
/// A candidate with lower log-odds is pruned, unless a number of sections is asked for.
const PRUNING_LOGIT: f32 = -12.0;
/// The least threshold on the probability. Without it, the best candidate of any piece would become a boundary.
const LEAST_THRESHOLD: f32 = 0.15;

/// A time at which a section may start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Candidate {
    /// In seconds.
    pub time: f64,
    /// The step that starts there.
    pub step: usize,
    /// The network's log-odds of a boundary.
    pub logit: f32,
}

impl Candidate {
    pub fn times(candidates: &[Self]) -> Vec<f64> {
        candidates.iter().map(|candidate| candidate.time).collect()
    }
}

/// The threshold for one piece, in log-odds. It is lower where the network is unsure, so that such a piece is still divided.
///
/// It keeps every candidate whose probability exceeds half the best expected F-measure (Lipton, Elkan and
/// Naryanaswamy 2014).
pub(super) fn adaptive_threshold(candidates: &[Candidate]) -> f32 {
    let mut probabilities: Vec<f32> = candidates.iter().map(|candidate| sigmoid(candidate.logit)).collect();
    probabilities.sort_unstable_by(|a, b| b.total_cmp(a));
    let expected_boundaries: f32 = probabilities.iter().sum();
    let mut expected_hits = 0.0;
    let mut best_f_measure = 0.0f32;
    for (index, probability) in probabilities.iter().enumerate() {
        expected_hits += probability;
        let kept = index as f32 + 1.0;
        best_f_measure = best_f_measure.max(2.0 * expected_hits / (kept + expected_boundaries));
    }
    let threshold = (best_f_measure / 2.0).max(LEAST_THRESHOLD);
    -((1.0 - threshold) / threshold).ln()
}

/// A prior on the lengths of sections.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LengthPrior {
    /// Added to the log-odds of every boundary.
    bias: f32,
    /// The weight of the prior against the network's log-odds.
    #[serde(rename = "regularity")]
    weight: f32,
    /// The cost of a section of no length. It falls linearly to zero at [`SHORT`].
    ///
    /// A network that is unsure which of two bars starts a section marks both, though only one can be right.
    #[serde(default)]
    short_cost: f32,
    /// The log-probability of each length in steps, minus the mean over the training sections.
    lengths: Vec<f32>,
}

impl LengthPrior {
    /// Fits a smoothed histogram to the lengths of annotated sections in steps, each with a weight.
    pub fn fit(sections: impl IntoIterator<Item = (usize, f32)>) -> Self {
        let mut counts = vec![0.0; LONGEST + 1];
        for (length, weight) in sections.into_iter().filter(|&(length, _)| length <= LONGEST) {
            counts[length] += weight;
        }
        let total = counts.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        // Each count is averaged with the mean of similar lengths, so that an unseen length is not ruled out.
        let log_probability = |length: usize| {
            let similar = &counts[length * 3 / 4..(length * 4 / 3 + 2).min(LONGEST + 1)];
            let smoothed = f32::midpoint(counts[length], similar.iter().sum::<f32>() / similar.len() as f32);
            (smoothed / total + 1e-5).ln()
        };
        let logs: Vec<f32> = (0..=LONGEST).map(log_probability).collect();
        let mean = logs.iter().zip(&counts).map(|(log, count)| log * count).sum::<f32>() / total;
        // Two decimals keep the model's card short.
        let lengths = logs.iter().map(|log| ((log - mean) * 100.0).round() / 100.0).collect();
        Self { bias: 0.0, weight: 0.0, short_cost: 0.0, lengths }
    }

    pub fn with_settings(&self, bias: f32, weight: f32, short_cost: f32) -> Self {
        Self { bias, weight, short_cost, lengths: self.lengths.clone() }
    }

    pub fn is_valid(&self) -> bool {
        self.lengths.len() == LONGEST + 1
    }

    /// The boundaries with the highest sum of log-odds and prior. `offset` is added to the log-odds of each.
    ///
    /// The candidates must be in order of time.
    pub fn decode(&self, candidates: &[Candidate], offset: f32) -> Vec<Candidate> {
        let kept: Vec<Candidate> =
            candidates.iter().copied().filter(|candidate| candidate.logit + offset > PRUNING_LOGIT).collect();
        let mut paths: Vec<Path> = Vec::new();
        let mut search = Search::default();
        for (index, candidate) in kept.iter().enumerate() {
            // If no earlier path has a positive score, it is best to make this the first boundary.
            let before = search.best_before(self, &kept, &paths, index).filter(|path| path.score > 0.0);
            paths.push(before.unwrap_or(Path::EMPTY).plus(candidate.logit + self.bias + offset));
        }
        let last = best_path(&paths).filter(|&last| paths[last].score > 0.0);
        backtrack(&kept, last, |_, index| paths[index].previous)
    }

    /// The best `count` boundaries, or as many as there is room for.
    pub fn decode_exactly(&self, candidates: &[Candidate], count: usize) -> Vec<Candidate> {
        // Layer `n` holds the best paths of `n + 1` boundaries.
        let first_layer = candidates.iter().map(|candidate| Path::EMPTY.plus(candidate.logit)).collect();
        let layers = std::iter::successors(Some(first_layer), |paths: &Vec<Path>| self.extend(candidates, paths));
        let layers: Vec<Vec<Path>> = layers.take(count).collect();
        let last = layers.last().and_then(|paths| best_path(paths));
        backtrack(candidates, last, |depth, index| layers[layers.len() - 1 - depth][index].previous)
    }

    /// The best paths that have one boundary more than `paths`, or `None` if there is no room for another.
    fn extend(&self, candidates: &[Candidate], paths: &[Path]) -> Option<Vec<Path>> {
        let mut search = Search::default();
        let mut extended = Vec::with_capacity(candidates.len());
        for (index, candidate) in candidates.iter().enumerate() {
            let before = search.best_before(self, candidates, paths, index);
            extended.push(before.unwrap_or(Path::IMPOSSIBLE).plus(candidate.logit));
        }
        best_path(&extended).is_some().then_some(extended)
    }

    fn score_of_length(&self, steps: usize) -> f32 {
        let shortness = SHORT.saturating_sub(steps) as f32 / SHORT as f32;
        self.weight * self.lengths[steps.min(LONGEST)] - self.short_cost * shortness
    }
}

/// The best sequence of boundaries that ends at one candidate.
#[derive(Clone, Copy)]
struct Path {
    score: f32,
    /// The candidate before that one.
    previous: Option<usize>,
}

impl Path {
    const EMPTY: Self = Self { score: 0.0, previous: None };
    const IMPOSSIBLE: Self = Self { score: f32::NEG_INFINITY, previous: None };

    fn plus(self, gain: f32) -> Self {
        Self { score: self.score + gain, ..self }
    }
}

/// Finds the best predecessor of each candidate in turn.
///
/// The prior is flat beyond [`LONGEST`], so only the best of all candidates further back need be remembered.
/// That makes the decoder linear in the length of the piece.
#[derive(Default)]
struct Search {
    first_recent: usize,
    best_distant: Option<usize>,
}

impl Search {
    fn best_before(
        &mut self,
        prior: &LengthPrior,
        candidates: &[Candidate],
        paths: &[Path],
        index: usize,
    ) -> Option<Path> {
        let length = |earlier: usize| candidates[index].step - candidates[earlier].step;
        while length(self.first_recent) > LONGEST {
            let still_best = self.best_distant.filter(|&best| paths[best].score >= paths[self.first_recent].score);
            self.best_distant = still_best.or(Some(self.first_recent));
            self.first_recent += 1;
        }
        let predecessors = self.best_distant.into_iter().chain(self.first_recent..index);
        let continued = predecessors.filter(|&earlier| length(earlier) >= SHORTEST).map(|earlier| Path {
            score: paths[earlier].score + prior.score_of_length(length(earlier)),
            previous: Some(earlier),
        });
        continued.max_by(|a, b| a.score.total_cmp(&b.score))
    }
}

/// The index of the possible path with the highest score.
fn best_path(paths: &[Path]) -> Option<usize> {
    let possible = (0..paths.len()).filter(|&index| paths[index].score.is_finite());
    possible.max_by(|&a, &b| paths[a].score.total_cmp(&paths[b].score))
}

/// The candidates of the path that ends at `last`.
///
/// `previous` is given the number of candidates that follow one in the path, and then that candidate's index.
fn backtrack(
    candidates: &[Candidate],
    last: Option<usize>,
    previous: impl Fn(usize, usize) -> Option<usize>,
) -> Vec<Candidate> {
    let mut path = Vec::new();
    let mut current = last;
    while let Some(index) = current {
        current = previous(path.len(), index);
        path.push(candidates[index]);
    }
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn prior(weight: f32) -> LengthPrior {
        LengthPrior { weight, ..LengthPrior::fit([(64, 9.0), (32, 1.0)]) }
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
    fn of_two_unsure_neighbours_only_the_likelier_is_kept() {
        let places = candidates(&[(10, 5.0), (18, 4.0), (74, 0.6), (82, 0.9)]);
        let steps = |short_cost| Candidate::times(&prior(0.0).with_settings(0.0, 0.0, short_cost).decode(&places, 0.0));
        assert_eq!(steps(0.0), [10.0, 18.0, 74.0, 82.0]);
        assert_eq!(steps(2.5), [10.0, 18.0, 82.0]);
    }

    #[test]
    fn the_threshold_falls_only_where_the_network_is_unsure() {
        let of = |logits: &[f32]| {
            adaptive_threshold(&candidates(&logits.iter().map(|&logit| (0, logit)).collect::<Vec<_>>()))
        };
        assert!(of(&[20.0, -20.0, 20.0]).abs() < 1e-3);
        // Keeping both of two candidates with probability 1/2 has an expected F of 2/3, so the threshold is 1/3.
        assert!((of(&[0.0, 0.0]) + 2f32.ln()).abs() < 1e-6);
        assert!(of(&[-4.0]) > -2.0 && of(&[]) > -2.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn no_choice_of_boundaries_beats_the_decoded_one(gaps in prop::collection::vec((1usize..200, -3.0f32..3.0), 0..9)) {
            let places: Vec<_> = gaps.iter().scan(0, |step, &(gap, logit)| { *step += gap; Some((*step, logit)) }).collect();
            let prior = LengthPrior { short_cost: 1.0, ..prior(0.2) };
            let all = candidates(&places);
            let total = |chosen: &[Candidate]| {
                let lengths = chosen.windows(2).map(|pair| pair[1].step - pair[0].step);
                lengths.map(|length| if length < SHORTEST { f32::NEG_INFINITY } else { prior.score_of_length(length) }).sum::<f32>()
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
