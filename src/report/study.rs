//! One analysis, from the scores to its tests, tables and figures.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use sectio_core::Result;

use super::agreement::Agreement;
use super::comparison::Comparison;
use super::document::Block;
use super::scores::Scores;
use super::sections::{anova, interaction, rankings};
use super::{Analysis, Finding, output};

/// An analysis that was made. Its `Display` is meant for a terminal.
pub struct Study {
    /// The numbers.
    pub finding: Finding,
    /// The analysis of variance in brief, for a run's terminal.
    pub(super) brief: String,
    pub(super) blocks: Vec<Block>,
}

impl Study {
    /// Analyses any tidy table. `subjects` are the columns that name a track, if not `dataset` and `track`.
    pub fn of_table(path: &Path, analysis: &Analysis, subjects: &[String], seed: u64) -> Result<Self> {
        analysis.check()?;
        let columns = analysis.factors.iter().filter(|factor| !analysis.is_made_of_responses(factor));
        let texts: Vec<&str> = columns.chain(analysis.only.keys()).map(String::as_str).collect();
        let [numbers, subjects] =
            [&analysis.response, subjects].map(|names| Vec::from_iter(names.iter().map(String::as_str)));
        let scores = Scores::of_table(path, &numbers, &texts, &subjects)?;
        let comparison = Comparison::requested(&scores, analysis);
        comparison
            .and_then(|comparison| Self::new(&comparison, &Agreement::new(&[]), seed))
            .map_err(|error| error.in_file(path))
    }

    /// Writes the tables to `stats/` and the figures to `figures/` in a folder, and returns the files.
    pub fn write(&mut self, out: &Path) -> Result<Vec<PathBuf>> {
        output::write(out, self.blocks.iter_mut())
    }

    pub(super) fn new(comparison: &Comparison, agreement: &Agreement, seed: u64) -> Result<Self> {
        let finding = Finding::new(comparison, seed)?;
        let (analysis, response) = (&comparison.analysis, comparison.analysis.measure());
        let name = analysis.file_name();
        let mut blocks = vec![Block::Heading(finding.title.clone())];
        blocks.extend(anova::blocks(&finding, &name));
        let brief = blocks.iter().map(Block::to_string).collect();

        let ceiling = comparison.dataset.as_ref().map(|dataset| agreement.ceiling(dataset, response));
        blocks.push(interaction::figure(comparison, &finding.anova, ceiling.unwrap_or_default()));
        blocks.extend(finding.rankings.first().map(|first| rankings::diagram(first, response, &name)));
        blocks.extend(finding.rankings.iter().flat_map(|ranking| rankings::blocks(ranking, response, &name)));
        if let [first, second, ..] = &analysis.factors[..] {
            blocks.extend(rankings::by_level(&finding.rankings_by_level, response, first, second, &name));
        }
        Ok(Self { finding, brief, blocks })
    }
}

impl Display for Study {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.blocks.iter().map(Block::to_string).collect::<String>().trim_start())
    }
}
