//! The reasons for which a run keeps out of a results folder, before any work.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use sectio_core::{Error, Result};
use sectio_datasets::{Holdings, Track, resolved};
use serde_json::json;

use super::record::Record;
use crate::Plan;
use crate::files::estimations_file;
use crate::plan::PlannedDataset;

pub(super) fn refusal(reason: String, path: &Path) -> Error {
    Error::usage(format!("{reason}; move it away, choose another --out, or add --force")).in_file(path)
}

/// An experiment stays the same if its file was edited, or if another file describes the same work.
pub(super) fn check_same_experiment(record: &Record, earlier: &Record, out: &Path) -> Result<()> {
    let name = &earlier.manifest["name"];
    let is_edited = *name == record.manifest["name"] && earlier.manifest_file == record.manifest_file;
    if is_edited || earlier.manifest == record.manifest {
        return Ok(());
    }
    let source = earlier.manifest_file.as_ref().map(|file| format!(" from {file}")).unwrap_or_default();
    Err(refusal(format!("this folder holds another experiment, {name}{source}"), out))
}

/// The run would replace the estimates or the references that it reads.
pub(super) fn check_inputs_are_apart(plan: &Plan, out: &Path) -> Result<()> {
    let written = resolved(&out.join("estimations"));
    if !written.exists() {
        return Ok(());
    }
    let references = plan.tracks().into_iter().filter_map(|(_, track)| track.reference().ok()?);
    let mut inputs = plan.estimations.iter().flat_map(|folder| folder.files()).chain(references);
    match inputs.find(|file| file.canonicalize().is_ok_and(|file| file.starts_with(&written))) {
        Some(input) => {
            let message = "the run reads this file, and would write over it; choose another --out, or add --force";
            Err(Error::usage(message).in_file(input))
        }
        None => Ok(()),
    }
}

/// A file that the record does not list is from a shard or an interrupted run, or else it is the user's.
pub(super) fn check_estimations_are_ours(
    tracks: &[(&PlannedDataset, &Track)],
    earlier: &Record,
    out: &Path,
) -> Result<()> {
    let names = tracks.iter().map(|(dataset, track)| estimations_file(&dataset.name, &track.name));
    let mut unlisted = names.filter(|name| !earlier.files.contains(name)).map(|name| out.join(name));
    match unlisted.find(|file| file.exists() && !matches!(Holdings::of(file), Holdings::Estimates(_))) {
        Some(file) => Err(refusal("sectio did not write this file".to_owned(), &file)),
        None => Ok(()),
    }
}

type FileOf = fn(&Track) -> Option<&Path>;

/// The kinds of file that a dataset can lose, each with the start of its role in the record.
const KINDS: [(&str, &str, FileOf); 4] = [
    ("audio", "audio", |track| track.audio().ok()?),
    ("MIDI", "midi", |track| track.midi().ok()?),
    ("features", "features", |track| track.feature_files().values().next().map(PathBuf::as_path).or(track.msaf_file())),
    ("references", "reference", |track| track.reference().ok()?),
];

/// Every file of one kind is gone from a dataset, as when a disk is not mounted. Its scores would go too.
pub(super) fn check_data_is_there(plan: &Plan, earlier: &Record, out: &Path) -> Result<()> {
    let inputs: HashMap<_, _> = earlier.tracks.iter().map(|it| ((&it.dataset, &it.track), &it.inputs)).collect();
    for dataset in plan.datasets.iter().filter(|dataset| was_read_from_the_same_folder(dataset, earlier)) {
        for (kind, role, file_of) in KINDS {
            let had_one = |track: &Track| {
                let inputs = inputs.get(&(&dataset.name, &track.name));
                inputs.is_some_and(|inputs| inputs.keys().any(|known| known.starts_with(role)))
            };
            let has_one = |track: &Track| file_of(track).is_some_and(Path::exists);
            if dataset.tracks.iter().any(had_one) && !dataset.tracks.iter().any(has_one) {
                return Err(Error::failed(format!(
                    "the earlier run read {kind} in `{}`, and now no track there has any, so its results are kept; \
                     bring the files back, choose another --out, or add --force",
                    dataset.name
                ))
                .in_file(out));
            }
        }
    }
    Ok(())
}

fn was_read_from_the_same_folder(dataset: &PlannedDataset, earlier: &Record) -> bool {
    let now = json!(dataset);
    let mut earlier = earlier.manifest["datasets"].as_array().into_iter().flatten();
    earlier.any(|earlier| earlier["name"] == now["name"] && earlier["path"] == now["path"])
}
