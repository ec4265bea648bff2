//! Takes one track through every cell.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Instant;

use sectio_algorithms::REFERENCE;
use sectio_core::{Error, ErrorKind, Fingerprint, GridKind, Result, Segmentation};
use sectio_datasets::{Length, NamedEstimate, Track, estimates_to_jams};
use sectio_evaluation::Scores;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::folder::Folder;
use super::inputs::{FileLog, Inputs, TrackFiles};
use super::record::TrackRecord;
use super::tables::{Problem, Status};
use crate::csv_text::CsvText;
use crate::files::estimations_file;
use crate::outside::{self, Found};
use crate::plan::{Cell, Evaluation, PlannedDataset};
use crate::references::Target;
use crate::report::references::SavedReference;
use crate::report::{TrainedOn, agreement};
use crate::workers::Worker;
use crate::{Analysed, Cache, Pipeline, Plan, Stop};

pub(super) struct TrackRun<'a> {
    pub plan: &'a Plan,
    pub dataset: &'a PlannedDataset,
    pub track: &'a Track,
    pub cache: &'a Arc<Cache>,
    pub folder: &'a Folder,
    pub stop: &'a Stop,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TrackResult {
    /// Its part of `scores.csv`.
    pub scores: String,
    pub rows: usize,
    /// Its part of `agreement.csv`.
    pub agreement: String,
    pub references: Vec<SavedReference>,
    pub problems: Vec<Problem>,
    pub record: TrackRecord,
    /// The estimations of a track without scores. Where earlier scores exist, they wait until the run has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_back: Option<String>,
}

type Estimations<'a> = BTreeMap<&'a str, Result<Arc<Found>>>;

/// What one cell found.
struct Finding<'a> {
    cell: &'a Cell,
    /// Whose boundaries it was given, in a cell with `reference` boundaries.
    given: Option<&'a Target>,
    analysed: Analysed,
}

