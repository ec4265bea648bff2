//! The regular grid on which the network works. It never depends on bar lines.

use sectio_core::{Error, GridKind, Piece, Result, TimeGrid};

use super::halved;
use crate::steps::filters::median;

/// Seven hours at 120 beats a minute.
const MOST_STEPS: usize = 100_000;
/// A faster beat is taken for an eighth note, since trackers often double the tempo.
const SHORTEST_QUARTER_SECONDS: f32 = 0.36;

/// The edges of written eighth notes; or else of half beats; or else, or if `grid` is frames, of frames.
pub(super) fn edges(piece: &dyn Piece, grid: GridKind) -> Result<Vec<f64>> {
    let duration = piece.duration()?;
    if let Some(score) = piece.score().ok().filter(|score| score.rhythm.is_some()) {
        let steps = within_limit((2.0 * score.tempo.quarters(duration)).round().max(1.0) as usize)?;
        return Ok((0..steps).map(|step| score.tempo.seconds(step as f64 / 2.0)).chain([duration]).collect());
    }
    let beats = if grid == GridKind::Frame { None } else { TimeGrid::beats(&piece.beats()?, duration) };
    let edges = match beats.as_ref().map(TimeGrid::edges) {
        Some(beats) if usual_step(beats) < SHORTEST_QUARTER_SECONDS => beats.to_vec(),
        Some(beats) => halved(beats),
        None => TimeGrid::frames(duration).edges().to_vec(),
    };
    within_limit(edges.len() - 1).map(|_| edges)
}

fn usual_step(edges: &[f64]) -> f32 {
    median(&mut edges.windows(2).map(|step| (step[1] - step[0]) as f32).collect::<Vec<_>>())
}

fn within_limit(steps: usize) -> Result<usize> {
    if steps > MOST_STEPS {
        return Err(Error::over_limit(format!(
            "the piece has {steps} eighth notes, and the limit is {MOST_STEPS}; split it"
        )));
    }
    Ok(steps)
}
