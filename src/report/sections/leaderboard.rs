//! The best cells of a dataset, and how their scores spread.

use super::MOST_METHODS;
use crate::figures::Distributions;
use crate::report::agreement::Agreement;
use crate::report::document::{Block, capped};
use crate::report::sheet::{Sheet, WHOLE};
use crate::report::standings::{Cell, Standings};

/// The `most` best cells and each method's best, and the references' agreement beneath them.
pub fn table(standings: &Standings, agreement: &Agreement, most: usize, metrics: &[&str]) -> Block {
    let (dataset, leaders) = (standings.dataset, standings.leaders(most));
    let matches = agreement.of(dataset);
    let agreeing = matches.by_track().map_or(0, |tracks| tracks.len());
    // `None` stands for the references.
    let lines: Vec<Option<&Cell>> = leaders.iter().copied().map(Some).chain((agreeing > 0).then_some(None)).collect();
    let name = |line: &Option<&Cell>| match line {
        Some(cell) if cell.is_control => format!("{} (control)", cell.name),
        Some(cell) => cell.name.to_owned(),
        None => "references against each other".to_owned(),
    };
    let mut sheet = Sheet::of(&lines)
        .text("cell", name)
        .number("tracks", WHOLE, |line| Some(line.map_or(agreeing, |cell| cell.tracks.len()) as f64));
    for metric in metrics.iter().filter(|metric| leaders.iter().any(|cell| cell.mean(metric).is_some())) {
        let ceiling = agreement.mean(&matches, metric);
        sheet = sheet.mean(metric, |line| line.map_or(ceiling, |cell| cell.mean(metric)));
    }
    let cap = capped(leaders.len(), standings.cells.len(), "cells");
    let caption = format!("{dataset}: means over tracks with 95% intervals, the best first.{cap}");
    Block::Table(sheet.named(standings.file_name("leaderboard"), caption))
}

pub fn distributions(standings: &Standings, agreement: &Agreement) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (column, axis) in standings.tasks() {
        let (metric, cells) = (column.name(), standings.best_of_each(column.name(), axis));
        let scores =
            |cell: &&Cell| (cell.name.to_owned(), cell.tracks.iter().filter_map(|track| track.mean(column)).collect());
        let (guide, ceiling) = agreement.ceiling(standings.dataset, metric);
        let caption = format!(
            "{metric} of the tracks, for the best cell of each {axis} method: quartiles, whiskers from the 5th to the \
             95th percentile, and a dot at the mean.{ceiling}{}",
            capped(MOST_METHODS, cells.len(), "methods")
        );
        let methods = cells.iter().take(MOST_METHODS).map(scores).collect();
        let figure = Distributions { response: metric.to_owned(), methods, guide };
        blocks.push(Block::figure(standings.file_name(&format!("{metric}-distributions")), caption, figure));
    }
    blocks
}
