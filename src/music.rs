//! A piece of music from a file or from memory, analysed as far as the methods ask.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sectio_core::{
    Audio, Choice, Code, Error, ErrorKind, Features, MediaFile, MediaKind, Memo, Piece, Registry, Repair, Result,
    Rhythm, Score, Stems,
};
use sectio_datasets::{Length, synth};
use sectio_features::{Recording, midi};
use serde::Serialize;

use crate::StoredFeatures;
use crate::cache::{Cache, Key};
use crate::stages::Stages;

/// What music is made from.
pub enum Media {
    /// A recording.
    Audio(Recording),
    /// Notes.
    Midi(Arc<Score>),
    /// Nothing but stored features.
    Features,
}

/// Where beats and bars come from.
#[derive(Clone, Debug, Default, Serialize)]
pub enum Beats {
    /// A MIDI file's own where it has them; otherwise estimated.
    #[default]
    Found,
    /// These. Bars are estimated if there are none.
    Given(Rhythm),
    /// These and no others: a method that needs more is skipped.
    Only(Rhythm),
}

/// Media with everything that has been computed from it so far.
pub struct Music {
    media: Media,
    /// What the media was read from.
    file: Option<PathBuf>,
    registry: Registry,
    beats: Beats,
    stored: StoredFeatures,
    /// The drums and the rest.
    stems: Option<Box<[Music; 2]>>,
    pub(crate) stages: Stages,
}

impl Music {
    /// Music whose features come from the registry's plugins.
    pub fn new(media: Media, registry: &Registry) -> Self {
        Self {
            media,
            file: None,
            registry: registry.clone(),
            beats: Beats::Found,
            stored: StoredFeatures::default(),
            stems: None,
            stages: Stages::default(),
        }
    }

    /// Names the file of the media, for outside programs.
    pub(crate) fn with_file(self, file: &Path) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    /// Sets where beats and bars come from.
    #[must_use]
    pub fn with_beats(self, beats: Beats) -> Self {
        Self { beats, ..self }
    }

    /// Adds features that were computed elsewhere. Music without media also takes its length and beats from there.
    #[must_use]
    pub fn with_stored_features(self, stored: StoredFeatures) -> Self {
        Self { stored, ..self }
    }

    /// Adds the drums and the rest as recordings of their own.
    #[must_use]
    pub fn with_stems(self, drums: Recording, rest: Recording) -> Self {
        let stems = [drums, rest].map(|stem| Self::new(Media::Audio(stem), &self.registry));
        Self { stems: Some(Box::new(stems)), ..self }
    }

    /// What had to be put right to decode the audio.
    pub fn audio_repairs(&self) -> Result<Vec<Repair>> {
        match &self.media {
            Media::Audio(audio) => Ok(self.stages.run("repairs", || audio.repairs())?.to_vec()),
            _ => Ok(Vec::new()),
        }
    }

    /// Keeps stages in a cache. `content` must cover the media, the stems and the stored features.
    pub(crate) fn cached(self, cache: Arc<Cache>, content: Key) -> Self {
        Self { stages: Stages::cached(cache, content), ..self }
    }

    /// What a method's result depends on besides the content.
    pub(crate) fn beats_key(&self) -> Result<Key> {
        Ok(*self.memo().get("beats", || Ok(Key::of(&self.beats)))?)
    }

    /// The code of the features that are no part of the program. A method may read any of them.
    pub(crate) fn outside_code(&self) -> impl Iterator<Item = &Code> {
        self.registry.features.iter().map(|entry| &entry.about().code).filter(|code| !code.is_compiled())
    }

    fn stored_frames(&self, feature: &Choice, not_computed: Error) -> Result<Arc<Features>> {
        let Some(stored) = self.stored.frames(&feature.id)? else {
            let others = self.stored.ids()?.join("`, `");
            let with_hint = || Error::not_applicable(format!("{not_computed}; the track has stored `{others}`"));
            return Err(if others.is_empty() { not_computed } else { with_hint() });
        };
        let plain = Choice::new(&feature.id);
        let defaults = self.registry.features.configure(&plain).map_or(plain, |plugin| plugin.choice);
        if feature.parameters.iter().any(|(name, value)| defaults.parameters.get(name) != Some(value)) {
            return Err(Error::not_applicable(format!("the stored feature `{}` takes no parameters", feature.id)));
        }
        Length::OfMusic(self.duration()?).check(&format!("the stored feature `{}`", feature.id), stored.end())?;
        Ok(stored)
    }

    fn computed_frames(&self, feature: &Choice) -> Result<Arc<Features>> {
        let lacking =
            || Error::not_applicable(format!("the feature `{}` cannot be had from {}", feature.id, self.media()));
        let entry = self.registry.features.get(&feature.id).map_err(|_| lacking())?;
        if !entry.about().media.contains(&self.media()) {
            return Err(lacking());
        }
        let feature = self.registry.features.configure(feature)?;
        match &self.media {
            Media::Audio(audio) => {
                let inputs = ("feature", &feature.choice, feature.about.version);
                self.stages.run_plugins(&[&feature.about.code], inputs, || feature.plugin.of_audio(audio))
            }
            // Quicker to compute than to load.
            Media::Midi(score) => self.memo().get(&feature.choice, || feature.plugin.of_score(score)),
            Media::Features => Err(lacking()),
        }
    }

