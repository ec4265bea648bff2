//! Runs the training of any [`Trainable`](sectio_core::Trainable) method: opens its tracks, and writes its files.

mod cached;
mod examples;
mod files;
mod track;

use std::path::{Path, PathBuf};

use sectio_core::{Configured, Fitted, Key, ModelCard, Registry, Result, Trainer, TrainingSet};
use serde_json::Value;

pub(crate) use self::cached::Fit;
use self::examples::ExampleSet;
pub(crate) use self::examples::{Recipe, TrackUse};
use self::files::TrainingFiles;
pub(crate) use self::files::check_replaceable;
pub(crate) use self::track::TrackSetting;
use crate::manifest::TrainingPlan;
use crate::piece::{Cache, DEFAULT_TRACKER};
use crate::results::{Problem, Status};
use crate::support::{RunOptions, contain_panic, write_atomic};

/// A training that is ready to run.
pub struct Training(TrainingPlan);

/// What a training made.
pub struct Trained {
    /// The model's file.
    pub output: PathBuf,
    /// What was fitted and chosen, with its scores.
    pub summary: String,
}

impl Training {
    /// Reads and checks a manifest file.
    pub fn from_file(path: impl AsRef<Path>, registry: &Registry) -> Result<Self> {
        TrainingPlan::from_file(path.as_ref(), registry).map(Self)
    }

    /// Trains, and writes the model to [`RunOptions::out`] or else to the manifest's `output`.
    ///
    /// `report` is told of every repair, and of every track that cannot be used. Such a track is left out.
    pub fn run(&self, options: &RunOptions, mut report: impl FnMut(Problem)) -> Result<Trained> {
        let Self(plan) = self;
        let trainer = &plan.trainer;
        let output = options.out.clone().unwrap_or_else(|| plan.output.clone());
        check_replaceable(&output, &trainer.about.id, options.force)?;

        let TrainingPlan { registry, evaluation, seed, .. } = plan;
        let recipe = Recipe { trainer, registry, evaluation, seed: *seed, feature: None, beats: None };
        let cache = Cache::of_run(options)?;
        let tracks = recipe.examples(&plan.tracks(), &cache, options)?;
        tracks.iter().flat_map(|track| &track.problems).cloned().for_each(&mut report);
        if let Some(cause) = cache.write_failure() {
            report(Problem::of_run(Status::Uncached, cause));
        }
        let set = ExampleSet::new(tracks.iter())?;
        let examples = set.examples();
        let trained_on = set.trained_on();
        let files = TrainingFiles::new(plan, options, &output, &trained_on, self.key(&set)?);
        let fitted = contain_panic(|| trainer.plugin.fit(&examples, &files))?;
        write_atomic(&output, model_file(trainer, &fitted, &trained_on))?;

        let count = examples.training.len();
        let tracks = if count == 1 { "track" } else { "tracks" };
        let summary = format!("Fitted {} on {count} {tracks}. {}", trainer.about.id, fitted.summary);
        Ok(Trained { output, summary: format!("{}\n", summary.trim_end()) })
    }

    /// A hash of all that the fit depends on, except for the options that may change when it is resumed.
    fn key(&self, examples: &ExampleSet) -> Result<Key> {
        let mut trainer = self.0.trainer.clone();
        let about = trainer.plugin.about_training();
        trainer.choice.parameters.retain(|name, _| !about.changeable_on_resume.contains(&name.as_str()));
        Key::of(&(trainer, about.model_version, examples.keys()))
    }
}

/// What a model's card says of its training.
pub(crate) struct TrainingRecord {
    pub media: TrainingSet,
    pub beat_tracker: String,
}

impl Default for TrainingRecord {
    fn default() -> Self {
        Self { media: TrainingSet::new(), beat_tracker: DEFAULT_TRACKER.into() }
    }
}

/// The content of the model's file, with its card.
pub(crate) fn model_file(
    trainer: &Configured<dyn Trainer>,
    fitted: &Fitted<Value>,
    trained_on: &TrainingRecord,
) -> Vec<u8> {
    let card = ModelCard {
        method: trainer.about.id.clone(),
        version: trainer.plugin.about_training().model_version,
        learned: fitted.learned.clone(),
        beat_tracker: trained_on.beat_tracker.clone(),
        trained_on: &trained_on.media | &fitted.pretrained_on,
    };
    card.into_file(fitted.network.clone())
}
