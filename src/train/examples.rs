//! Opens the tracks of a training in parallel, and has the method make an example of each.

use std::sync::Arc;

use sectio_core::{
    AnyExample, Choice, Configured, Error, Examples, Fingerprint, Key, Piece, Reference, Registry, Result, Split,
    Trainer,
};
use sectio_datasets::Track;

use super::{TrackSetting, TrainingRecord};
use crate::piece::{Cache, DEFAULT_TRACKER, Music, NoSections};
use crate::results::{Problem, Status};
use crate::support::{RunOptions, progress_bar, workers};
use crate::track::{BeatSource, Evaluation, FileLog, PlannedDataset, TrackReader};

/// A track with its dataset and its use.
pub(crate) type TrackUse<'a> = (&'a PlannedDataset, &'a Track, Split);

/// All that decides a model, besides the tracks that it is fitted on.
pub(crate) struct Recipe<'a> {
    pub trainer: &'a Configured<dyn Trainer>,
    pub registry: &'a Registry,
    pub evaluation: &'a Evaluation,
    pub seed: u64,
    /// Left out, each dataset's own.
    pub feature: Option<&'a Choice>,
    /// Left out, each dataset's own.
    pub beats: Option<&'a BeatSource>,
}

/// What a training knows of one track.
pub(super) struct TrackExample<E = Box<AnyExample>> {
    pub split: Split,
    pub example: E,
    /// Of the files that hold the track's music.
    media: Vec<Fingerprint>,
    /// The id of the beat tracker, if the manifest names one.
    tracker: Option<String>,
    /// See [`TrackSetting::key`].
    pub key: Key,
    /// Whether the key changes with every edit to the code behind the example.
    pub is_cacheable: bool,
}

/// What there is to say about one track, whether or not it gave an example.
#[derive(Default)]
struct TrackLog {
    files: FileLog,
    /// Why some of its references were left out.
    left_out: Vec<Error>,
}

/// The result for one track, and what the user should know about it.
pub(super) struct TrackOutcome<E = Box<AnyExample>> {
    pub example: Result<TrackExample<E>>,
    pub problems: Vec<Problem>,
}

/// What to make of a track that has been opened: its example, or nothing where its key is enough.
type Make<E> = fn(&TrackSetting, &Music, &[Reference]) -> Result<E>;

impl Recipe<'_> {
    /// The example of each track.
    pub(super) fn examples(
        &self,
        tracks: &[TrackUse],
        cache: &Arc<Cache>,
        options: &RunOptions,
    ) -> Result<Vec<TrackOutcome>> {
        self.read(tracks, cache, options, |setting, music, references| setting.example(music, references))
    }

    /// The key of each track, which costs far less than its example.
    pub(super) fn keys(
        &self,
        tracks: &[TrackUse],
        cache: &Arc<Cache>,
        options: &RunOptions,
    ) -> Result<Vec<TrackOutcome<()>>> {
        self.read(tracks, cache, options, |_, _, _| Ok(()))
    }

    fn read<E: Send>(
        &self,
        tracks: &[TrackUse],
        cache: &Arc<Cache>,
        options: &RunOptions,
        make: Make<E>,
    ) -> Result<Vec<TrackOutcome<E>>> {
        let progress = progress_bar(tracks.len(), "tracks", options.show_progress);
        let outcomes = workers::map(tracks, options.job_count(), |&track_use @ (dataset, track, _), worker| {
            options.stop.check()?;
            let mut log = TrackLog::default();
            let example = worker.run(|| self.example(track_use, cache, &mut log, make));
            progress.inc(1);
            let repairs = log.files.repairs.into_iter().map(|repair| (Status::Repaired, repair));
            let errors = log.left_out.iter().chain(example.as_ref().err()).map(|it| (Status::of(it), it.to_string()));
            let problem = |(status, reason)| Problem::of_track(&dataset.name, &track.name, status, reason);
            Ok(TrackOutcome { problems: repairs.chain(errors).map(problem).collect(), example })
        });
        progress.finish_and_clear();
        outcomes
    }

    fn example<E>(
        &self,
        (dataset, track, split): TrackUse,
        cache: &Arc<Cache>,
        log: &mut TrackLog,
        make: Make<E>,
    ) -> Result<TrackExample<E>> {
        let &Self { trainer, registry, evaluation, seed, .. } = self;
        let needs_sections = !trainer.plugin.about_training().learns_from_beats;
        let beats = if needs_sections { self.beats.unwrap_or(&dataset.beats) } else { &BeatSource::Reference };
        let reader =
            TrackReader { registry, evaluation, dataset, track, cache, beats: &[beats], may_lack_media: false };
        let open = reader.open(&mut log.files)?;
        log.left_out.clone_from(&open.left_out);
        let references: Vec<_> = open.references.iter().map(|reference| reference.with_bars(&open.bars)).collect();
        if references.is_empty() && needs_sections {
            return Err(Error::not_applicable("there is no reference by the chosen annotators at the chosen levels"));
        }
        let music = open.music(beats)?;
        let mut feature = self.feature.cloned().unwrap_or_else(|| Choice::new(&dataset.features[0]));
        let reads_feature = trainer.about.reads_feature_of(music.media());
        if reads_feature {
            feature = open.feature(dataset.feature(&feature))?;
        }
        // No method is asked about such a piece, so none should learn from it.
        if needs_sections && let Some(reason) = NoSections::of(&music, reads_feature.then_some(&feature))? {
            return Err(Error::not_applicable(reason.to_string()));
        }
        let setting = TrackSetting { trainer, registry, dataset: &dataset.name, split, feature, seed };
        Ok(TrackExample {
            split,
            example: make(&setting, &music, &references)?,
            media: log.files.fingerprints(),
            tracker: if let BeatSource::Tracker(tracker) = beats { Some(tracker.about.id.clone()) } else { None },
            key: setting.key(&music, &references)?,
            is_cacheable: music.is_cacheable(),
        })
    }
}

/// The examples of one fit, in the order of datasets and names.
pub(super) struct ExampleSet<'a>(Vec<&'a TrackExample>);

impl<'a> ExampleSet<'a> {
    /// Leaves out the tracks that gave no example.
    pub fn new(tracks: impl Iterator<Item = &'a TrackOutcome>) -> Result<Self> {
        let set = Self(tracks.filter_map(|track| track.example.as_ref().ok()).collect());
        if set.of_split(Split::Training).next().is_none() {
            return Err(Error::failed("no track could be fitted on, so no model was written"));
        }
        Ok(set)
    }

    pub fn examples(&self) -> Examples<'a, AnyExample> {
        let of_split = |split| self.of_split(split).map(|track| &*track.example).collect();
        Examples { training: of_split(Split::Training), validation: of_split(Split::Validation) }
    }

    pub fn trained_on(&self) -> TrainingRecord {
        let tracks = || self.of_split(Split::Training);
        let tracker = tracks().find_map(|track| track.tracker.as_deref()).unwrap_or(DEFAULT_TRACKER);
        TrainingRecord {
            media: tracks().flat_map(|track| &track.media).copied().collect(),
            beat_tracker: tracker.into(),
        }
    }

    pub fn keys(&self) -> Vec<Key> {
        self.0.iter().map(|track| track.key).collect()
    }

    fn of_split(&self, split: Split) -> impl Iterator<Item = &'a TrackExample> {
        self.0.iter().copied().filter(move |track| track.split == split)
    }
}
