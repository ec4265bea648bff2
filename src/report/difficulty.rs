//! Tracks ranked by their mean score over all methods, as Nieto and Bello (2016) chose those of SPAM.

use std::path::Path;

use sectio_core::{Error, Result};
use sectio_evaluation::stats::{Best, Column, Rows};
use serde::Serialize;

use super::scores::{Scores, best_of};
use super::sheet::{SCORE, Sheet, WHOLE};

#[derive(Clone, Serialize)]
pub struct Difficulty {
    /// 1 is the hardest.
    pub rank: usize,
    pub dataset: String,
    pub track: String,
    pub mean: f64,
    /// How many the mean is of. A track on which a method failed has fewer.
    pub scores: usize,
}

/// The tracks of any table of scores, the hardest first. Controls count only if nothing else has a score.
pub fn of_table(path: &Path, metric: &str, controls: &[String]) -> Result<Vec<Difficulty>> {
    let scores = Scores::of_table(path, &[metric], &["track"], &[])?;
    let column = scores.table.column(metric)?;
    let (all, boundaries) = (scores.table.rows().with_value(column), scores.table.factor("boundaries").ok());
    let methods = all.filter(|row| boundaries.is_none_or(|ids| controls.iter().all(|id| id != ids.level(row))));
    if all.is_empty() {
        return Err(Error::not_applicable(format!("no row has a value for `{metric}`")).in_file(path));
    }
    rank(if methods.is_empty() { &all } else { &methods }, column)
}

/// The hardest first. Equal tracks stand in order of name.
pub(super) fn rank(rows: &Rows, column: &Column) -> Result<Vec<Difficulty>> {
    let difficulty = |track: &Rows| {
        let name = |key| rows.table().factor(key).map_or("", |factor| track.level(factor)).to_owned();
        let (mean, scores) = (track.mean(column)?, track.values(column).count());
        Some(Difficulty { rank: 0, dataset: name("dataset"), track: name("track"), mean, scores })
    };
    let mut tracks: Vec<Difficulty> = rows.by_track()?.iter().filter_map(difficulty).collect();
    let sign = if best_of(column.name()) == Best::Highest { 1.0 } else { -1.0 };
    let by_name = |a: &Difficulty, b: &Difficulty| (&a.dataset, &a.track).cmp(&(&b.dataset, &b.track));
    tracks.sort_by(|a, b| (sign * a.mean).total_cmp(&(sign * b.mean)).then_with(|| by_name(a, b)));
    tracks.iter_mut().zip(1..).for_each(|(track, rank)| track.rank = rank);
    Ok(tracks)
}

/// So many of the hardest and of the easiest, none twice.
pub fn extremes(ranked: &[Difficulty], hardest: usize, easiest: usize) -> Vec<Difficulty> {
    ranked.iter().filter(|track| track.rank <= hardest || ranked.len() - track.rank < easiest).cloned().collect()
}

pub fn sheet(tracks: &[Difficulty], metric: &str, name: String, caption: String) -> Sheet {
    Sheet::of(tracks)
        .text("dataset", |track| track.dataset.clone())
        .text("track", |track| track.track.clone())
        .number("rank", WHOLE, |track| Some(track.rank as f64))
        .number(metric, SCORE, |track| Some(track.mean))
        .number("scores", WHOLE, |track| Some(track.scores as f64))
        .named(name, caption)
}