    fn rhythm_of(&self, score: &Score) -> Result<Arc<Rhythm>> {
        match &score.rhythm {
            Some(written) => self.memo().get("rhythm", || Ok(written.clone())),
            None => self.stages.run("rhythm", || sectio_features::estimate_rhythm(score)),
        }
    }
}

impl Piece for Music {
    fn media(&self) -> MediaKind {
        match self.media {
            Media::Audio(_) => MediaKind::Audio,
            Media::Midi(_) => MediaKind::Midi,
            Media::Features => MediaKind::Features,
        }
    }

    fn duration(&self) -> Result<f64> {
        match &self.media {
            Media::Audio(audio) => Ok(*self.stages.run("duration", || audio.duration())?),
            Media::Midi(score) => Ok(score.duration),
            Media::Features => Ok(*self.stages.run(("duration", &self.stored.length), || self.stored.duration())?),
        }
    }

    fn beats(&self) -> Result<Arc<Vec<f64>>> {
        match (&self.beats, &self.media) {
            (Beats::Only(rhythm), _) => required(&rhythm.beats, "beats"),
            (Beats::Given(rhythm), _) => Ok(Arc::new(rhythm.beats.clone())),
            (Beats::Found, Media::Audio(audio)) => self.stages.run("beats", || sectio_features::estimate_beats(audio)),
            (Beats::Found, Media::Midi(score)) => Ok(Arc::new(self.rhythm_of(score)?.beats.clone())),
            (Beats::Found, Media::Features) => self.stages.run("beats", || self.stored.beats()),
        }
    }

    fn bars(&self) -> Result<Arc<Vec<f64>>> {
        match (&self.beats, &self.media) {
            (Beats::Only(rhythm), _) => required(&rhythm.bars, "bars"),
            (Beats::Given(rhythm), _) if !rhythm.bars.is_empty() => Ok(Arc::new(rhythm.bars.clone())),
            (_, Media::Audio(audio)) => {
                self.stages.run(("bars", self.beats_key()?), || sectio_features::estimate_bars(audio, &self.beats()?))
            }
            (_, Media::Midi(score)) => Ok(Arc::new(self.rhythm_of(score)?.bars.clone())),
            (_, Media::Features) => Ok(Arc::default()),
        }
    }

    fn frames(&self, feature: &Choice) -> Result<Arc<Features>> {
        match self.computed_frames(feature) {
            Err(error) if error.kind() == ErrorKind::NotApplicable => self.stored_frames(feature, error),
            computed => computed,
        }
    }

    fn known_bars(&self) -> Vec<f64> {
        match (&self.beats, &self.media) {
            (Beats::Given(rhythm) | Beats::Only(rhythm), _) if !rhythm.bars.is_empty() => rhythm.bars.clone(),
            (_, Media::Midi(score)) => score.rhythm.as_ref().map_or(Vec::new(), |written| written.bars.clone()),
            _ => Vec::new(),
        }
    }

    fn audio(&self) -> Result<&dyn Audio> {
        match &self.media {
            Media::Audio(audio) => Ok(audio),
            _ => Err(Error::not_applicable("there is no audio")),
        }
    }

    fn stems(&self) -> Result<Stems<'_>> {
        let stems = self.stems.as_deref().map(|[drums, rest]| Stems { drums, rest });
        stems.ok_or_else(|| Error::not_applicable("there are no stems; `sectio dataset render --stems` makes them"))
    }

    fn score(&self) -> Result<Arc<Score>> {
        match &self.media {
            Media::Midi(score) => Ok(Arc::clone(score)),
            _ => Err(Error::not_applicable("there is no MIDI")),
        }
    }

    fn file(&self) -> Result<MediaFile> {
        let read = |path: &Path| std::fs::read(path).map_err(|cause| Error::io(path, cause));
        let (extension, bytes) = match (&self.media, &self.file) {
            (Media::Midi(_), Some(path)) => ("mid".into(), midi::without_text(&read(path)?)?),
            (Media::Audio(_), Some(path)) => (path.extension().unwrap_or_default().to_string_lossy(), read(path)?),
            (Media::Audio(audio), None) => {
                ("wav".into(), synth::wav(&audio.samples(synth::SAMPLE_RATE)?, synth::SAMPLE_RATE)?)
            }
            _ => return Err(Error::not_applicable("there is no audio or MIDI file")),
        };
        Ok(MediaFile { extension: extension.to_lowercase(), bytes })
    }

    fn memo(&self) -> &Memo {
        &self.stages.memo
    }
}

fn required(times: &[f64], what: &str) -> Result<Arc<Vec<f64>>> {
    if times.is_empty() {
        return Err(Error::not_applicable(format!("neither the reference nor a MIDI file gives {what}")));
    }
    Ok(Arc::new(times.to_vec()))
}
