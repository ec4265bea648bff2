//! Ordinal linear discriminant analysis: clustering along time, in a space that was trained to part successive sections.
//!
//! McFee and Ellis, "Learning to segment songs with ordinal linear discriminant analysis", ICASSP 2014.
//! To train it, add each piece's [`Description`] to a [`Scatter`], fit a [`Transform`], and make that a [`Model`].

mod description;
mod model;
mod repetitions;
mod transform;
mod ward;

use std::sync::OnceLock;

use schemars::JsonSchema;
use sectio_core::{
    About, Boundaries, BoundaryMethod, Error, Fingerprint, Input, Level, MediaKind, ModelFile, Plugin, Result,
};
use serde::{Deserialize, Serialize};

pub use self::description::Description;
pub use self::model::Model;
pub use self::transform::{Scatter, Transform};
pub use self::ward::Tree;
use crate::steps::held::settle;

const SHIPPED_MODEL: &[u8] = include_bytes!("../../models/olda.json");

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct OrdinalDiscriminants {
    /// A file that `sectio train` wrote. Left out, the shipped model is used.
    model: Option<ModelFile>,
    /// The number of segments. Left out, the method chooses it.
    #[schemars(range(min = 1, max = 1000))]
    segments: Option<usize>,
    /// The cost of a segment, as a multiple of the model's own. A higher one gives fewer.
    #[schemars(range(min = 0, max = 100))]
    penalty: f32,
    /// The most levels in the hierarchy.
    #[schemars(range(min = 1, max = 32))]
    levels: usize,
    #[serde(skip)]
    loaded: OnceLock<Result<Model>>,
}

impl Default for OrdinalDiscriminants {
    fn default() -> Self {
        Self { model: None, segments: None, penalty: 1.0, levels: 10, loaded: OnceLock::new() }
    }
}

impl Plugin for OrdinalDiscriminants {
    fn about() -> About {
        About::new("olda", "Clustering along time of timbre, pitch and repetition, under a learned transform")
            .citing("McFee and Ellis (2014), Learning to segment songs with ordinal linear discriminant analysis")
            .for_media(&[MediaKind::Audio, MediaKind::Features])
            .with_own_features()
    }

    fn check(&self) -> Result<()> {
        let loaded = self.model.as_ref().map(|_| self.loaded()).transpose();
        loaded.map(drop).map_err(|error| Error::usage(error.context("`model`")))
    }
}

impl BoundaryMethod for OrdinalDiscriminants {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        let Some(description) = Description::of(input)? else {
            return Ok(Boundaries { levels: vec![Level { cuts: Vec::new(), groups: None }], ..Boundaries::default() });
        };
        let model = self.loaded()?;
        let tree = Tree::grow(&description, &model.transform);
        let segments = self.segments.unwrap_or_else(|| tree.best_count(self.penalty * model.penalty));
        let levels =
            tree.spread_counts(self.levels).into_iter().map(|count| Level { cuts: tree.cuts(count), groups: None });
        let cuts = settle(&tree.cuts(segments), description.sound().view(), input.grid());
        Ok(Boundaries { cuts, confidences: None, levels: levels.collect() })
    }

    fn was_trained_on(&self, file: Fingerprint) -> bool {
        self.loaded().is_ok_and(|model| model.trained_on.contains(&file))
    }
}

impl OrdinalDiscriminants {
    fn loaded(&self) -> Result<&Model> {
        let load = || Model::from_bytes(self.model.as_ref().map_or(SHIPPED_MODEL, ModelFile::bytes));
        self.loaded.get_or_init(load).as_ref().map_err(Error::clone)
    }
}

#[cfg(test)]
mod tests {
    use sectio_core::GridKind;

    use super::*;
    use crate::testing::{cut_beats, melodies, textures, with_input};

    #[test]
    fn changes_of_sound_and_of_repetition_are_cut() {
        let cuts = cut_beats(&OrdinalDiscriminants::default(), melodies("ABACBC", 32));
        assert!(cuts.len() == 5 && cuts.iter().zip(1..).all(|(cut, nth)| cut.abs_diff(32 * nth) <= 1), "{cuts:?}");
        let method = OrdinalDiscriminants { segments: Some(5), ..OrdinalDiscriminants::default() };
        assert_eq!(cut_beats(&method, textures("ABACB", 32)), [32, 64, 96, 128]);
    }

    #[test]
    fn the_levels_of_a_long_piece_are_few_and_nested() {
        let (method, rows) = (OrdinalDiscriminants::default(), melodies(&"ABACD".repeat(6), 32));
        let levels = with_input(GridKind::Beat, rows, |input| method.boundaries(input)).unwrap().levels;
        assert_eq!(levels.len(), 10);
        assert_eq!([levels[0].cuts.len() + 1, levels[9].cuts.len() + 1], [10, 48]);
        assert!(levels.windows(2).all(|pair| pair[0].cuts.iter().all(|cut| pair[1].cuts.contains(cut))));
    }
}
