//! Opens the files of one track.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use sectio_core::{
    Error, ErrorKind, Fingerprint, Hierarchy, MediaKind, Piece, Registry, Repair, Repaired, Result, Rhythm, Score,
    Segmentation,
};
use sectio_datasets::{Annotations, MsafFile, Track, check_length};
use sectio_features::{Recording, midi};

use crate::cache::Key;
use crate::plan::{BeatSource, Evaluation, PlannedDataset};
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
    pub targets: Vec<Target>,
    /// Annotated or written bar lines, never estimated ones.
    pub bars: Vec<f64>,
    /// The time inside which bar metrics and counts are taken.
    pub span: Option<(f64, f64)>,
}

/// One level of one annotator.
pub(crate) struct Target {
    pub annotator: String,
    pub level: String,
    pub sections: Segmentation,
    pub hierarchy: Option<Hierarchy>,
    pub functions: Option<Segmentation>,
}

/// The files that were read, whether or not the track could then be opened.
#[derive(Default)]
pub(crate) struct FileLog {
    pub hashes: BTreeMap<String, Key>,
    pub repairs: Vec<String>,
}

impl FileLog {
    /// Of every file that holds the music. A reference is left out, since two pieces can have the same.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        self.hashes
            .iter()
            .filter(|(role, _)| *role != "reference" && !role.starts_with("estimations/"))
            .map(|(_, key)| key.fingerprint())
            .collect()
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
        let annotated = self.annotated_rhythm(annotations.as_ref(), msaf.as_deref())?;
        let rhythm = known_rhythm(annotated.as_ref(), score.as_ref().and_then(|score| score.rhythm.as_ref()));
        let span = inner_span(self.evaluation.edge_quarters, score.as_deref(), &rhythm.beats)?;
        let bars = rhythm.bars.clone();

        let targets = annotations.map_or(Vec::new(), |annotations| self.targets(&annotations));
        let longest = targets.iter().map(|target| target.sections.end()).reduce(f64::max);
        let music = match (self.music(score, msaf, rhythm, log), longest) {
            (Err(error), Some(duration)) if self.may_lack_media && error.kind() == ErrorKind::NotApplicable => {
                Music::new(Media::Features, self.registry).with_stored_features(StoredFeatures::none_for(duration))
            }
            (music, _) => music?,
        };
        let duration = music.duration()?;
        targets.iter().try_for_each(|target| check_length(&target.annotator, &target.sections, duration))?;
        Ok(Inputs { music: Arc::new(music), targets, bars, span })
    }

    /// The reference's beats and bars, else the beats in MSAF's file, which is large and read only if they are used.
    fn annotated_rhythm(&self, annotations: Option<&Annotations>, msaf: Option<&MsafFile>) -> Result<Option<Rhythm>> {
        let is_used = self.dataset.beats == BeatSource::Reference || self.evaluation.edge_quarters > 0.0;
        match (annotations.and_then(|annotations| annotations.rhythm.clone()), msaf) {
            (None, Some(msaf)) if is_used => {
                Ok(Some(Rhythm { beats: self.track.shifted(&msaf.read()?.annotated_beats), bars: Vec::new() }))
            }
            (rhythm, _) => Ok(rhythm),
        }
    }

    fn music(
        &self,
        score: Option<Arc<Score>>,
        msaf: Option<Arc<MsafFile>>,
        known: Rhythm,
        log: &mut FileLog,
    ) -> Result<Music> {
        let allows = |kind| self.dataset.input.is_none_or(|wanted| wanted == kind);
        let stored = self.track.feature_files();
        let audio = if allows(MediaKind::Audio) { self.track.audio()? } else { None };
        let (media, media_key) = match (audio, score) {
            (Some(path), _) => (Media::Audio(Recording::open(path)), Some(log.hash("audio", path)?)),
            (_, Some(score)) if allows(MediaKind::Midi) => (Media::Midi(score), log.hashes.get("midi").copied()),
            _ if allows(MediaKind::Features) && (msaf.is_some() || !stored.is_empty()) => (Media::Features, None),
            _ => {
                let wanted = self.dataset.input.map_or("audio, MIDI or features", MediaKind::as_str);
                return Err(Error::not_applicable(format!("the track has no {wanted}")));
            }
        };
        let stored_keys = stored.iter().map(|(id, path)| Ok((id, log.hash(&format!("features/{id}"), path)?)));
        let stored_keys: Vec<_> = stored_keys.collect::<Result<_>>()?;
        let msaf_key = self.track.msaf_file().map(|path| log.hash("features", path)).transpose()?;
        let beats = if self.dataset.beats == BeatSource::Reference { Beats::Only(known) } else { Beats::Found };
        let stored = StoredFeatures::new(stored.clone(), msaf);
        let mut music = Music::new(media, self.registry).with_beats(beats).with_stored_features(stored);
        if let Some(path) = audio.or(self.track.midi()?) {
            music = music.with_file(path);
        }
        let mut stem_keys = None;
        if let Some([drums, rest]) = audio.map(|_| self.track.stems()).transpose()?.flatten() {
            stem_keys = Some([log.hash("stems/drums", &drums)?, log.hash("stems/rest", &rest)?]);
            music = music.with_stems(Recording::open(drums), Recording::open(rest));
        }
        let content = Key::of(&(music.media(), media_key, stored_keys, msaf_key, stem_keys));
        let music = music.cached(Arc::clone(self.cache), content);
        if let Some(path) = audio {
            log.list(path, &music.audio_repairs()?);
        }
        Ok(music)
    }

    fn targets(&self, annotations: &Annotations) -> Vec<Target> {
        let mut targets = Vec::new();
        for annotator in self.dataset.annotators.pick(&annotations.annotators, |annotator| &annotator.name) {
            targets.extend(self.evaluation.levels.pick(&annotator.levels, |level| &level.name).into_iter().map(
                |level| Target {
                    annotator: annotator.name.clone(),
                    level: level.name.clone(),
                    sections: level.segments.clone(),
                    hierarchy: annotator.hierarchy(),
                    functions: annotator.functions.clone(),
                },
            ));
        }
        targets
    }
}

/// The annotated beats and bars, else the written ones.
fn known_rhythm(annotated: Option<&Rhythm>, written: Option<&Rhythm>) -> Rhythm {
    let first_known = |part: fn(&Rhythm) -> &Vec<f64>| {
        annotated.into_iter().chain(written).map(part).find(|times| !times.is_empty()).cloned().unwrap_or_default()
    };
    Rhythm { beats: first_known(|rhythm| &rhythm.beats), bars: first_known(|rhythm| &rhythm.bars) }
}

/// The time that lies more than `edge` quarter notes from the first and the last onset.
fn inner_span(edge: f64, score: Option<&Score>, beats: &[f64]) -> Result<Option<(f64, f64)>> {
    if edge == 0.0 {
        return Ok(None);
    }
    if let Some(Score { notes, tempo, .. }) = score
        && let (Some(first), Some(last)) = (notes.first(), notes.last())
    {
        return Ok(Some((tempo.seconds(first.start + edge), tempo.seconds(last.start - edge))));
    }
    let last = beats
        .len()
        .checked_sub(1)
        .ok_or_else(|| Error::not_applicable("`edge_quarters` needs MIDI or annotated beats"))?;
    let edge = (edge as usize).min(last);
    Ok(Some((beats[edge], beats[last - edge])))
}
