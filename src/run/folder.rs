//! The results folder. A run replaces its own earlier results there, and nothing else.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sectio_core::{Error, Result};
use sectio_datasets::{Track, read_if_present};

use super::record::{self, Record};
use super::{Problem, RunOptions, Status, claim};
use crate::Plan;
use crate::files::{path_component, write_atomic};
use crate::overwrite::{OutputFolder, kept};
use crate::plan::PlannedDataset;
use crate::report::{OutputFile, agreement, references};

/// Everything that a run writes lies under one of these names, or one of its report's.
const RUN_NAMES: [&str; 7] =
    ["scores.csv", "failures.csv", "notes.csv", "estimations", super::shard::FOLDER, agreement::FILE, references::FILE];
const REPORT_NAMES: [&str; 4] = ["summary.csv", "stats", "figures", "report.html"];

pub(super) struct Folder {
    path: PathBuf,
    earlier_files: BTreeSet<PathBuf>,
    files: Mutex<BTreeSet<PathBuf>>,
    is_forced: bool,
    has_earlier_scores: bool,
}

impl Folder {
    fn new(path: &Path, earlier_files: BTreeSet<PathBuf>, files: BTreeSet<PathBuf>, is_forced: bool) -> Self {
        let scores = std::fs::File::open(path.join("scores.csv"));
        let has_earlier_scores = scores.is_ok_and(|file| BufReader::new(file).lines().nth(1).is_some());
        Self { path: path.to_owned(), earlier_files, files: Mutex::new(files), is_forced, has_earlier_scores }
    }

    /// Takes a folder that is new, that holds nothing in the way of these tracks, or that holds this same experiment.
    pub fn claim(plan: &Plan, tracks: &[(&PlannedDataset, &Track)], options: &RunOptions) -> Result<Self> {
        let path = options.out.clone().unwrap_or_else(|| Path::new("out").join(path_component(&plan.name)));
        let record = Record::begun(plan);
        // Looked for first, since another shard may be starting: it writes its record before all else.
        let in_the_way = RUN_NAMES.into_iter().chain(REPORT_NAMES).find(|name| exists(&path, name));
        let earlier = match exists(&path, record::FILE).then(|| Record::read(&path)) {
            Some(Err(_)) if options.force => None,
            earlier => earlier.transpose()?,
        };
        let earlier_files = earlier.as_ref().map(|earlier| earlier.files.clone()).unwrap_or_default();
        let folder = Self::new(&path, earlier_files, BTreeSet::new(), options.force);
        if !options.force {
            claim::check_inputs_are_apart(plan, &path)?;
            match (&earlier, in_the_way) {
                (Some(earlier), _) => {
                    claim::check_same_experiment(&record, earlier, &path)?;
                    claim::check_estimations_are_ours(tracks, earlier, &path)?;
                    if folder.has_earlier_scores {
                        claim::check_data_is_there(plan, earlier, &path)?;
                    }
                }
                (None, Some(name)) => {
                    return Err(claim::refusal(
                        format!("this folder holds `{name}`, which sectio did not write"),
                        &path,
                    ));
                }
                (None, None) => {}
            }
        }
        if earlier.is_none() {
            record.write(&path)?;
        }
        Ok(folder)
    }

    /// Takes a folder of results to replace its report. One without a record must hold nothing in the report's way.
    pub fn reopen(path: &Path, controls: Vec<String>, is_forced: bool) -> Result<(Self, Record)> {
        let record = if exists(path, record::FILE) {
            Record::read(path)?
        } else if let Some(name) = REPORT_NAMES.into_iter().find(|name| !is_forced && exists(path, name)) {
            let why = format!("this folder holds `{name}` but no run.json, so it may not be sectio's");
            return Err(Error::usage(why + "; move it away, or add --force").in_file(path));
        } else {
            let record = Record::without_manifest(controls);
            record.write(path)?;
            record
        };
        let (earlier_files, kept) =
            record.files.iter().cloned().partition(|file| REPORT_NAMES.iter().any(|name| file.starts_with(name)));
        Ok((Self::new(path, earlier_files, kept, is_forced), record))
    }

    /// Takes the folder into which shards wrote `files`. While some are missing, no earlier file is removed.
    pub fn of_shards(path: &Path, mut files: BTreeSet<PathBuf>, is_complete: bool, is_forced: bool) -> Result<Self> {
        let mut earlier_files = Record::read(path)?.files;
        if !is_complete {
            files.extend(earlier_files.extract_if(.., |file| file.starts_with("estimations")));
        }
        Ok(Self::new(path, earlier_files, files, is_forced))
    }

    /// Whether it holds scores that a run without any must leave alone.
    pub fn guards_scores(&self) -> bool {
        self.has_earlier_scores && !self.is_forced
    }

    /// What has been written so far.
    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, relative: impl Into<PathBuf>, bytes: impl AsRef<[u8]>) -> Result<()> {
        let relative = relative.into();
        write_atomic(self.path.join(&relative), bytes)?;
        self.files.lock().unwrap_or_else(PoisonError::into_inner).insert(relative);
        Ok(())
    }

    /// Writes the report, removes what only the earlier run wrote, and records this one.
    ///
    /// A file of the user's that has the name of one of the report's is kept, and is one of the problems returned.
    pub fn finish(self, mut record: Record, report: &[OutputFile]) -> Result<Vec<Problem>> {
        let (mut writable, mut problems) = (Vec::new(), Vec::new());
        let by_stats = OutputFolder::open(&self.path, false)?;
        for file in report {
            let is_listed = self.is_forced || self.earlier_files.contains(&file.name);
            let present = if is_listed { None } else { read_if_present(&self.path.join(&file.name))? };
            if present.is_none_or(|present| present == file.content || by_stats.has_written(&file.name, &present)) {
                writable.push(file);
            } else {
                problems.push(Problem::of_run(Status::Failed, kept(&self.path.join(&file.name))));
            }
        }
        let mut files = self.files();
        files.extend(writable.iter().map(|file| file.name.clone()));
        // Listed first, so that a kill cannot leave a file that seems to be someone else's.
        record.files = &files | &self.earlier_files;
        record.write(&self.path)?;
        writable.iter().try_for_each(|file| write_atomic(self.path.join(&file.name), &file.content))?;
        if record.files != files {
            self.remove_all_but(&files)?;
            record.files = files;
            record.write(&self.path)?;
        }
        Ok(problems)
    }

    fn remove_all_but(&self, files: &BTreeSet<PathBuf>) -> Result<()> {
        // The list comes from a file, so it is not trusted to stay inside the folder.
        let is_ours = |file: &&PathBuf| {
            RUN_NAMES.iter().chain(&REPORT_NAMES).any(|name| file.starts_with(name))
                && file.components().all(|part| matches!(part, Component::Normal(_)))
        };
        let stale = self.earlier_files.difference(files).filter(is_ours).map(|file| self.path.join(file));
        let mut present = stale.filter(|file| file.is_file());
        present.try_for_each(|file| std::fs::remove_file(&file).map_err(|cause| Error::io(&file, cause)))
    }
}

fn exists(folder: &Path, name: &str) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}
