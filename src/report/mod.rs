//! From a folder of results to its summary, tests, tables, figures and page.

pub(crate) mod agreement;
mod analysis;
mod comparison;
pub(crate) mod difficulty;
mod document;
mod finding;
mod html;
mod output;
pub(crate) mod references;
mod scores;
mod sections;
pub(crate) mod sheet;
mod standings;
mod study;
mod subgrid;
mod summary;
mod tidy;
mod trained;

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sectio_core::Result;

use self::agreement::Agreement;
pub use self::analysis::Analysis;
use self::comparison::Comparison;
use self::document::{Block, Section};
pub use self::finding::{Finding, Ranking, RankingUnder};
use self::scores::Scores;
use self::sections::{annotators, grid, leaderboard, problems, tracks};
use self::standings::{HEADLINE, Standings};
pub use self::study::Study;
use self::trained::TrainedOn;
use crate::files::write_atomic;

/// How many cells a leaderboard has in the terminal, and on the page.
const FEW_LEADERS: usize = 10;
const MANY_LEADERS: usize = 200;

/// What a report must know of its experiment.
#[derive(Clone, Debug, Default)]
pub struct Experiment {
    /// The page's title.
    pub name: String,
    /// For the bootstrap.
    pub seed: u64,
    /// Left empty, each dataset's largest complete sub-grid is analysed.
    pub analyses: Vec<Analysis>,
    /// The ids of the methods that are only yardsticks.
    pub controls: Vec<String>,
    /// The name of the manifest's file, if it had one.
    pub manifest: Option<String>,
}

/// What the scores of a run show. Its `Display` is meant for a terminal.
#[derive(Debug, Default)]
pub struct Report {
    brief: String,
    /// The analyses that were made.
    pub findings: Vec<Finding>,
    /// Why an analysis is missing.
    pub notes: Vec<String>,
    /// Whether an analysis that was asked for could not be made.
    pub failed: bool,
    /// Every file that was written.
    pub files: Vec<PathBuf>,
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.brief.trim_start())
    }
}

/// Reads `scores.csv` in the folder `out`, and writes `summary.csv`, `stats/`, `figures/` and `report.html`
/// beside it. An analysis that cannot be made is a note, not an error.
pub fn write(out: &Path, experiment: &Experiment) -> Result<Report> {
    let (scores, agreement) = (Scores::of_run(&out.join("scores.csv"))?, Agreement::read(out)?);
    let datasets = Standings::of_each_dataset(&scores, &experiment.controls)?;
    let (summary, page) = (out.join("summary.csv"), out.join("report.html"));
    let trained_on = TrainedOn::read(out)?;
    write_atomic(
        &summary,
        summary::to_csv(&scores, &trained_on, &Vec::from_iter(datasets.iter().flat_map(|each| &each.cells))),
    )?;

    let mut report = Report::default();
    for standings in &datasets {
        report.brief += &leaderboard::table(standings, &agreement, FEW_LEADERS, &HEADLINE[..3]).to_string();
        report.brief.extend(trained_on.warning(standings).as_ref().map(Block::to_string));
    }
    let references = references::read(out);
    let (tests, rest) = rayon::join(
        || tests(&scores, &agreement, experiment, &mut report),
        || {
            datasets
                .par_iter()
                .map(|standings| of_dataset(standings, &agreement, &trained_on, out, &references))
                .collect::<Result<Vec<_>>>()
        },
    );
    let mut parts: [Vec<Block>; 3] = Default::default();
    for blocks in rest? {
        parts.iter_mut().zip(blocks).for_each(|(part, blocks)| part.extend(blocks));
    }
    let [mut leaders, annotators, tracks] = parts;
    if datasets.is_empty() {
        leaders.push(Block::Text("Nothing was scored.".to_owned()));
    }
    let mut sections = [
        ("Leaderboard", leaders),
        ("Tests", tests?),
        ("Annotators", annotators),
        ("Tracks", tracks),
        ("Failures", problems::blocks(out)?),
        ("Rerun", rerun(experiment)),
    ]
    .map(|(title, blocks)| Section { title, blocks });

    report.files = output::write(out, sections.iter_mut().flat_map(|section| &mut section.blocks))?;
    write_atomic(&page, html::page(&experiment.name, &extent(&scores, &datasets)?, &sections)?)?;
    report.brief += &format!("\nWrote {}, with its tables in stats/ and its figures in figures/\n", page.display());
    report.files.extend([summary, page]);
    Ok(report)
}

