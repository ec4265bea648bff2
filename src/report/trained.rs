//! The tracks that a run's methods were trained on, from `notes.csv`.

use std::collections::HashMap;
use std::path::Path;

use sectio_core::Result;

use super::document::Block;
use super::standings::Standings;
use super::tidy::{self, Role};
use crate::Status;

/// How many tracks of each dataset each cell has learnt from.
#[derive(Default)]
pub struct TrainedOn(HashMap<[String; 2], usize>);

impl TrainedOn {
    pub fn read(out: &Path) -> Result<Self> {
        let (path, mut counts) = (out.join("notes.csv"), Self::default());
        if path.exists() {
            let table = tidy::stream(&path, &["dataset", "cell", "status"], |_| Role::Text)?;
            let [dataset, cell, status] = [table.factor("dataset")?, table.factor("cell")?, table.factor("status")?];
            let groups = table.rows().split(&[status, dataset, cell]);
            let trained = groups.iter().filter(|rows| rows.level(status) == Status::TrainedOn.to_string());
            counts.0.extend(trained.map(|rows| ([dataset, cell].map(|key| rows.level(key).to_owned()), rows.len())));
        }
        Ok(counts)
    }

    pub fn tracks(&self, dataset: &str, cell: &str) -> usize {
        self.0.get(&[dataset, cell].map(str::to_owned)).copied().unwrap_or(0)
    }

    /// What must be said beside a dataset's leaderboard, if anything.
    pub fn warning(&self, standings: &Standings) -> Option<Block> {
        let counts = standings.cells.iter().map(|cell| (self.tracks(standings.dataset, cell.name), cell));
        let mut affected: Vec<_> = counts.filter(|(count, _)| *count > 0).collect();
        affected.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        let ((count, cell), others) = affected.split_first()?;
        let others = if others.is_empty() { String::new() } else { format!(" So do {} more cells.", others.len()) };
        Some(Block::Text(format!(
            "Warning: {count} of the {} tracks are in the training data of {}, which therefore scores too high.{others}",
            cell.tracks.len(),
            cell.name,
        )))
    }
}
