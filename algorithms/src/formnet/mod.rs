//! sectio's own method: one network reads a whole piece, and gives boundaries, groups and names.
//!
//! 1. `features` divides the piece into steps, and describes each by its sound and by how its surroundings repeat.
//!    It first parts a long recording into its pieces, and all that follows is done for each.
//! 2. The network turns that into `logits` for each step.
//! 3. `candidates` lists where a section may start, and `decode` picks among those with a prior on section lengths.
//! 4. `pairs` compares the segments, and `similarity` groups them.
//! 5. `names` names them, if the piece is a song.

mod candidates;
mod decode;
mod features;
mod generation;
mod logits;
mod model;
mod names;
mod pairs;
mod postprocessing;
mod similarity;
mod training;

use schemars::JsonSchema;
use sectio_core::{
    About, Boundaries, BoundaryMethod, Curve, GroupingMethod, Groups, Input, Level, Model, Plugin, Result,
};
use serde::{Deserialize, Serialize};

use self::decode::Candidate;
#[cfg(feature = "train")]
pub(crate) use self::features::{COLUMNS, FEATURE_COLUMNS, LINKS};
#[cfg(feature = "train")]
pub(crate) use self::logits::OUTPUTS;
use self::model::{Prediction, load_network, predict};
use self::names::NameProbabilities;
use self::pairs::SegmentPairs;
use crate::networks::{check_network, sigmoid};

/// The id of the boundary method and of the grouping method.
pub const ID: &str = "formnet";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FormBoundaries {
    /// How finely the piece is divided. It is added to the log-odds of each boundary, so above 0 there are more.
    #[schemars(range(min = -8, max = 8))]
    grain: f32,
    /// The number of sections, in place of `grain`.
    #[schemars(range(min = 1, max = 1000))]
    sections: Option<usize>,
    /// A file that `sectio train` wrote. Left out, the shipped model is used.
    model: Model<Self>,
}

impl Plugin for FormBoundaries {
    fn about() -> About {
        About::new(ID, "A trained network that reads repetition and contrast across the whole piece")
            .with_own_features_of_media()
    }

    fn check(&self) -> Result<()> {
        check_network(&self.model, load_network)
    }

    fn shipped_model() -> Option<&'static [u8]> {
        static SHIPPED: &[u8] = include_bytes!("../../models/formnet.onnx");
        Some(SHIPPED)
    }
}

impl BoundaryMethod for FormBoundaries {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        let pieces = predict(&self.model, input)?;
        let candidates: Vec<_> = pieces.iter().map(|piece| piece.candidates(input)).collect();
        let each = || pieces.iter().zip(&candidates);
        let sections = match self.sections {
            Some(count) => best_boundaries(&pieces, &candidates, count - 1),
            None => each().flat_map(|(piece, own)| piece.postprocessing.sections(own, self.grain)).collect(),
        };
        let cuts = Candidate::times(&sections);
        let phrases: Vec<_> = each()
            .flat_map(|(piece, own)| piece.postprocessing.phrases(&piece.logits(), own, &cuts, self.grain))
            .collect();
        let (times, values) = pieces.iter().flat_map(|piece| piece.logits().boundary_probabilities()).unzip();
        Ok(Boundaries {
            cuts,
            confidences: Some(sections.iter().map(|candidate| sigmoid(candidate.logit)).collect()),
            levels: [&sections, &phrases].map(|level| Level { cuts: Candidate::times(level), groups: None }).into(),
            curve: (!pieces.is_empty()).then_some(Curve { times, values }),
        })
    }
}

/// The best `count` of the candidates of all pieces.
fn best_boundaries(pieces: &[Prediction], candidates: &[Vec<Candidate>], count: usize) -> Vec<Candidate> {
    let (mut all, mut earlier_steps) = (Vec::new(), 0);
    for (piece, own) in pieces.iter().zip(candidates) {
        all.extend(own.iter().map(|&candidate| Candidate { step: earlier_steps + candidate.step, ..candidate }));
        earlier_steps += piece.features.steps();
    }
    pieces.first().map_or_else(Vec::new, |first| first.postprocessing.prior.decode_exactly(&all, count))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct FormGroups {
    /// A name that is less probable than this is withheld.
    #[schemars(range(min = 0, max = 1))]
    certainty: f32,
    /// A file that `sectio train` wrote. Left out, the shipped model is used.
    model: Model<FormBoundaries>,
}

impl Default for FormGroups {
    fn default() -> Self {
        Self { certainty: 0.3, model: Model::default() }
    }
}

impl Plugin for FormGroups {
    fn about() -> About {
        About::new(ID, "Groups by a learned similarity, and names such as verse and chorus")
            .with_own_features_of_media()
    }

    fn check(&self) -> Result<()> {
        check_network(&self.model, load_network)
    }

    fn shipped_model() -> Option<&'static [u8]> {
        FormBoundaries::shipped_model()
    }
}

impl GroupingMethod for FormGroups {
    fn groups(&self, input: &Input, boundaries: &[f64]) -> Result<Groups> {
        let pieces = predict(&self.model, input)?;
        let count = boundaries.len() - 1;
        let (mut groups, mut names) = (vec![0; count], vec![None; count]);
        // A segment belongs to the piece in which its middle lies, and is grouped only with others of that piece.
        let middles: Vec<f64> = boundaries.windows(2).map(|pair| f64::midpoint(pair[0], pair[1])).collect();
        let mut end = count;
        for (index, piece) in pieces.iter().enumerate().rev() {
            let start = piece.features.seconds().start;
            let first = if index == 0 { 0 } else { middles.partition_point(|&middle| middle < start) };
            let own = &boundaries[first..=end];
            let probabilities = NameProbabilities::of(&piece.logits(), own);
            let own_groups =
                piece.postprocessing.similarity.groups(&SegmentPairs::of(&piece.features, own)?, &probabilities);
            for (segment, (name, probability)) in probabilities.most_probable(&own_groups).into_iter().enumerate() {
                groups[first + segment] = first + own_groups[segment];
                // A piece in one section has no form to name.
                names[first + segment] = (probability >= self.certainty && own_groups.len() > 1).then_some(name);
            }
            end = first;
        }
        Ok(Groups { groups, names: Some(names) })
    }
}
