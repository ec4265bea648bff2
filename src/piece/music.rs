//! A piece of music from a file or from memory, analysed as far as the methods ask.

use std::path::Path;
use std::sync::Arc;

use sectio_core::{
    Audio, BeatTracker, Catalogue, Choice, Code, Configured, Error, ErrorKind, Feature, Features, Key, MediaFile,
    MediaKind, Memo, Piece, Registry, Repair, Result, Score, Stems, UNSTATED_TRACKER,
};
use sectio_datasets::Length;
use sectio_features::Recording;
use serde::{Serialize, Serializer};

use super::content::{Content, Parts};
use super::stage::{Stage, Stages};
use super::{Beats, DEFAULT_TRACKER, LengthSource, Media, StoredFeatures};

/// Media with everything that has been computed from it so far.
pub struct Music {
    pub(super) content: Arc<Content>,
    pub(super) settings: Settings,
    /// Those that depend on the settings. New settings always get new stages, so nothing here can be stale.
    stages: Stages,
}

/// All that a method can learn of a piece besides its content. It is serialised into the key of every stage.
#[derive(Clone, Serialize)]
pub(super) struct Settings {
    /// `None` for the piece that a beat tracker is given.
    pub beats: Option<Beats>,
    /// The first estimates the beats that are not given. A model that was trained with another gets that one's.
    pub trackers: Vec<Configured<dyn BeatTracker>>,
    #[serde(serialize_with = "outside_code")]
    features: Catalogue<dyn Feature>,
    /// The length in seconds of a piece without audio or MIDI, where its dataset decides that.
    length: Option<f64>,
}

/// A method may ask for any feature, so the code of each counts. The cache already covers compiled code.
fn outside_code<S: Serializer>(features: &Catalogue<dyn Feature>, serializer: S) -> Result<S::Ok, S::Error> {
    let outside = features.abouts().filter(|about| !about.code.is_compiled());
    serializer.collect_seq(outside.map(|about| (&about.id, &about.code)))
}

impl Settings {
    fn new(registry: &Registry) -> Self {
        let tracker = |id| registry.trackers.configure(&Choice::new(id)).ok();
        Self {
            beats: Some(Beats::Found),
            trackers: [DEFAULT_TRACKER, UNSTATED_TRACKER].into_iter().filter_map(tracker).collect(),
            features: registry.features.clone(),
            length: None,
        }
    }

    fn is_cacheable(&self) -> bool {
        let chosen_tracker = self.beats.as_ref().and_then(Beats::tracker);
        let trackers = chosen_tracker.into_iter().chain(&self.trackers).map(|tracker| &tracker.about);
        self.features.abouts().chain(trackers).all(|about| about.code != Code::Unknown)
    }
}

impl Music {
    /// Music whose features and beats come from the registry's plugins.
    pub fn new(media: Media, registry: &Registry) -> Self {
        Self::of_content(Content::uncached(media.into()), registry)
    }

    pub(super) fn of_content(content: Arc<Content>, registry: &Registry) -> Self {
        Self::assemble(content, Settings::new(registry))
    }

    fn assemble(content: Arc<Content>, settings: Settings) -> Self {
        let stages = content.stages.extended(&settings, settings.is_cacheable());
        Self { content, settings, stages }
    }

    /// The same music with other beats. It shares the decoded sound and the features, and nothing that used the beats.
    #[must_use]
    pub fn with_beats(&self, beats: Beats) -> Self {
        Self::assemble(Arc::clone(&self.content), Settings { beats: Some(beats), ..self.settings.clone() })
    }

    /// The same music for a method whose model was trained with another built-in tracker than the default one.
    pub(super) fn for_model_of<T: ?Sized>(&self, method: &Configured<T>) -> Result<Option<Arc<Self>>> {
        // Reading the card takes a moment, which a piece without any tracking is spared.
        if !self.uses_default_tracker() {
            return Ok(None);
        }
        let is_wanted = |tracker: &Configured<_>| Some(tracker.about.id.as_str()) == method.beat_tracker();
        let Some(index @ 1..) = self.settings.trackers.iter().position(is_wanted) else { return Ok(None) };
        let settings = Settings { trackers: self.settings.trackers[index..].to_vec(), ..self.settings.clone() };
        self.memo().get(index, || Ok(Self::assemble(Arc::clone(&self.content), settings))).map(Some)
    }

    /// The same music as a beat tracker sees it.
    pub(super) fn without_beats(&self) -> Self {
        Self::assemble(Arc::clone(&self.content), Settings { beats: None, ..self.settings.clone() })
    }

    /// Sets the length of a piece without audio or MIDI.
    pub(crate) fn with_length(self, seconds: f64) -> Self {
        Self::assemble(self.content, Settings { length: Some(seconds), ..self.settings })
    }

    /// Names the file of the media, for outside programs.
    pub(crate) fn with_file(self, file: &Path) -> Self {
        self.with_parts(|parts| parts.file = Some(file.to_owned()))
    }

    /// Adds features that were computed elsewhere. Music without media also takes its length and beats from there.
    #[must_use]
    pub fn with_stored_features(self, stored: StoredFeatures) -> Self {
        self.with_parts(|parts| parts.stored = Arc::new(stored))
    }