/// A dataset's blocks for the leaderboard, for the annotators and for the tracks.
fn of_dataset(
    standings: &Standings,
    agreement: &Agreement,
    trained_on: &TrainedOn,
    out: &Path,
    references: &Result<Vec<references::SavedReference>>,
) -> Result<[Vec<Block>; 3]> {
    let mut leaders = vec![leaderboard::table(standings, agreement, MANY_LEADERS, &HEADLINE)];
    leaders.extend(trained_on.warning(standings));
    leaders.extend(leaderboard::distributions(standings, agreement));
    leaders.extend(grid::heat_map(standings)?);
    leaders.extend(grid::sweeps(standings, agreement)?);
    Ok([leaders, annotators::blocks(standings, agreement), tracks::blocks(standings, out, references)?])
}

/// Makes the analyses, and adds their findings and notes to the report.
fn tests(scores: &Scores, agreement: &Agreement, experiment: &Experiment, report: &mut Report) -> Result<Vec<Block>> {
    let Experiment { analyses, controls, seed, .. } = experiment;
    let study = |comparison: &Comparison| Study::new(comparison, agreement, *seed);
    let studies: Vec<(String, Result<Study>)> = if analyses.is_empty() {
        Comparison::defaults(scores, controls)?.par_iter().map(|each| (each.title.clone(), study(each))).collect()
    } else {
        let requested = |analysis| Comparison::requested(scores, analysis).and_then(|each| study(&each));
        analyses.par_iter().map(|analysis| (analysis.title(), requested(analysis))).collect()
    };
    let mut blocks = Vec::new();
    for (title, study) in studies {
        match study {
            Ok(study) => {
                report.brief += &study.brief;
                report.findings.push(study.finding);
                blocks.extend(study.blocks);
            }
            Err(cause) => {
                report.brief += &format!("\nNote: no analysis of {title}: {cause}\n");
                report.notes.push(format!("no analysis of {title}: {cause}"));
                blocks.extend([Block::Heading(title), Block::Text(format!("There is no analysis: {cause}."))]);
            }
        }
    }
    report.failed = report.findings.len() < analyses.len();
    Ok(blocks)
}

/// Such as `2 datasets, 63 tracks, 16 cells`.
fn extent(scores: &Scores, datasets: &[Standings]) -> Result<String> {
    let rows = scores.table.rows();
    let counts = [
        (datasets.len(), "dataset"),
        (rows.by_track()?.len(), "track"),
        (scores.key("cell").levels().len(), "cell"),
        (rows.len(), "row"),
    ];
    let counts = counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
    Ok(format!("{} of scores · sectio {}", counts.join(", "), env!("CARGO_PKG_VERSION")))
}

fn rerun(Experiment { manifest, seed, .. }: &Experiment) -> Vec<Block> {
    let is_plain =
        |name: &str| name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) && !name.starts_with('-');
    let word = match manifest.as_deref() {
        Some(name) if is_plain(name) => name.to_owned(),
        Some(name) => format!("'./{}'", name.replace('\'', r"'\''")),
        None => "MANIFEST".to_owned(),
    };
    vec![
        Block::Commands(format!("sectio run {word}\nsectio report FOLDER")),
        Block::Text(format!(
            "The first command repeats the experiment, with the seed {seed}. The second rebuilds this page, its tables \
             and its figures from the folder of results alone. There, run.json has every parameter and a hash of each input."
        )),
    ]
}

#[cfg(test)]
mod tests;
