//! The check of a trainable method: two fits on the test piece give the same model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use sectio_core::{
    Catalogue, Choice, Configured, ErrorKind, Examples, MediaKind, Reference, Registry, Result, Rhythm, Segmentation,
    Split, Trainer, TrainingHost,
};

use super::case::{BEAT_SECONDS, CASES};
use super::ensure;
use crate::piece::Beats;
use crate::support::{Worker, contain_panic, scratch_folder, write_atomic};
use crate::track::DEFAULT_FEATURE;
use crate::train::{TrackSetting, TrainingRecord, model_file};

const DATASET: &str = "conformance";

/// The file of each trainable method's model, by its id. There is none if the fit failed or was skipped.
#[derive(Default)]
pub(super) struct Models(BTreeMap<String, Option<(PathBuf, tempfile::TempDir)>>);

impl Models {
    /// Fits a method twice, and keeps the model. A method that this build cannot train is skipped.
    pub fn fit(&mut self, registry: &Registry, id: &str) -> Result<()> {
        self.0.insert(id.to_owned(), None);
        let entry = registry.trainers.get(id)?;
        // There are no test pieces that are only stored features.
        if entry.about().media == [MediaKind::Features] {
            return Ok(());
        }
        let quick_options = entry.configure(&Default::default())?.plugin.about_training().quick_options;
        let trainer = entry.configure(&quick_options)?;
        match trainer.plugin.check_options(&[DATASET]) {
            Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(()),
            checked => checked?,
        }
        let model = fit_on_test_piece(&trainer, registry, 1)?;
        ensure(model == fit_on_test_piece(&trainer, registry, 3)?, "two fits gave different models")?;

        let folder = scratch_folder()?;
        let file = folder.path().join("model");
        write_atomic(&file, model)?;
        self.0.insert(id.to_owned(), Some((file, folder)));
        Ok(())
    }

    /// The settings to check a method with: its defaults, unless it ships no model, and the model that was fitted.
    pub fn choices<T: ?Sized + 'static>(&self, methods: &Catalogue<T>, id: &str) -> Vec<Choice> {
        let defaults = Choice::new(id);
        let takes_model = methods.get(id).is_ok_and(|method| method.parameter("model").is_ok());
        let Some(fitted) = self.0.get(id).filter(|_| takes_model) else { return vec![defaults] };
        let with_fitted = fitted.as_ref().map(|(file, _)| defaults.clone().with("model", file.to_string_lossy()));
        let ships_none = methods.configure(&defaults).is_err_and(|error| error.parameter() == Some("model"));
        (!ships_none).then_some(defaults).into_iter().chain(with_fitted).collect()
    }
}

/// It shows nothing and keeps nothing.
struct SilentHost;

impl TrainingHost for SilentHost {}

/// The model's file. The piece in three sections is the training and the validation data, as audio and as MIDI.
///
/// `threads` make the examples. The fit always has one, since a network depends on their number.
fn fit_on_test_piece(trainer: &Configured<dyn Trainer>, registry: &Registry, threads: usize) -> Result<Vec<u8>> {
    let case = CASES[0];
    let boundaries = (0..=3).map(|section| f64::from(section) * case.seconds / 3.0).collect();
    let sections = Segmentation::from_groups(boundaries, &[0, 1, 0])?;
    let beats: Vec<f64> =
        (0..).map(|beat| f64::from(beat) * BEAT_SECONDS).take_while(|&at| at < case.seconds).collect();
    let bars: Vec<f64> = beats.iter().copied().step_by(4).collect();
    let references = [Reference { bars: &bars, ..(&sections).into() }];

    let folder = scratch_folder()?;
    let worker = Worker::new(threads)?;
    let mut training = Vec::new();
    let mut validation = Vec::new();
    for media in [MediaKind::Audio, MediaKind::Midi].into_iter().filter(|media| trainer.about.media.contains(media)) {
        let mut music = case.music(media, folder.path(), registry)?;
        if trainer.plugin.about_training().learns_from_beats {
            music = music.with_beats(Beats::Only(Rhythm { beats: beats.clone(), bars: bars.clone() }));
        }
        for (split, examples) in [(Split::Training, &mut training), (Split::Validation, &mut validation)] {
            let feature = Choice::new(DEFAULT_FEATURE);
            let setting = TrackSetting { trainer, registry, dataset: DATASET, split, feature, seed: 0 };
            examples.push(worker.run(|| setting.example(&music, &references))?);
        }
    }
    let examples = Examples {
        training: training.iter().map(AsRef::as_ref).collect(),
        validation: validation.iter().map(AsRef::as_ref).collect(),
    };
    let fitted = contain_panic(|| trainer.plugin.fit(&examples, &SilentHost))?;
    Ok(model_file(trainer, &fitted, &TrainingRecord::default()))
}
