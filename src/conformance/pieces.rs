//! The checks of the plugins that analyse a piece: beat trackers, features, boundary methods and groupings.

use sectio_core::{
    About, Choice, Error, ErrorKind, Estimate, GridKind, Input, MediaKind, Piece, Registry, Result, Rhythm,
    Segmentation,
};

use super::case::{BEAT_SECONDS, Case};
use super::ensure;
use super::training::Models;
use crate::piece::{Beats, BoundarySource, GroupingSource, Music, Pipeline};
use crate::support::{Worker, scratch_folder};
use crate::track::DEFAULT_FEATURE;

/// Two copies of a piece that share no work. One is analysed on one thread, and the other on three.
pub(super) struct Bench<'a> {
    registry: &'a Registry,
    models: &'a Models,
    case: Case,
    media: MediaKind,
    copies: [(Music, Worker); 2],
    _folder: tempfile::TempDir,
}

impl<'a> Bench<'a> {
    pub fn new(registry: &'a Registry, models: &'a Models, case: Case, media: MediaKind) -> Result<Self> {
        let folder = scratch_folder()?;
        let copy = |threads| Ok((case.music(media, folder.path(), registry)?, Worker::new(threads)?));
        Ok(Self { registry, models, case, media, copies: [copy(1)?, copy(3)?], _folder: folder })
    }

    /// Checks the chosen plugins, and gives a description of each that fails, with the reason.
    pub fn failures(&self, is_chosen: impl Fn(&About) -> bool) -> Vec<(String, Error)> {
        let mut failures = Vec::new();
        let mut note = |plugin: String, result: Result<()>| failures.extend(result.err().map(|error| (plugin, error)));
        for about in self.registry.trackers.abouts().filter(|about| is_chosen(about)) {
            for choice in self.models.choices(&self.registry.trackers, &about.id) {
                note(format!("beat tracker {}", name(&choice)), self.check_tracker(&choice));
            }
        }
        for about in self.registry.features.abouts().filter(|about| is_chosen(about)) {
            note(format!("feature `{}`", about.id), self.check_feature(&Choice::new(&about.id)));
        }
        for sync in GridKind::ALL {
            // A method without a time grid is checked only once.
            let applies = |about: &&About| is_chosen(about) && (about.sync.is_some() || sync == GridKind::Frame);
            for about in self.registry.boundaries.abouts().filter(applies) {
                for choice in self.models.choices(&self.registry.boundaries, &about.id) {
                    note(format!("boundaries {} by {sync}", name(&choice)), self.check_boundaries(&choice, sync));
                }
            }
            for about in self.registry.groupings.abouts().filter(applies) {
                for choice in self.models.choices(&self.registry.groupings, &about.id) {
                    note(format!("grouping {} by {sync}", name(&choice)), self.check_grouping(&choice, sync));
                }
            }
        }
        failures
    }

    fn twice<T: PartialEq + Send>(&self, work: impl Fn(&Music) -> Result<T> + Sync) -> Result<T> {
        let [first, second] = self.copies.each_ref().map(|(music, worker)| worker.run(|| work(music)));
        let first = first?;
        ensure(first == second?, "two runs gave different results")?;
        Ok(first)
    }

    fn check_tracker(&self, choice: &Choice) -> Result<()> {
        let tracker = self.registry.trackers.configure(choice)?;
        let Rhythm { beats, bars } = self.twice(|music| {
            let tracked = music.with_beats(Beats::Tracked(tracker.clone()));
            Ok(Rhythm { beats: tracked.beats()?.to_vec(), bars: tracked.bars()?.to_vec() })
        })?;
        let end = self.case.seconds + BEAT_SECONDS;
        ensure(beats.iter().chain(&bars).all(|&time| time <= end), "it found beats after the end of the piece")?;
        // Silent MIDI still has notes, and so a beat.
        let is_soundless = self.case.is_silent() && self.media == MediaKind::Audio;
        ensure(!is_soundless || beats.is_empty(), "it found beats where nothing happens")
    }

    fn check_feature(&self, choice: &Choice) -> Result<()> {
        let frames = self.twice(|music| music.frames(choice))?;
        let covers_piece = frames.times()[0] < BEAT_SECONDS && (frames.end() - self.case.seconds).abs() < BEAT_SECONDS;
        ensure(covers_piece, "the rows do not cover the piece")
    }

    fn check_boundaries(&self, choice: &Choice, sync: GridKind) -> Result<()> {
        let method = self.registry.boundaries.configure(choice)?;
        let feature = Choice::new(DEFAULT_FEATURE);
        let feature = method.about.reads_feature_of(self.media).then_some(&feature);
        // The method is called directly, because a pipeline would spare it the short and the silent pieces.
        let found = self.twice(|music| method.plugin.boundaries(&Input::new(music, feature, sync, 0)?))?;
        let estimate = Estimate::assemble(0.0, self.copies[0].0.duration()?, found, None)?;
        let is_invented = self.case.is_silent() && !method.about.is_control && !estimate.sections.cuts().is_empty();
        ensure(!is_invented, "it found boundaries where nothing happens")
    }

    fn check_grouping(&self, choice: &Choice, sync: GridKind) -> Result<()> {
        let method = self.registry.groupings.configure(choice)?;
        let may_refuse = !method.about.code.is_compiled();
        let pipeline = Pipeline {
            feature: Choice::new(DEFAULT_FEATURE),
            sync: Some(sync),
            boundaries: BoundarySource::Reference,
            grouping: Some(GroupingSource::Method(method)),
            seed: 0,
        };
        // First one segment. Then several off the time grid, with a sliver and with an end after the music's.
        for shares in [&[0.0, 1.0][..], &[0.0, 0.001, 0.33, 0.67, 1.0, 1.05]] {
            let given = Segmentation::unlabelled(shares.iter().map(|share| share * self.case.seconds).collect())?;
            match self.twice(|music| pipeline.analyse_within(music, &given)) {
                // A command need not label its sections.
                Err(error) if error.kind() == ErrorKind::NotApplicable && may_refuse => {}
                result => drop(result?),
            }
        }
        Ok(())
    }
}

/// The only parameter that the suite sets is a model.
fn name(method: &Choice) -> String {
    format!("`{}`{}", method.id, if method.parameters.is_empty() { "" } else { " with a fitted model" })
}
