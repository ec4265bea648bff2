//! Joins the shards in a results folder into the results of one run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sectio_core::{Error, Result};

use super::folder::Folder;
use super::publish::Results;
use super::shard::{FOLDER, Saved};
use super::{Outcome, Problem, RunOptions, Shard, Status};

/// The files of shards, from the oldest to the newest.
fn saved_in(out: &Path) -> Vec<(Shard, PathBuf)> {
    let files = std::fs::read_dir(out.join(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut saved: Vec<_> = files.filter_map(|file| Some((Shard::of_file(&file)?, file))).collect();
    saved.sort_by_cached_key(|(shard, file)| (file.metadata().and_then(|found| found.modified()).ok(), *shard));
    saved
}

/// Removes the shards, so that they are never merged over later results.
pub(super) fn discard(out: &Path) -> Result<()> {
    saved_in(out).iter().try_for_each(|(_, file)| std::fs::remove_file(file).map_err(|cause| Error::io(file, cause)))
}

/// Merges the newest shard with those that belong to it, if there are any shards.
pub(super) fn newest(out: &Path, options: &RunOptions) -> Result<Option<Outcome>> {
    let saved = saved_in(out);
    let Some((_, last)) = saved.last() else { return Ok(None) };
    let readable = saved.iter().rev().find_map(|(shard, file)| Some((shard.count, Saved::read(file).ok()?.division)));
    match readable {
        Some((count, division)) => merge(out, &division, count, options).map(Some),
        None => Saved::read(last).map(|_| None),
    }
}

/// Each shard that is missing is one of the outcome's failures.
pub(super) fn merge(out: &Path, division: &str, count: usize, options: &RunOptions) -> Result<Outcome> {
    let (present, mut missing) = (BTreeSet::from_iter(saved_in(out).into_iter().map(|(shard, _)| shard)), Vec::new());
    let (mut merged, mut tracks, mut files) = (None::<Results>, BTreeMap::new(), BTreeSet::new());
    let shards: Vec<_> = Shard::all(count)
        .map(|shard| (shard, present.contains(&shard).then(|| Saved::read(&shard.file(out)))))
        .collect();
    let ours =
        shards.iter().filter_map(|(_, saved)| saved.as_ref()?.as_ref().ok()).filter(|it| it.division == division);
    let newest = ours.filter_map(|saved| saved.survey.as_ref()).max_by_key(|survey| survey.taken_at).cloned();
    let is_stale = |shard, saved: &Saved| {
        saved.survey.as_ref().zip(newest.as_ref()).is_some_and(|(own, newest)| !own.agrees_on(shard, newest))
    };
    for (shard, saved) in shards {
        match saved {
            Some(Ok(saved)) if saved.division == division && is_stale(shard, &saved) => {
                missing.push(format!("{shard} (its tracks' files or offsets changed after it ran)"));
            }
            Some(Ok(mut saved)) if saved.division == division => {
                tracks.extend(saved.positions.into_iter().zip(saved.results.tracks.drain(..)));
                files.extend(saved.files);
                match &mut merged {
                    Some(merged) => {
                        let Results { mut problems, seconds, cache, .. } = saved.results;
                        problems.retain(|problem| !merged.problems.contains(problem));
                        merged.problems.extend(problems);
                        merged.seconds += seconds;
                        merged.cache.reused += cache.reused;
                        merged.cache.computed += cache.computed;
                    }
                    None => merged = Some(saved.results),
                }
            }
            Some(Ok(_)) => missing.push(format!("{shard} (its file is of another manifest, dataset or build)")),
            Some(Err(cause)) => missing.push(format!("{shard} ({cause})")),
            None => missing.push(shard.to_string()),
        }
    }
    let mut merged = merged.ok_or_else(|| Error::failed("no shard has finished").in_file(out.join(FOLDER)))?;
    merged.tracks = tracks.into_values().collect();
    if !missing.is_empty() {
        let reason = format!("the tables lack the tracks of the missing shards: {}", missing.join(", "));
        merged.problems.push(Problem::of_run(Status::Failed, reason));
    }
    let folder = Folder::of_shards(out, files, missing.is_empty(), options.force)?;
    merged.check_worth_publishing(&folder)?;
    merged.publish(folder, options.job_count())
}
