//! From music to an estimate: one feature, one boundary method, one grouping.

use std::sync::Arc;

use sectio_algorithms::NO_GROUPING;
use sectio_core::{
    About, Boundaries, BoundaryMethod, Choice, Configured, Error, Estimate, Fingerprint, GridKind, GroupingMethod,
    Groups, Input, MediaKind, Piece, Registry, Result, Segmentation,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Music;

/// Stands for the feature where no method reads the chosen one.
const OWN_FEATURE: &str = "own";
/// Anything shorter is one section.
const SHORTEST_WITH_SECTIONS: f64 = 10.0;

/// A way to find sections.
#[derive(Clone)]
pub struct Pipeline {
    /// The feature for the methods that read one.
    pub feature: Choice,
    /// The time grid. Left out, each method uses the one that it was designed for.
    pub sync: Option<GridKind>,
    /// The boundary method.
    pub boundaries: Configured<dyn BoundaryMethod>,
    /// The grouping method.
    pub grouping: Configured<dyn GroupingMethod>,
    /// The seed from which every method's own is derived.
    pub seed: u64,
}

/// An estimate, and the grid on which it was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysed {
    /// The sections.
    pub estimate: Estimate,
    /// The grid of the first method that used one. It is finer than intended where no beats or bars are known.
    pub grid: Option<GridKind>,
}

#[derive(Serialize, Deserialize)]
struct OnGrid<T> {
    value: T,
    grid: Option<GridKind>,
}

impl Pipeline {
    /// Checks the three choices against the registry.
    pub fn new(registry: &Registry, feature: &Choice, boundaries: &Choice, grouping: &Choice) -> Result<Self> {
        Ok(Self {
            feature: registry.features.configure(feature)?.choice,
            sync: None,
            boundaries: registry.boundaries.configure(boundaries)?,
            grouping: registry.groupings.configure(grouping)?,
            seed: 0,
        })
    }

    /// Finds the boundaries of the music, and groups the segments between them.
    pub fn analyse(&self, music: &Music) -> Result<Analysed> {
        let (about, duration) = (&self.boundaries.about, music.duration()?);
        let found = self.stage(music, about, ("boundaries", &self.boundaries.choice), |input| {
            // A method without a grid is a control or comes from elsewhere, and is taken at its word.
            if about.sync.is_some() && !has_sections(music, input, about)? {
                return Ok(Boundaries::default());
            }
            let found = self.boundaries.plugin.boundaries(input)?;
            Estimate::assemble(0.0, duration, found.clone(), None).map_err(invalid)?;
            Ok(found)
        })?;
        let grouped = self.group(music, 0.0, duration, found.value.clone())?;
        Ok(Analysed { grid: found.grid.or(grouped.grid), ..grouped })
    }

    /// Groups the segments between given boundaries, which stay exactly as they are.
    pub fn analyse_within(&self, music: &Music, given: &Segmentation) -> Result<Analysed> {
        self.group(music, given.start(), given.end(), given.cuts().to_vec().into())
    }

    /// Whether either method reads the chosen feature.
    pub fn reads_feature(&self) -> bool {
        self.boundaries.about.reads_feature || self.grouping.about.reads_feature
    }

    /// The same for music of one kind. Without media, a method that would pick its own features reads the chosen one.
    #[must_use]
    pub(crate) fn for_media(mut self, media: MediaKind) -> Self {
        for about in [&mut self.boundaries.about, &mut self.grouping.about] {
            about.reads_feature = about.reads_feature_of(media);
        }
        self
    }

    /// The grid that [`Analysed::grid`] is unless it had to fall back.
    pub fn intended_grid(&self) -> Option<GridKind> {
        self.grid_for(&self.boundaries.about).or(self.grid_for(&self.grouping.about))
    }

