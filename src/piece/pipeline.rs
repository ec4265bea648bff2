//! From music to an estimate: one feature, one source of boundaries, and perhaps a grouping.

use std::collections::BTreeMap;
use std::sync::Arc;

use sectio_core::{
    About, Boundaries, Choice, Configured, Error, Estimate, Fingerprint, GridKind, Groups, MediaKind, Piece, Registry,
    Result, Segmentation,
};
use serde_json::{Value, json};

use super::embeddings::{embedding_of, is_embedding};
use super::method_call::{MethodCall, OnGrid};
use super::{Beats, BoundarySource, GroupingSource, ImportedEstimate, Music, NO_GROUPING, NoSections};

/// How tables name the feature where no method reads the chosen one.
const OWN_FEATURE: &str = "own";

/// A way to find sections.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// The feature for the methods that read one.
    pub feature: Choice,
    /// The time grid. Left out, each method uses the one that it was designed for.
    pub sync: Option<GridKind>,
    /// Where the boundaries come from.
    pub boundaries: BoundarySource,
    /// Where the groups come from. Left out, the segments stay unlabelled.
    pub grouping: Option<GroupingSource>,
    /// The seed from which every method's own is derived.
    pub seed: u64,
}

/// An estimate, and the time grid on which it was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysed {
    /// The sections.
    pub estimate: Estimate,
    /// The time grid of the first method that used one. It is finer than intended where no beats or bars are known.
    pub grid: Option<GridKind>,
    /// Why the piece is one section, if the boundary method was not asked.
    pub no_sections: Option<NoSections>,
}

/// What a run knows of a track and hands to a pipeline. No method sees any of it.
#[derive(Default)]
pub(crate) struct Given {
    /// For [`BoundarySource::Reference`].
    pub reference: Option<Segmentation>,
    /// The track's estimate in each folder of estimations that has a file for it, by the folder's id.
    pub estimations: Arc<BTreeMap<String, Result<ImportedEstimate>>>,
}

impl Given {
    fn estimation(&self, id: &str) -> Result<&ImportedEstimate> {
        let absent = || Error::not_applicable("the folder has no estimation of the track").context(id);
        self.estimations.get(id).ok_or_else(absent)?.as_ref().map_err(Error::clone)
    }
}

impl Pipeline {
    /// Checks the three choices against the registry. The grouping `none` leaves the segments unlabelled.
    ///
    /// A feature that is no plugin, and has a `rate`, is an embedding: see [`Music::open`].
    pub fn new(registry: &Registry, feature: &Choice, boundaries: &Choice, grouping: &Choice) -> Result<Self> {
        let feature = if is_embedding(feature, registry) {
            embedding_of(feature).map(|_| feature.clone())?
        } else {
            registry.features.configure(feature)?.choice
        };
        Ok(Self {
            feature,
            sync: None,
            boundaries: BoundarySource::choose(registry, boundaries)?,
            grouping: GroupingSource::choose(registry, grouping)?,
            seed: 0,
        })
    }

    /// Finds the boundaries of the music, and groups the segments between them.
    pub fn analyse(&self, music: &Music) -> Result<Analysed> {
        self.analyse_given(music, &Given::default())
    }

    /// Groups the segments between given boundaries, which stay exactly as they are.
    pub fn analyse_within(&self, music: &Music, sections: &Segmentation) -> Result<Analysed> {
        let of_reference = Self { boundaries: BoundarySource::Reference, ..self.clone() };
        of_reference.analyse_given(music, &Given { reference: Some(sections.clone()), ..Given::default() })
    }

    pub(crate) fn analyse_given(&self, music: &Music, given: &Given) -> Result<Analysed> {
        let (mut start, mut end) = (0.0, music.duration()?);
        let OnGrid { value: found, mut grid } = match &self.boundaries {
            BoundarySource::Method(method) => OnGrid::clone(&*self.call(method, music).boundaries(music)?),
            BoundarySource::Estimations(id) => OnGrid { value: Ok(given.estimation(id)?.boundaries(end)), grid: None },
            BoundarySource::Reference => {
                let lacking = "`reference` boundaries come from a dataset's annotations: use `sectio run`";
                let sections = given.reference.as_ref().ok_or_else(|| Error::usage(lacking))?;
                (start, end) = (sections.start(), sections.end());
                OnGrid { value: Ok(Boundaries::from(sections.cuts().to_vec())), grid: None }
            }
        };
        let no_sections = found.as_ref().err().copied();
        let mut found = found.unwrap_or_default();
        let mut groups = None;
        if let Some(grouping) = &self.grouping {
            let groups_between = |cuts: &[f64]| self.groups(grouping, music, given, &[&[start], cuts, &[end]].concat());
            let of_sections = groups_between(&found.cuts)?;
            grid = grid.or(of_sections.grid);
            groups = Some(of_sections.value);
            for level in found.levels.iter_mut().filter(|level| level.groups.is_none()) {
                level.groups = Some(groups_between(&level.cuts)?.value.groups);
            }
        }
        Ok(Analysed { estimate: Estimate::assemble(start, end, found, groups)?, grid, no_sections })
    }

