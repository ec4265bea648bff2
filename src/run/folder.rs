//! The results folder. A run replaces its own earlier results there, and nothing else.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sectio_core::{Error, Result};

use super::record::{self, Record};
use crate::Plan;
use crate::files::{path_component, write_atomic};
use crate::report::{agreement, references};

/// Everything that a run writes lies under one of these names, or one of its report's.
const RUN_NAMES: [&str; 7] =
    ["scores.csv", "failures.csv", "notes.csv", "estimations", super::shard::FOLDER, agreement::FILE, references::FILE];
const REPORT_NAMES: [&str; 4] = ["summary.csv", "stats", "figures", "report.html"];

pub(super) struct Folder {
    path: PathBuf,
    earlier_files: BTreeSet<PathBuf>,
    files: Mutex<BTreeSet<PathBuf>>,
}

impl Folder {
    /// Takes a folder that is new, that holds nothing in our way, or that holds this same experiment.
    pub fn claim(plan: &Plan, out: Option<&Path>) -> Result<Self> {
        let path = out.map_or_else(|| Path::new("out").join(path_component(&plan.name)), Path::to_owned);
        let refuse =
            |why: String| Err(Error::usage(format!("{why}; move it away or choose another --out")).in_file(&path));
        let (record, exists) = (Record::begun(plan), |name: &str| path.join(name).symlink_metadata().is_ok());
        // Looked for first, since another shard may be starting: it writes its record before all else.
        let in_the_way = RUN_NAMES.into_iter().chain(REPORT_NAMES).find(|name| exists(name));
        let earlier_files = if exists(record::FILE) {
            let earlier = Record::read(&path)?;
            let name = &earlier.manifest["name"];
            let is_edited = *name == plan.name && earlier.manifest_file == record.manifest_file;
            if !is_edited && earlier.manifest != record.manifest {
                let source = earlier.manifest_file.map(|file| format!(" from {file}")).unwrap_or_default();
                return refuse(format!("this folder holds another experiment, {name}{source}"));
            }
            earlier.files
        } else if let Some(name) = in_the_way {
            return refuse(format!("this folder holds `{name}`, which sectio did not write"));
        } else {
            record.write(&path)?;
            BTreeSet::new()
        };
        Ok(Self { path, earlier_files, files: Mutex::default() })
    }

    /// Takes a folder of results to replace its report. One without a record must hold nothing in the report's way.
    pub fn reopen(path: &Path, controls: Vec<String>) -> Result<(Self, Record)> {
        let exists = |name: &str| path.join(name).symlink_metadata().is_ok();
        let record = if exists(record::FILE) {
            Record::read(path)?
        } else if let Some(name) = REPORT_NAMES.into_iter().find(|name| exists(name)) {
            let why = format!("this folder holds `{name}` but no run.json, so it may not be sectio's; move it away");
            return Err(Error::usage(why).in_file(path));
        } else {
            let record = Record::without_manifest(controls);
            record.write(path)?;
            record
        };
        let (earlier_files, kept) =
            record.files.iter().cloned().partition(|file| REPORT_NAMES.iter().any(|name| file.starts_with(name)));
        Ok((Self { path: path.to_owned(), earlier_files, files: Mutex::new(kept) }, record))
    }

    /// Takes the folder into which shards wrote `files`. While some are missing, no earlier file is removed.
    pub fn of_shards(path: &Path, mut files: BTreeSet<PathBuf>, is_complete: bool) -> Result<Self> {
        let mut earlier_files = Record::read(path)?.files;
        if !is_complete {
            files.extend(earlier_files.extract_if(.., |file| file.starts_with("estimations")));
        }
        Ok(Self { path: path.to_owned(), earlier_files, files: Mutex::new(files) })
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

    /// Removes what only the earlier run wrote, then records this one. `more_files` were written here by others.
    pub fn finish(self, mut record: Record, more_files: &[PathBuf]) -> Result<()> {
        record.files = self.files();
        record.files.extend(more_files.iter().map(|file| file.strip_prefix(&self.path).unwrap_or(file).to_owned()));
        // The list comes from a file, so it is not trusted to stay inside the folder.
        let is_ours = |file: &&PathBuf| {
            RUN_NAMES.iter().chain(&REPORT_NAMES).any(|name| file.starts_with(name))
                && file.components().all(|part| matches!(part, Component::Normal(_)))
        };
        for stale in self.earlier_files.difference(&record.files).filter(is_ours).map(|file| self.path.join(file)) {
            if stale.is_file() {
                std::fs::remove_file(&stale).map_err(|cause| Error::io(&stale, cause))?;
            }
        }
        record.write(&self.path)
    }
}