    /// Why a result is not on the intended grid, if it is not.
    pub fn fall_back_note(&self, analysed: &Analysed) -> Option<&'static str> {
        analysed.grid.filter(|&grid| Some(grid) != self.intended_grid()).map(GridKind::fall_back_note)
    }

    /// Whether either method has this id.
    pub(crate) fn uses(&self, id: &str) -> bool {
        self.boundaries.about.id == id || self.grouping.about.id == id
    }

    /// The id of a method that was fitted on the file.
    pub(crate) fn method_trained_on(&self, file: Fingerprint) -> Option<&str> {
        let boundaries = self.boundaries.plugin.was_trained_on(file).then_some(&self.boundaries.about.id);
        boundaries.or(self.grouping.plugin.was_trained_on(file).then_some(&self.grouping.about.id)).map(String::as_str)
    }

    /// The feature's id as tables show it.
    pub(crate) fn feature_id(&self) -> &str {
        if self.reads_feature() { &self.feature.id } else { OWN_FEATURE }
    }

    /// The configuration with the value of every parameter, as it is stored beside an estimate made on `grid`.
    pub(crate) fn describe(&self, grid: Option<GridKind>) -> Value {
        json!({
            "feature": if self.reads_feature() { json!(self.feature) } else { json!({ "id": OWN_FEATURE }) },
            "sync": grid,
            "boundaries": self.boundaries.choice,
            "grouping": self.grouping.choice,
            "versions": { "boundaries": self.boundaries.about.version, "grouping": self.grouping.about.version },
            "seed": self.seed,
        })
    }

    fn grid_for(&self, method: &About) -> Option<GridKind> {
        method.sync.map(|designed_for| self.sync.unwrap_or(designed_for))
    }

    fn group(&self, music: &Music, start: f64, end: f64, mut found: Boundaries) -> Result<Analysed> {
        if self.grouping.about.id == NO_GROUPING {
            return Ok(Analysed { estimate: Estimate::assemble(start, end, found, None)?, grid: None });
        }
        let groups_between = |cuts: &[f64]| -> Result<Arc<OnGrid<Groups>>> {
            let boundaries = [&[start], cuts, &[end]].concat();
            self.stage(music, &self.grouping.about, ("groups", &self.grouping.choice, &boundaries), |input| {
                let groups = self.grouping.plugin.groups(input, &boundaries)?;
                Estimate::assemble(start, end, cuts.to_vec().into(), Some(groups.clone())).map_err(invalid)?;
                Ok(groups)
            })
        };
        let groups = groups_between(&found.cuts)?;
        for level in found.levels.iter_mut().filter(|level| level.groups.is_none()) {
            level.groups = Some(groups_between(&level.cuts)?.value.groups.clone());
        }
        Ok(Analysed { estimate: Estimate::assemble(start, end, found, Some(groups.value.clone()))?, grid: groups.grid })
    }

    /// Runs a method once for all the pipelines that would hand it the same input.
    fn stage<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &self,
        music: &Music,
        method: &About,
        arguments: impl Serialize,
        run: impl FnOnce(&Input) -> Result<T>,
    ) -> Result<Arc<OnGrid<T>>> {
        if !method.media.contains(&music.media()) {
            return Err(Error::not_applicable(format!("`{}` does not work on {}", method.id, music.media())));
        }
        let feature = method.reads_feature_of(music.media()).then_some(&self.feature);
        let (sync, duration) = (self.grid_for(method), music.duration()?);
        let inputs = (arguments, method.version, feature, sync, music.beats_key()?, duration, self.seed);
        let code: Vec<_> = music.outside_code().chain([&method.code]).collect();
        let result = music.stages.run_plugins(&code, inputs, || {
            // The length stands for the content, so that tags, markers and containers do not change the result.
            let seed = self.seed ^ ((duration * 1e3).round() as u64).rotate_left(32);
            let input = Input::new(music, &self.feature, sync.unwrap_or(GridKind::Frame), seed)?;
            Ok(OnGrid { value: run(&input)?, grid: sync.map(|_| input.grid().kind()) })
        });
        result.map_err(|error| error.context(&method.id))
    }
}

/// False for a short clip, a steady sound or a feature that never changes, where any boundary would be invented.
fn has_sections(music: &Music, input: &Input, method: &About) -> Result<bool> {
    let changes = !method.reads_feature || {
        let frames = input.frames()?;
        let values = frames.values();
        values.outer_iter().any(|row| row != values.row(0))
    };
    let is_steady = || match (music.audio(), music.score()) {
        (Ok(audio), _) => sectio_features::is_steady_sound(audio),
        (_, score) => Ok(score.is_ok_and(|score| sectio_features::is_one_chord(&score))),
    };
    Ok(changes && input.grid().duration() >= SHORTEST_WITH_SECTIONS && !*music.stages.run("steady", is_steady)?)
}

fn invalid(cause: Error) -> Error {
    Error::failed(format!("the result is not valid: {cause}"))
}
