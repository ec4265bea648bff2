//! Options that several commands share.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use sectio_core::{Choice, Error, Registry, Result, Rhythm};
use sectio_features::midi;
use serde_json::Value;

use super::{list_repairs, read_listing_repairs};
use crate::music::is_midi;
use crate::{Beats, Media, Music, StoredFeatures, workers};

#[derive(Args)]
pub(super) struct Jobs {
    /// Threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Jobs {
    pub fn count(&self) -> usize {
        self.jobs.map_or_else(workers::default_jobs, NonZeroUsize::get)
    }
}

#[derive(Args)]
pub(super) struct BeatsFile {
    /// Beats and bars from a MIDI file, a JAMS file, or lines of `time [position in the bar]`
    #[arg(long, value_name = "FILE")]
    pub beats: Option<PathBuf>,
}

impl BeatsFile {
    pub fn read(&self) -> Result<Option<Rhythm>> {
        self.beats.as_deref().map(read_rhythm).transpose()
    }

    /// Opens audio, MIDI or the stored rows of `feature`, with these beats.
    pub fn open(&self, path: &Path, feature: &Choice, registry: &Registry) -> Result<Music> {
        let music = if has_extension(path, "npz") {
            let stored = StoredFeatures::new(BTreeMap::from([(feature.id.clone(), path.to_owned())]), None);
            Music::new(Media::Features, registry).with_stored_features(stored)
        } else {
            Music::new(read_listing_repairs(path, Media::open)?, registry)
        };
        let music = music.with_beats(self.read()?.map_or(Beats::Found, Beats::Given));
        list_repairs(path, &music.audio_repairs()?);
        Ok(music)
    }
}

fn read_rhythm(path: &Path) -> Result<Rhythm> {
    if !is_midi(path)? {
        return read_listing_repairs(path, |path| sectio_datasets::read_beats(path));
    }
    let score = read_listing_repairs(path, |path| midi::read(path))?;
    score
        .rhythm
        .ok_or_else(|| Error::unsupported("this MIDI file has no real bar grid to take beats from").in_file(path))
}

/// Reads `id` or `id:name=value,name=value`. A value may be a list in JSON.
pub(super) fn parse_choice(text: &str) -> Result<Choice> {
    let (id, settings) = text.split_once(':').unwrap_or((text, ""));
    let mut depth = 0;
    let ends_setting = move |character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == ',' && depth == 0
    };
    settings.split(ends_setting).filter(|setting| !setting.trim().is_empty()).try_fold(
        Choice::new(id.trim()),
        |choice, setting| {
            let (name, value) =
                setting.split_once('=').ok_or_else(|| Error::usage(format!("`{setting}` is not `name=value`")))?;
            let value = serde_json::from_str(value).unwrap_or_else(|_| Value::from(value.trim()));
            Ok(choice.with(name.trim(), value))
        },
    )
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Refuses an output that has none of the extensions.
pub(super) fn check_extension(option: &str, output: &Path, extensions: &[&str]) -> Result<()> {
    if extensions.iter().any(|extension| has_extension(output, extension)) {
        return Ok(());
    }
    Err(Error::usage(format!("{option} needs a file that ends in .{}", extensions.join(" or ."))).in_file(output))
}

/// Refuses an output that would replace one of the inputs.
pub(super) fn check_not_input<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return Err(Error::usage("this file is an input, so it cannot be the output").in_file(output));
    }
    Ok(())
}