impl TrackRun<'_> {
    /// Only a stop, or a results folder that cannot be written, is an error. All else becomes one of the track's problems.
    pub fn run(&self, worker: &mut Worker) -> Result<TrackResult> {
        let started = Instant::now();
        let (mut log, mut problems) = (FileLog::default(), Vec::new());
        let Self { plan: Plan { registry, evaluation, estimations, .. }, dataset, track, cache, .. } = *self;
        let files = TrackFiles { registry, evaluation, dataset, track, cache, may_lack_media: !estimations.is_empty() };
        let (mut matches, mut references, mut held_back) = (Vec::new(), Vec::new(), None);
        let (scores, rows) = match worker.run(|| files.open(&mut log)) {
            Ok(inputs) => {
                problems.extend(inputs.left_out.iter().map(|(status, cause)| self.problem("", *status, cause)));
                let estimations = self.read_estimations(inputs.length, &mut log);
                let findings = self.find_all(&inputs, &estimations, worker, &mut problems);
                self.stop.check()?;
                problems.extend(self.trained_on(&findings, &log.fingerprints()));
                match self.estimations(&findings) {
                    jams if inputs.targets.is_empty() && self.folder.guards_scores() => held_back = jams,
                    Some(jams) => self.folder.write(estimations_file(&dataset.name, &track.name), jams)?,
                    None => {}
                }
                matches =
                    agreement::matches(&dataset.name, &track.name, &inputs.targets, &inputs.bars, evaluation.exact);
                references = inputs.targets.iter().map(|target| self.saved(target)).collect();
                self.score_all(&inputs, &findings)
            }
            Err(error) => {
                problems.extend(self.cells().map(|cell| self.lost(cell, &error)));
                (String::new(), 0)
            }
        };
        problems.extend(log.repairs.iter().map(|repair| self.problem("", Status::Repaired, repair)));
        let record = TrackRecord {
            dataset: self.dataset.name.clone(),
            track: self.track.name.clone(),
            inputs: log.hashes.into_iter().map(|(role, hash)| (role, hash.to_string())).collect(),
            seconds: started.elapsed().as_secs_f64(),
        };
        Ok(TrackResult {
            scores,
            rows,
            agreement: agreement::csv_rows(&matches),
            references,
            problems,
            record,
            held_back,
        })
    }

    /// The cells that are for this kind of track. One without any media is skipped by all.
    fn cells(&self) -> impl Iterator<Item = &Cell> {
        let media = self.dataset.media_of(self.track);
        self.plan.cells.iter().filter(move |cell| media.is_none_or(|(kind, _)| cell.media.contains(&kind)))
    }

    /// What the folders of estimations hold for this track, by id.
    fn read_estimations(&self, length: Length, log: &mut FileLog) -> Estimations<'_> {
        let mut read = |folder: &outside::Estimations| {
            let file = folder.file(&self.dataset.name, &self.track.name)?;
            let role = format!("estimations/{}", folder.id);
            let Some(file) = file else { return Ok(None) };
            let found = log.read(&role, file, |file| folder.read(file))?;
            found.check_length(length).map_err(|error| error.in_file(file))?;
            Ok(Some(Arc::new(found)))
        };
        self.plan.estimations.iter().filter_map(|folder| Some((&*folder.id, read(folder).transpose()?))).collect()
    }

    fn find_all<'a>(
        &'a self,
        inputs: &'a Inputs,
        estimations: &Estimations,
        worker: &mut Worker,
        problems: &mut Vec<Problem>,
    ) -> Vec<Finding<'a>> {
        let mut findings = Vec::new();
        for cell in self.cells().take_while(|_| !self.stop.is_requested()) {
            let is_given = cell.pipeline.boundaries.about.id == REFERENCE;
            let givens: Vec<Option<&Target>> =
                if is_given { inputs.targets.iter().map(Some).collect() } else { vec![None] };
            let found = givens.into_iter().map(|given| {
                let pipeline = with_estimations(cell.pipeline.clone(), estimations)?;
                let analysed = self.analyse(pipeline, inputs, given.map(|target| target.sections.clone()), worker)?;
                Ok(Finding { cell, given, analysed })
            });
            match found.collect::<Result<Vec<_>>>() {
                Ok(found) => {
                    if inputs.targets.is_empty() {
                        let reason = "there is no reference by the chosen annotators at the chosen levels";
                        problems.push(self.problem(&cell.name, Status::Skipped, reason));
                    } else if let Some(note) =
                        found.iter().find_map(|found| cell.pipeline.fall_back_note(&found.analysed))
                    {
                        problems.push(self.problem(&cell.name, Status::FellBack, note));
                    }
                    findings.extend(found);
                }
                Err(error) => problems.push(self.lost(cell, &error)),
            }
        }
        findings
    }

    fn analyse(
        &self,
        pipeline: Pipeline,
        inputs: &Inputs,
        given: Option<Segmentation>,
        worker: &mut Worker,
    ) -> Result<Analysed> {
        let (music, limit) = (Arc::clone(&inputs.music), self.plan.time_limit_of(&pipeline));
        let analysed = worker.run_for(limit, self.stop, move || match given {
            Some(sections) => pipeline.analyse_within(&music, &sections),
            None => pipeline.analyse(&music),
        });
        analysed.unwrap_or_else(|| {
            let error =
                Error::failed(format!("no result after {} s, the manifest's `time_limit`", limit.as_secs_f64()));
            inputs.music.stages.give_up(&error);
            Err(error)
        })
    }

    /// A note for each cell whose methods have learnt from this track.
    fn trained_on(&self, findings: &[Finding], media: &[Fingerprint]) -> Vec<Problem> {
        let note = |Finding { cell, .. }: &Finding| {
            let id = media.iter().find_map(|&file| cell.pipeline.method_trained_on(file))?;
            Some(self.problem(&cell.name, Status::TrainedOn, TrainedOn::reason(id)))
        };
        let mut notes: Vec<Problem> = findings.iter().filter_map(note).collect();
        notes.dedup();
        notes
    }

    /// The findings as JAMS, if there are any. Each says how it was scored, so that `sectio eval` can do the same.
    fn estimations(&self, findings: &[Finding]) -> Option<String> {
        let duration = findings.iter().map(|finding| finding.analysed.estimate.sections.end()).reduce(f64::max)?;
        let name = |Finding { cell, given, .. }: &Finding| match given {
            Some(target) => format!("{} given {} ({})", cell.name, target.annotator, target.level),
            None => cell.name.clone(),
        };
        let names: Vec<String> = findings.iter().map(name).collect();
        let estimates = findings.iter().zip(&names).map(|(finding, name)| {
            let mut sandbox = finding.cell.pipeline.describe(finding.analysed.grid);
            if self.plan.evaluation != Evaluation::default() {
                sandbox["evaluation"] = json!(self.plan.evaluation);
            }
            if let Some(target) = finding.given {
                sandbox["given"] = json!({ "annotator": target.annotator, "level": target.level });
            }
            NamedEstimate { name, sandbox, estimate: &finding.analysed.estimate }
        });
        Some(estimates_to_jams(&self.track.name, duration, &estimates.collect::<Vec<_>>()))
    }

    /// The track's rows in sorted order, and their number.
    fn score_all(&self, inputs: &Inputs, findings: &[Finding]) -> (String, usize) {
        let mut rows: Vec<(Vec<&str>, Scores)> = Vec::new();
        for finding in findings {
            for target in finding.given.map_or(&inputs.targets[..], std::slice::from_ref) {
                let scores = target.score(&finding.analysed.estimate, &inputs.bars, self.plan.evaluation.exact);
                rows.push((self.row_keys(target, finding), scores));
            }
        }
        rows.sort_by(|(a, _), (b, _)| a.cmp(b));
        let mut table = CsvText::default();
        rows.iter().for_each(|(keys, scores)| table.row(keys.iter().copied(), scores.values()));
        (table.into_string(), rows.len())
    }

    fn saved(&self, target: &Target) -> SavedReference {
        SavedReference {
            dataset: self.dataset.name.clone(),
            track: self.track.name.clone(),
            annotator: target.annotator.clone(),
            level: target.level.clone(),
            boundaries: target.sections.boundaries().to_vec(),
            labels: target.sections.labels().to_vec(),
        }
    }

    fn row_keys<'a>(&'a self, target: &'a Target, finding: &Finding<'a>) -> Vec<&'a str> {
        let Finding { cell, analysed, .. } = finding;
        let keys: [&str; super::KEY_COLUMNS.len()] = [
            &self.dataset.name,
            &self.track.name,
            &target.annotator,
            &target.level,
            cell.pipeline.feature_id(),
            analysed.grid.map_or("none", GridKind::as_str),
            &cell.pipeline.boundaries.about.id,
            &cell.pipeline.grouping.about.id,
            &cell.name,
        ];
        let swept = self.plan.swept.iter().map(|column| cell.swept.get(column).map_or("", String::as_str));
        keys.into_iter().chain(swept).collect()
    }

    fn lost(&self, cell: &Cell, error: &Error) -> Problem {
        let status = if error.kind() == ErrorKind::NotApplicable { Status::Skipped } else { Status::Failed };
        self.problem(&cell.name, status, error)
    }

    fn problem(&self, cell: &str, status: Status, reason: impl Display) -> Problem {
        let (dataset, track) = (self.dataset.name.clone(), self.track.name.clone());
        Problem { dataset, track, cell: cell.to_owned(), status, reason: reason.to_string() }
    }
}

fn with_estimations(mut pipeline: Pipeline, estimations: &Estimations) -> Result<Pipeline> {
    if let Some(found) = estimations.get(&*pipeline.boundaries.about.id) {
        pipeline.boundaries.plugin = found.clone()?;
    }
    if let Some(found) = estimations.get(&*pipeline.grouping.about.id) {
        pipeline.grouping.plugin = found.clone()?;
    }
    Ok(pipeline)
}
