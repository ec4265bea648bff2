//! Opens the files of one track.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use sectio_core::{Error, Fingerprint, MediaKind, Piece, Registry, Repair, Repaired, Result, Score};
use sectio_datasets::{Annotations, Length, MsafFile, Track};
use sectio_features::{Recording, midi};

use super::Status;
use crate::cache::Key;
use crate::plan::{BeatSource, Evaluation, PlannedDataset};
use crate::references::{Bars, RhythmSources, Target};
use crate::stored::LengthSource;
use crate::{Beats, Cache, Media, Music, StoredFeatures};

/// A track, and all that decides how it is read.
pub(crate) struct TrackFiles<'a> {
    pub registry: &'a Registry,
    pub evaluation: &'a Evaluation,
    pub dataset: &'a PlannedDataset,
    pub track: &'a Track,
    pub cache: &'a Arc<Cache>,
    /// Whether a reference alone will do, as it does for estimations that were made elsewhere.
    pub may_lack_media: bool,
}

/// The music, and what it is scored against.
pub(crate) struct Inputs {
    pub music: Arc<Music>,
    pub length: Length,
    pub targets: Vec<Target>,
    pub left_out: LeftOut,
    pub bars: Bars,
}

/// Why some of the chosen references are not among the targets.
type LeftOut = Vec<(Status, Error)>;

/// The files that were read, whether or not the track could then be opened.
#[derive(Default)]
pub(crate) struct FileLog {
    pub hashes: BTreeMap<String, Key>,
    /// Of the stored features that the manifest does not name. They can still show which song it is.
    unnamed: Vec<Key>,
    pub repairs: Vec<String>,
}

impl FileLog {
    /// Of every file that holds the music. A reference is left out, since two pieces can have the same.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        let holds_music = |role: &str| role != "reference" && !role.starts_with("estimations/");
        let named = self.hashes.iter().filter(|(role, _)| holds_music(role)).map(|(_, key)| key);
        named.chain(&self.unnamed).map(|key| key.fingerprint()).collect()
    }

    fn hash(&mut self, role: &str, path: &Path) -> Result<Key> {
        let key = Key::of_file(path)?;
        self.hashes.insert(role.to_owned(), key);
        Ok(key)
    }

    fn list(&mut self, path: &Path, repairs: &[Repair]) {
        self.repairs.extend(repairs.iter().map(|repair| format!("{}, {repair}", path.display())));
    }

    pub fn read<T>(&mut self, role: &str, path: &Path, read: impl FnOnce(&Path) -> Result<Repaired<T>>) -> Result<T> {
        let Repaired { value, repairs } = read(path)?;
        self.list(path, &repairs);
        self.hash(role, path)?;
        Ok(value)
    }
}