    fn groups(
        &self,
        grouping: &GroupingSource,
        music: &Music,
        given: &Given,
        boundaries: &[f64],
    ) -> Result<OnGrid<Groups>> {
        match grouping {
            GroupingSource::Method(method) => Ok(OnGrid::clone(&*self.call(method, music).groups(music, boundaries)?)),
            GroupingSource::Estimations(id) => {
                let groups = given.estimation(id)?.groups(boundaries).map_err(|error| error.context(id))?;
                Ok(OnGrid { value: groups, grid: None })
            }
        }
    }

    /// A method with the part of this pipeline that it says it reads.
    fn call<'a, T: ?Sized>(&'a self, method: &'a Configured<T>, music: &Music) -> MethodCall<'a, T> {
        let feature = method.about.reads_feature_of(music.media()).then_some(&self.feature);
        MethodCall { method, feature, sync: self.grid_for(&method.about), seed: self.seed }
    }

    fn grid_for(&self, method: &About) -> Option<GridKind> {
        method.sync.map(|designed_for| self.sync.unwrap_or(designed_for))
    }

    /// Each of its methods with its parameters, the boundary method first.
    pub(crate) fn methods(&self) -> impl Iterator<Item = (&About, &Choice)> {
        let boundaries = self.boundaries.method().map(|method| (&method.about, &method.choice));
        let grouping = self.grouping.as_ref().and_then(GroupingSource::method);
        boundaries.into_iter().chain(grouping.map(|method| (&method.about, &method.choice)))
    }

    /// Whether a method reads the chosen feature of this kind of piece.
    pub fn reads_feature_of(&self, media: MediaKind) -> bool {
        self.methods().any(|(about, _)| about.reads_feature_of(media))
    }

    /// The time grid that [`Analysed::grid`] is unless it had to fall back.
    pub fn intended_grid(&self) -> Option<GridKind> {
        self.methods().find_map(|(about, _)| self.grid_for(about))
    }

    /// Why a result is not on the intended time grid, if it is not.
    pub fn fall_back_note(&self, analysed: &Analysed) -> Option<&'static str> {
        analysed.grid.filter(|&grid| Some(grid) != self.intended_grid()).map(GridKind::fall_back_note)
    }

    /// All that a user should be told about a result.
    pub fn notes(&self, analysed: &Analysed) -> impl Iterator<Item = String> + use<> {
        let no_sections = analysed.no_sections.map(|reason| reason.to_string());
        self.fall_back_note(analysed).map(str::to_owned).into_iter().chain(no_sections)
    }

    /// Whether one of its methods has this id.
    pub(crate) fn uses(&self, id: &str) -> bool {
        self.methods().any(|(about, _)| about.id == id)
    }

    /// The id of a method that was fitted on the file. If both were, it is the boundary method's.
    pub(crate) fn method_trained_on(&self, file: Fingerprint) -> Option<&str> {
        let boundaries = self.boundaries.method().filter(|method| method.was_trained_on(file));
        let grouping = self.grouping.as_ref().and_then(GroupingSource::method);
        let grouping = grouping.filter(|method| method.was_trained_on(file));
        boundaries.map(|method| &*method.about.id).or(grouping.map(|method| &*method.about.id))
    }

    /// The feature's id as tables show it for this kind of piece.
    pub(crate) fn feature_id(&self, media: MediaKind) -> &str {
        if self.reads_feature_of(media) { &self.feature.id } else { OWN_FEATURE }
    }

    /// The grouping's id as tables show it.
    pub(crate) fn grouping_id(&self) -> &str {
        self.grouping.as_ref().map_or(NO_GROUPING, GroupingSource::id)
    }

    /// The value of every parameter, for this kind of piece on this time grid.
    pub(crate) fn describe(&self, media: MediaKind, grid: Option<GridKind>) -> Value {
        fn choice_and_version<T: ?Sized>(id: &str, method: Option<&Configured<T>>) -> (Choice, u32) {
            method.map_or_else(|| (Choice::new(id), 1), |method| (method.choice.clone(), method.about.version))
        }
        let (boundaries, boundaries_version) = choice_and_version(self.boundaries.id(), self.boundaries.method());
        let (grouping, grouping_version) =
            choice_and_version(self.grouping_id(), self.grouping.as_ref().and_then(GroupingSource::method));
        json!({
            "feature": if self.reads_feature_of(media) { json!(self.feature) } else { json!({ "id": OWN_FEATURE }) },
            "sync": grid,
            "boundaries": boundaries,
            "grouping": grouping,
            "versions": { "boundaries": boundaries_version, "grouping": grouping_version },
            "seed": self.seed,
        })
    }

    /// How an estimate was made, as it is stored in its JAMS sandbox.
    pub(crate) fn provenance(&self, music: &Music, analysed: &Analysed) -> Value {
        let mut provenance = self.describe(music.media(), analysed.grid);
        if let Some(beats) = music.settings.beats.as_ref().and_then(Beats::describe) {
            provenance["beats"] = beats;
        }
        let of_boundaries = self.boundaries.method().and_then(|method| music.tracker_for(method));
        let grouping = self.grouping.as_ref().and_then(GroupingSource::method);
        let of_grouping = grouping.and_then(|method| music.tracker_for(method));
        if of_boundaries.is_some() || of_grouping.is_some() {
            provenance["beat_trackers"] = json!({ "boundaries": of_boundaries, "grouping": of_grouping });
        }
        if let Some(reason) = analysed.no_sections {
            provenance["no_sections"] = json!(reason);
        }
        provenance
    }
}
