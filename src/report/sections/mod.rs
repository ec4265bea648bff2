//! The parts of a report. Each turns numbers into blocks of text, tables and figures.

pub mod annotators;
pub mod anova;
pub mod grid;
pub mod interaction;
pub mod leaderboard;
pub mod problems;
pub mod rankings;
pub mod tracks;

/// More methods than this crowd a figure.
const MOST_METHODS: usize = 20;
