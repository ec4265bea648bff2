//! The traits that a plugin implements.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Audio, Boundaries, Error, Features, Fingerprint, GridKind, Groups, Input, MediaKind, Result, Score};

/// A plugin is its own parameter struct.
///
/// The fields' comments, defaults and `#[schemars(range(…))]` limits drive validation, `sectio list` and the manual.
pub trait Plugin: Default + Serialize + DeserializeOwned + JsonSchema + 'static {
    /// Who the plugin is and what it needs.
    fn about() -> About;

    /// Checks what ranges cannot, such as one parameter against another.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// Describes music as rows of numbers. Implement the methods for the media that [`About::media`] names.
pub trait Feature: Send + Sync {
    /// The feature of a recording.
    fn of_audio(&self, _audio: &dyn Audio) -> Result<Features> {
        Err(Error::not_applicable("the feature is not defined for audio"))
    }

    /// The feature of notes.
    fn of_score(&self, _score: &Score) -> Result<Features> {
        Err(Error::not_applicable("the feature is not defined for MIDI"))
    }
}

/// Finds where sections start.
pub trait BoundaryMethod: Send + Sync {
    /// The boundaries of a piece.
    fn boundaries(&self, input: &Input) -> Result<Boundaries>;

    /// Whether the method was fitted on a file. A run then says that its scores on that track are too high.
    fn was_trained_on(&self, _file: Fingerprint) -> bool {
        false
    }
}

/// Tells which segments are the same section.
pub trait GroupingMethod: Send + Sync {
    /// A group for each segment between `boundaries`, which include the start and the end.
    ///
    /// They may come from any method, so they need not lie on the grid: see [`TimeGrid::spans`](crate::TimeGrid::spans).
    fn groups(&self, input: &Input, boundaries: &[f64]) -> Result<Groups>;

    /// As [`BoundaryMethod::was_trained_on`].
    fn was_trained_on(&self, _file: Fingerprint) -> bool {
        false
    }
}

/// Who a plugin is and what it needs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct About {
    /// Its name in manifests, commands and tables.
    pub id: String,
    /// What it does, in a line.
    pub summary: String,
    /// The work to cite.
    pub citation: Option<String>,
    /// Raised whenever the same input and parameters give another result.
    pub version: u32,
    /// The media that it works on.
    pub media: Vec<MediaKind>,
    /// For a method, the grid that it was designed for. `None` if it ignores the grid.
    pub sync: Option<GridKind>,
    /// For a method, whether it reads the feature that the user chose.
    pub reads_feature: bool,
    /// Whether a method with features of its own reads the chosen one where a piece has neither audio nor MIDI.
    pub reads_feature_without_media: bool,
    /// A control is a yardstick for the other methods, and is left out of default analyses.
    pub is_control: bool,
    /// Where its code is, which decides when its results may be reused.
    #[serde(skip_serializing_if = "Code::is_compiled")]
    pub code: Code,
}

/// What tells that a plugin has been edited.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Code {
    /// The program's own bytes.
    Compiled,
    /// A text that changes with the plugin, such as the hash of a script.
    Marked(String),
    /// Nothing does, so its results are never kept in the cache.
    Unknown,
}

impl Code {
    /// Whether it is [`Compiled`](Self::Compiled).
    pub fn is_compiled(&self) -> bool {
        *self == Self::Compiled
    }
}

impl About {
    /// A plugin for any media which, if it is a method, reads the chosen feature on beats.
    pub fn new(id: impl Into<String>, summary: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            summary: summary.into(),
            citation: None,
            version: 1,
            media: MediaKind::ALL.to_vec(),
            sync: Some(GridKind::Beat),
            reads_feature: true,
            reads_feature_without_media: false,
            is_control: false,
            code: Code::Compiled,
        }
    }

    /// Sets [`citation`](Self::citation).
    #[must_use]
    pub fn citing(self, citation: impl Into<String>) -> Self {
        Self { citation: Some(citation.into()), ..self }
    }

    /// Sets [`version`](Self::version).
    #[must_use]
    pub fn versioned(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// Sets [`media`](Self::media).
    #[must_use]
    pub fn for_media(self, media: &[MediaKind]) -> Self {
        Self { media: media.to_vec(), ..self }
    }

    /// Sets [`sync`](Self::sync).
    #[must_use]
    pub fn on(self, sync: GridKind) -> Self {
        Self { sync: Some(sync), ..self }
    }

    /// Marks a method that picks its own features.
    #[must_use]
    pub fn with_own_features(self) -> Self {
        Self { reads_feature: false, ..self }
    }

    /// Marks a method that picks its own features of audio and MIDI, and otherwise reads the chosen one.
    #[must_use]
    pub fn with_own_features_of_media(self) -> Self {
        Self { reads_feature_without_media: true, ..self.with_own_features() }
    }

    /// Whether the method reads the chosen feature of a piece of this kind.
    pub fn reads_feature_of(&self, media: MediaKind) -> bool {
        self.reads_feature || (self.reads_feature_without_media && media == MediaKind::Features)
    }

    /// Marks a method that reads neither the chosen feature nor the grid.
    #[must_use]
    pub fn without_grid(self) -> Self {
        Self { reads_feature: false, sync: None, ..self }
    }

    /// Marks a control, which reads neither feature nor grid.
    #[must_use]
    pub fn control(self) -> Self {
        Self { is_control: true, ..self.without_grid() }
    }
}

/// Refuses an id that could not be told from its surroundings in a command or in the name of a cell.
pub fn check_id(id: &str) -> Result<()> {
    if id.starts_with(char::is_alphanumeric) && id.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        return Ok(());
    }
    Err(Error::usage(format!(
        "`{id}` cannot be an id, which is a letter or digit, then more of those or `_`, `-` and `.`"
    )))
}
