//! What a manifest asks for, checked and spelled out.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sectio_core::{MediaKind, Registry};
use sectio_datasets::Track;
use serde::{Deserialize, Serialize};

use crate::Pipeline;
use crate::outside::{Command, Estimations};
use crate::report::{Analysis, ReportSettings};

/// The feature where a manifest names none.
pub(crate) const DEFAULT_FEATURE: &str = "pcp";

/// An experiment that is ready to run.
#[derive(Serialize)]
pub struct Plan {
    pub(crate) name: String,
    pub(crate) seed: u64,
    /// In order of name.
    pub(crate) datasets: Vec<PlannedDataset>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) commands: Vec<Arc<Command>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) estimations: Vec<Estimations>,
    pub(crate) cells: Vec<Cell>,
    pub(crate) evaluation: Evaluation,
    pub(crate) analyses: Vec<Analysis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) report: Option<ReportSettings>,
    /// The columns of the swept parameters, such as `boundaries.kernel`.
    #[serde(skip)]
    pub(crate) swept: Vec<String>,
    /// How long one cell may take on one track.
    #[serde(skip)]
    pub(crate) time_limit: Duration,
    #[serde(skip)]
    pub(crate) manifest: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) registry: Registry,
}

/// The chosen tracks of a dataset, and how to read them.
#[derive(Serialize)]
pub(crate) struct PlannedDataset {
    pub name: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub split: Option<String>,
    pub subset: Option<String>,
    pub limit: Option<usize>,
    pub input: Option<MediaKind>,
    pub beats: BeatSource,
    pub annotators: Selection,
    #[serde(skip)]
    pub tracks: Vec<Track>,
    #[serde(skip)]
    pub stored_features: Vec<String>,
    /// The ids of the features that the manifest reads. No other stored feature may act on a result.
    #[serde(skip)]
    pub features: Vec<String>,
    /// Files that would be tracks, were their names not hidden.
    #[serde(skip)]
    pub hidden_files: Vec<PathBuf>,
}

impl PlannedDataset {
    /// What a track is analysed from, with one of its files unless they are ambiguous.
    pub fn media_of<'a>(&self, track: &'a Track) -> Option<(MediaKind, Option<&'a Path>)> {
        let file = |kind| match kind {
            MediaKind::Audio => track.audio(),
            MediaKind::Midi => track.midi(),
            MediaKind::Features => {
                Ok(track.feature_files().values().next().map(PathBuf::as_path).or(track.msaf_file()))
            }
        };
        let mut allowed = MediaKind::ALL.into_iter().filter(|&kind| self.input.is_none_or(|wanted| wanted == kind));
        allowed.find_map(|kind| file(kind).transpose().map(|file| (kind, file.ok())))
    }

    /// Whether any of its tracks is analysed from one of these.
    pub fn has_media(&self, kinds: &[MediaKind]) -> bool {
        self.tracks.iter().filter_map(|track| self.media_of(track)).any(|(kind, _)| kinds.contains(&kind))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Origin {
    Path(PathBuf),
    /// Its name, and the folder that holds it for as long as the plan lives.
    #[serde(serialize_with = "name_alone")]
    Builtin(String, tempfile::TempDir),
}

fn name_alone<S: serde::Serializer>(name: &str, _: &tempfile::TempDir, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(name)
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BeatSource {
    Estimated,
    Reference,
}

/// Some of a track's annotators, or of an annotator's levels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Selection {
    All,
    #[default]
    First,
    Last,
    #[serde(untagged)]
    Named(Vec<String>),
}

impl Selection {
    pub fn pick<'a, T>(&self, items: &'a [T], name: impl Fn(&T) -> &str) -> Vec<&'a T> {
        match self {
            Self::All => items.iter().collect(),
            Self::First => items.first().into_iter().collect(),
            Self::Last => items.last().into_iter().collect(),
            Self::Named(names) => items.iter().filter(|item| names.iter().any(|wanted| wanted == name(item))).collect(),
        }
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Evaluation {
    pub edge_quarters: f64,
    pub levels: Selection,
    pub exact: bool,
}

/// One configuration of the grid.
pub(crate) struct Cell {
    pub name: String,
    pub pipeline: Pipeline,
    /// The values of its swept parameters, by column.
    pub swept: BTreeMap<String, String>,
    /// The kinds of track that it is for. A method can be one cell on audio and MIDI, and one for each stored feature.
    pub media: &'static [MediaKind],
}

impl Serialize for Cell {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut description = self.pipeline.describe(self.pipeline.intended_grid());
        description["cell"] = self.name.as_str().into();
        description.serialize(serializer)
    }
}

impl Plan {
    /// The experiment's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How long a cell may take on a track. A command has a limit of its own, which must strike first.
    pub(crate) fn time_limit_of(&self, pipeline: &Pipeline) -> Duration {
        let commands = self.commands.iter().filter(|command| pipeline.uses(&command.id));
        commands.fold(self.time_limit, |sum, command| sum.saturating_add(command.time_limit))
    }

    /// Every chosen track, in the order of the tables.
    pub(crate) fn tracks(&self) -> Vec<(&PlannedDataset, &Track)> {
        self.datasets.iter().flat_map(|dataset| dataset.tracks.iter().map(move |track| (dataset, track))).collect()
    }
}

/// The ids of the methods that are only yardsticks.
pub(crate) fn controls(registry: &Registry) -> Vec<String> {
    let boundaries = registry.boundaries.iter().map(|entry| entry.about());
    let methods = boundaries.chain(registry.groupings.iter().map(|entry| entry.about()));
    methods.filter(|about| about.is_control).map(|about| about.id.clone()).collect()
}

/// What `--dry-run` prints.
impl Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tracks, cells) = (self.tracks().len(), self.cells.len());
        writeln!(f, "{}: {tracks} tracks × {cells} cells = {} estimates", self.name, tracks * cells)?;
        writeln!(f, "\nDatasets")?;
        for dataset in &self.datasets {
            let origin = match &dataset.origin {
                Origin::Path(path) => path.display().to_string(),
                Origin::Builtin(name, _) => format!("the built-in set `{name}`"),
            };
            writeln!(f, "  {}: {} tracks from {origin}", dataset.name, dataset.tracks.len())?;
        }
        let is_used = |id: &str| self.cells.iter().any(|cell| cell.pipeline.uses(id));
        let programs: Vec<_> = self.commands.iter().filter(|command| is_used(&command.id)).collect();
        if !programs.is_empty() {
            writeln!(f, "\nPrograms that it starts")?;
        }
        programs.iter().try_for_each(|command| writeln!(f, "  {command}"))?;
        writeln!(f, "\nCells")?;
        self.cells.iter().try_for_each(|cell| writeln!(f, "  {}", cell.name))?;
        if !self.analyses.is_empty() {
            writeln!(f, "\nAnalyses")?;
        }
        self.analyses.iter().try_for_each(|analysis| writeln!(f, "  {}", analysis.title()))
    }
}