    /// Adds the drums and the rest as recordings of their own.
    #[must_use]
    pub fn with_stems(self, drums: Recording, rest: Recording) -> Self {
        let stem = |recording| Self::assemble(Content::uncached(Media::Audio(recording).into()), self.settings.clone());
        let stems = Arc::new([drums, rest].map(stem));
        self.with_parts(|parts| parts.stems = Some(stems))
    }

    /// Other parts are another piece, so all that was computed is dropped.
    fn with_parts(self, change: impl FnOnce(&mut Parts)) -> Self {
        let mut parts = self.content.parts.clone();
        change(&mut parts);
        Self::assemble(Content::uncached(parts), self.settings)
    }

    /// What had to be put right to decode the audio.
    pub fn audio_repairs(&self) -> Result<Vec<Repair>> {
        self.content.audio_repairs()
    }

    /// The result of a stage, which is computed once for this content and these settings.
    pub(crate) fn run<S: Stage<Self>>(&self, stage: &S) -> Result<Arc<S::Output>> {
        self.stages.run(stage, self)
    }

    /// A hash of the content, the source of the beats and the outside code. Only a track of a dataset has one.
    pub(crate) fn key(&self) -> Option<Key> {
        self.stages.key()
    }

    /// Whether [`key`](Self::key) changes with every edit to the code behind its beats and features.
    pub(crate) fn is_cacheable(&self) -> bool {
        self.stages.is_cacheable()
    }

    /// Makes the stages that are under way fail at once for the cells that follow.
    pub(crate) fn give_up(&self, reason: &Error) {
        self.content.stages.give_up(reason);
        self.stages.give_up(reason);
    }

    fn computed_frames(&self, feature: &Choice) -> Result<Arc<Features>> {
        let features = &self.settings.features;
        let media = self.media();
        let is_defined = features.get(&feature.id).is_ok_and(|entry| entry.about().media.contains(&media));
        if !is_defined || media == MediaKind::Features {
            return Err(Error::not_applicable(format!("the feature `{}` cannot be had from {media}", feature.id)));
        }
        self.content.compute_feature(&features.configure(feature)?)
    }

    /// `not_computed` says why the feature could not be computed. It is the error if none is stored either.
    fn stored_frames(&self, feature: &Choice, not_computed: Error) -> Result<Arc<Features>> {
        let stored = &self.content.parts.stored;
        let Some(frames) = stored.frames(&feature.id)? else {
            let others = stored.ids()?.join("`, `");
            let with_hint = || Error::not_applicable(format!("{not_computed}; the track has stored `{others}`"));
            return Err(if others.is_empty() { not_computed } else { with_hint() });
        };
        let plain = Choice::new(&feature.id);
        let defaults = self.settings.features.configure(&plain).map_or(plain, |plugin| plugin.choice);
        if feature.parameters.iter().any(|(name, value)| defaults.parameters.get(name) != Some(value)) {
            return Err(Error::not_applicable(format!("the stored feature `{}` takes no parameters", feature.id)));
        }
        Length::OfMusic(self.duration()?).check(&format!("the stored feature `{}`", feature.id), frames.end())?;
        Ok(frames)
    }
}

impl Piece for Music {
    fn media(&self) -> MediaKind {
        self.content.media().kind()
    }

    fn duration(&self) -> Result<f64> {
        self.settings.length.map_or_else(|| self.content.duration(&LengthSource::AnyFeature), Ok)
    }

    fn beats(&self) -> Result<Arc<Vec<f64>>> {
        self.find_beats()
    }

    fn bars(&self) -> Result<Arc<Vec<f64>>> {
        self.find_bars()
    }

    fn frames(&self, feature: &Choice) -> Result<Arc<Features>> {
        let embeddings = &self.content.parts.stored.embeddings;
        if let Some(file) = embeddings.file_of(feature) {
            return embeddings.read(feature, file, self.duration()?);
        }
        match self.computed_frames(feature) {
            Err(error) if error.kind() == ErrorKind::NotApplicable => self.stored_frames(feature, error),
            computed => computed,
        }
    }

    fn known_bars(&self) -> Vec<f64> {
        self.given_or_written_bars().to_vec()
    }

    fn has_given_beats(&self) -> bool {
        matches!(self.settings.beats, Some(Beats::Given(_) | Beats::Only(_)))
    }

    fn audio(&self) -> Result<&dyn Audio> {
        Ok(self.content.parts.audio()?)
    }

    fn stems(&self) -> Result<Stems<'_>> {
        let stems = self.content.parts.stems.as_deref().map(|[drums, rest]| Stems { drums, rest });
        stems.ok_or_else(|| Error::not_applicable("there are no stems; `sectio dataset render --stems` makes them"))
    }

    fn score(&self) -> Result<Arc<Score>> {
        match self.content.media() {
            Media::Midi(score) => Ok(Arc::clone(score)),
            _ => Err(Error::not_applicable("there is no MIDI")),
        }
    }

    fn file(&self) -> Result<MediaFile> {
        self.content.file()
    }

    fn memo(&self) -> &Memo {
        &self.stages.memo
    }
}
