//! `run.json`: what was run, on which inputs, and how long it took.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sectio_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::songs;
use crate::files::write_atomic;
use crate::plan::controls;
use crate::report::{Experiment, PrivatePaths};
use crate::{CacheUse, Plan};

pub(super) const FILE: &str = "run.json";
/// The version of the results folder's format.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    format_version: u32,
    sectio_version: String,
    /// False while the first run into a folder is under way.
    finished: bool,
    pub manifest_file: Option<String>,
    /// With every default and parameter spelled out.
    pub manifest: Value,
    controls: Vec<String>,
    timings: Value,
    pub tracks: Vec<TrackRecord>,
    /// What sectio wrote, relative to the folder. Nothing else there is ever removed.
    pub files: BTreeSet<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TrackRecord {
    pub dataset: String,
    pub track: String,
    /// The BLAKE3 hash of each file that was read, by its role.
    pub inputs: BTreeMap<String, String>,
    pub seconds: f64,
}

impl Record {
    pub fn begun(plan: &Plan) -> Self {
        Self {
            manifest_file: plan.manifest.as_ref().map(|path| path.to_string_lossy().into_owned()),
            manifest: json!(plan),
            ..Self::without_manifest(controls(&plan.registry))
        }
    }

    /// Also the record of a folder whose scores were put together by hand.
    pub fn without_manifest(controls: Vec<String>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            sectio_version: env!("CARGO_PKG_VERSION").to_owned(),
            finished: false,
            manifest_file: None,
            manifest: Value::Null,
            controls,
            timings: Value::Null,
            tracks: Vec::new(),
            files: BTreeSet::new(),
        }
    }

    pub fn finished(self, jobs: usize, seconds: f64, cache: CacheUse) -> Self {
        Self { finished: true, timings: json!({ "seconds": seconds, "jobs": jobs, "cache": cache }), ..self }
    }

    /// What the report must know.
    pub fn experiment(&self, folder: &Path) -> Result<Experiment> {
        let damaged = |cause| Error::malformed(cause).in_file(folder.join(FILE));
        let file_name = |path: &str| Some(Path::new(path).file_name()?.to_string_lossy().into_owned());
        Ok(Experiment {
            name: self.manifest["name"].as_str().unwrap_or("Scores").to_owned(),
            seed: self.manifest["seed"].as_u64().unwrap_or(0),
            analyses: Option::deserialize(&self.manifest["analyses"]).map_err(damaged)?.unwrap_or_default(),
            settings: Option::deserialize(&self.manifest["report"]).map_err(damaged)?,
            songs: songs::repeated(&self.tracks),
            private_paths: PrivatePaths::among(&json!([self.manifest, self.manifest_file]), folder),
            controls: self.controls.clone(),
            manifest: self.manifest_file.as_deref().and_then(file_name),
        })
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let bytes = std::fs::read(&path).map_err(|cause| Error::io(&path, cause))?;
        let record: Self = serde_json::from_slice(&bytes).map_err(|cause| {
            Error::usage(format!("this is not the record of a sectio run ({cause})")).in_file(&path)
        })?;
        if record.format_version > FORMAT_VERSION {
            return Err(
                Error::usage(format!("this was written by sectio {}; upgrade", record.sectio_version)).in_file(&path)
            );
        }
        Ok(record)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE);
        write_atomic(&path, serde_json::to_vec_pretty(self).map_err(|cause| Error::io(&path, cause))?)
    }
}