impl TrackFiles<'_> {
    pub(crate) fn open(&self, log: &mut FileLog) -> Result<Inputs> {
        let reference = self.track.reference()?.zip(self.track.annotations()?);
        let reference = reference.map(|(path, annotations)| log.read("reference", path, |_| Ok(annotations)));
        let annotations = reference.transpose()?;
        let score =
            self.track.midi()?.map(|path| log.read("midi", path, |path| midi::read(path))).transpose()?.map(Arc::new);
        let msaf = self.track.msaf_file().map(|path| Arc::new(MsafFile::new(path)));
        let sources = RhythmSources {
            track: self.track,
            annotations: annotations.as_ref(),
            score: score.as_deref(),
            msaf: msaf.as_deref(),
        };
        let bars = sources.bars(self.evaluation.edge_quarters)?;
        let beats = match self.dataset.beats {
            BeatSource::Reference => Beats::Only(sources.rhythm(true)?),
            BeatSource::Estimated => Beats::Found,
        };

        let annotated_length = annotations.as_ref().map(usual_length);
        let (music, length) = match (self.dataset.media_of(self.track), annotated_length) {
            (Some((kind, _)), _) => {
                let stored = StoredFeatures::new(self.track.feature_files().clone(), msaf);
                let stored = stored.with_length(self.length_source(annotated_length));
                let music = self.music(kind, score, stored, log)?.with_beats(beats);
                let length = Length::OfMusic(music.duration()?);
                (music, length)
            }
            (None, Some(seconds)) if self.may_lack_media => {
                let stored = StoredFeatures::default().with_length(LengthSource::Seconds(seconds));
                let music = Music::new(Media::Features, self.registry).with_stored_features(stored);
                (music, Length::Of("the track's references", seconds))
            }
            (None, _) => {
                let wanted = self.dataset.input.map_or("audio, MIDI or features", MediaKind::as_str);
                return Err(Error::not_applicable(format!("the track has no {wanted}")));
            }
        };
        let targets = annotations.map_or(Vec::new(), |annotations| self.targets(&annotations));
        let (targets, left_out) = of_this_length(targets, length)?;
        Ok(Inputs { music: Arc::new(music), length, targets, left_out, bars })
    }

    /// For a track that is only features: one that the manifest names, so that no other can act on a result.
    fn length_source(&self, annotated: Option<f64>) -> LengthSource {
        let is_stored = |id: &&String| self.track.feature_files().contains_key(*id);
        match self.dataset.features.iter().filter(is_stored).cloned().collect::<Vec<_>>() {
            named if named.is_empty() => annotated.map_or(LengthSource::AnyFeature, LengthSource::Seconds),
            named => LengthSource::Features(named),
        }
    }

    fn music(
        &self,
        kind: MediaKind,
        score: Option<Arc<Score>>,
        stored: StoredFeatures,
        log: &mut FileLog,
    ) -> Result<Music> {
        let audio = if kind == MediaKind::Audio { self.track.audio()? } else { None };
        let (media, media_key) = match (audio, score) {
            (Some(path), _) => (Media::Audio(Recording::open(path)), Some(log.hash("audio", path)?)),
            (_, Some(score)) if kind == MediaKind::Midi => (Media::Midi(score), log.hashes.get("midi").copied()),
            _ => (Media::Features, None),
        };
        let stored_keys = self.hash_stored_features(log);
        let msaf_key = self.track.msaf_file().map(|path| log.hash("features", path)).transpose()?;
        let mut music = Music::new(media, self.registry).with_stored_features(stored);
        if let Some(path) = audio.or(self.track.midi()?) {
            music = music.with_file(path);
        }
        let mut stem_keys = None;
        if let Some([drums, rest]) = audio.map(|_| self.track.stems()).transpose()?.flatten() {
            stem_keys = Some([log.hash("stems/drums", &drums)?, log.hash("stems/rest", &rest)?]);
            music = music.with_stems(Recording::open(drums), Recording::open(rest));
        }
        let content = Key::of(&(kind, media_key, stored_keys, msaf_key, stem_keys));
        let music = music.cached(Arc::clone(self.cache), content);
        if let Some(path) = audio {
            log.list(path, &music.audio_repairs()?);
        }
        Ok(music)
    }

    /// All of them, since a method may ask for any by its id. One that cannot be read fails only the cells that do.
    fn hash_stored_features(&self, log: &mut FileLog) -> Vec<(&String, Key)> {
        let files = self.track.feature_files().iter();
        let keys: Vec<_> = files.filter_map(|(id, path)| Some((id, Key::of_file(path).ok()?))).collect();
        for &(id, key) in &keys {
            if self.dataset.features.contains(id) {
                log.hashes.insert(format!("features/{id}"), key);
            } else {
                log.unnamed.push(key);
            }
        }
        keys
    }

    fn targets(&self, annotations: &Annotations) -> Vec<Target> {
        let mut targets = Vec::new();
        for annotator in self.dataset.annotators.pick(&annotations.annotators, |annotator| &annotator.name) {
            let levels = self.evaluation.levels.pick(&annotator.levels, |level| &level.name);
            targets.extend(levels.into_iter().map(|level| Target::new(annotator, level)));
        }
        targets
    }
}

/// The median of the annotators' ends, so that one who ends far too late does not count.
fn usual_length(annotations: &Annotations) -> f64 {
    let mut ends: Vec<f64> =
        annotations.annotators.iter().map(|annotator| annotator.levels[0].segments.end()).collect();
    ends.sort_by(f64::total_cmp);
    ends[(ends.len() - 1) / 2]
}

/// The targets that have the piece's length, and why the others do not. If the music fits none, that is an error.
fn of_this_length(targets: Vec<Target>, length: Length) -> Result<(Vec<Target>, LeftOut)> {
    // Without the music, no one can tell which annotator is wrong.
    let status = if matches!(length, Length::OfMusic(_)) { Status::Failed } else { Status::Skipped };
    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    for target in targets {
        match length.check_reference(&target.annotator, target.sections.end()) {
            Ok(()) => kept.push(target),
            Err(error) => left_out.push((status, error)),
        }
    }
    match left_out.first() {
        Some((Status::Failed, error)) if kept.is_empty() => Err(error.clone()),
        _ => Ok((kept, left_out)),
    }
}
