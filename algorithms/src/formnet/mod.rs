//! sectio's own method: one network reads a whole piece, and gives boundaries, groups and names.
//!
//! Each step of a regular grid is [described](Description) by its sound and by how its surroundings repeat. The network
//! turns that into a [`Reading`]. A [`Prior`] on lengths picks the boundaries, and a [`Likeness`] groups the segments.

mod candidates;
mod decode;
pub(crate) mod describe;
mod likeness;
mod model;
mod reading;

use std::sync::{Arc, LazyLock, OnceLock};

use ndarray::Array2;
use schemars::JsonSchema;
use sectio_core::{
    About, Boundaries, BoundaryMethod, Error, Fingerprint, GridKind, GroupingMethod, Groups, Input, Level, ModelFile,
    Plugin, Result,
};
use serde::{Deserialize, Serialize};

pub use self::decode::{Candidate, Prior, leniency};
pub use self::describe::{COLUMNS, Description, Roughness};
pub use self::likeness::{Likeness, Pairs, TRAITS};
use self::model::Model;
pub use self::model::{Card, Tuning};
pub use self::reading::{BOUNDARY, DOWNBEAT, NAMES, OUTPUTS, Reading};
use crate::networks::sigmoid;

/// The method's id.
pub const ID: &str = "formnet";
/// Phrases are what this much more grain finds, besides the sections.
const PHRASE_GRAIN: f32 = 2.0;
/// Log-odds that outweigh all others.
const CERTAIN: f32 = 1e3;

static SHIPPED: LazyLock<Result<Model>> = LazyLock::new(|| Model::load(include_bytes!("../../models/formnet.onnx")));

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Weights {
    /// A file that `sectio train` wrote. Left out, the shipped model is used.
    model: Option<ModelFile>,
    #[serde(skip)]
    loaded: OnceLock<Result<Model>>,
}

/// A piece that has sections, and the network's output for it.
struct Heard {
    description: Description,
    logits: Array2<f32>,
}

impl Weights {
    fn model(&self) -> Result<&Model> {
        let own = |file: &ModelFile| Model::load(file.bytes()).map_err(|error| error.in_file(file.path()));
        let model = self.model.as_ref().map_or_else(|| &*SHIPPED, |file| self.loaded.get_or_init(|| own(file)));
        model.as_ref().map_err(Error::clone)
    }

    fn check(&self) -> Result<()> {
        self.model.as_ref().map_or(Ok(()), |_| self.model().map(drop).map_err(Error::usage))
    }

    fn was_trained_on(&self, file: Fingerprint) -> bool {
        self.model().is_ok_and(|model| model.card.trained_on.contains(&file))
    }

    /// Runs the network once for boundaries and groups.
    fn hear(&self, input: &Input) -> Result<(&Tuning, Arc<Option<Heard>>)> {
        let model = self.model()?;
        let hear = |description| Ok(Heard { logits: model.logits(&description)?, description });
        Ok((
            model.tuning(input.piece().media())?,
            input.shared(&self.model, || Description::of(input, None)?.map(hear).transpose())?,
        ))
    }
}

impl Heard {
    fn reading(&self) -> Reading<'_> {
        Reading { description: &self.description, logits: self.logits.view() }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FormBoundaries {
    /// How finely the piece is divided. It is added to the log-odds of each boundary, so above 0 there are more.
    #[schemars(range(min = -8, max = 8))]
    grain: f32,
    /// The number of sections, in place of `grain`.
    #[schemars(range(min = 1, max = 1000))]
    sections: Option<usize>,
    #[serde(flatten)]
    weights: Weights,
}

impl Plugin for FormBoundaries {
    fn about() -> About {
        About::new(ID, "A trained network that reads repetition and contrast across the whole piece")
            .with_own_features_of_media()
    }

    fn check(&self) -> Result<()> {
        self.weights.check()
    }
}

impl BoundaryMethod for FormBoundaries {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        let (Tuning { prior, .. }, heard) = self.weights.hear(input)?;
        let mut candidates = match heard.as_ref().as_ref().map(Heard::reading) {
            Some(reading) if input.grid().kind() == GridKind::Bar => reading.candidates_on(input.grid().edges()),
            Some(reading) => reading.candidates(&input.piece().known_bars()),
            None => Vec::new(),
        };
        let grain = self.grain + leniency(&candidates);
        let sections = match self.sections {
            Some(count) => prior.decode_exactly(&candidates, count - 1),
            None => prior.decode(&candidates, grain),
        };
        candidates
            .iter_mut()
            .filter(|candidate| sections.contains(candidate))
            .for_each(|candidate| candidate.logit = CERTAIN);
        let phrases = prior.decode(&candidates, grain + PHRASE_GRAIN);
        let times = |found: &[Candidate]| found.iter().map(|candidate| candidate.time).collect::<Vec<_>>();
        Ok(Boundaries {
            cuts: times(&sections),
            confidences: Some(sections.iter().map(|candidate| sigmoid(candidate.logit)).collect()),
            levels: [&sections, &phrases].map(|level| Level { cuts: times(level), groups: None }).into(),
        })
    }

    fn was_trained_on(&self, file: Fingerprint) -> bool {
        self.weights.was_trained_on(file)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct FormGroups {
    /// A name that is less probable than this is withheld.
    #[schemars(range(min = 0, max = 1))]
    certainty: f32,
    #[serde(flatten)]
    weights: Weights,
}

impl Default for FormGroups {
    fn default() -> Self {
        Self { certainty: 0.3, weights: Weights::default() }
    }
}

impl Plugin for FormGroups {
    fn about() -> About {
        About::new(ID, "Groups by a learned likeness, and names such as verse and chorus").with_own_features_of_media()
    }

    fn check(&self) -> Result<()> {
        self.weights.check()
    }
}

impl GroupingMethod for FormGroups {
    fn groups(&self, input: &Input, boundaries: &[f64]) -> Result<Groups> {
        let ((Tuning { likeness, .. }, heard), count) = (self.weights.hear(input)?, boundaries.len() - 1);
        let Some(heard) = &*heard else { return Ok(Groups { groups: vec![0; count], names: Some(vec![None; count]) }) };
        let groups = likeness.groups(&Pairs::of(&heard.description, boundaries)?);
        let names = heard.reading().names(boundaries, &groups).into_iter();
        // A piece in one section has no form to name.
        let names = names.map(|(name, chance)| (chance >= self.certainty && count > 1).then_some(name)).collect();
        Ok(Groups { groups, names: Some(names) })
    }

    fn was_trained_on(&self, file: Fingerprint) -> bool {
        self.weights.was_trained_on(file)
    }
}
