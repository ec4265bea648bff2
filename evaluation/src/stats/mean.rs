//! Means with their uncertainty.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Column, Rows};

/// A mean over tracks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    /// How many tracks have a value.
    pub tracks: usize,
    /// Each track weighs the same.
    pub value: f64,
    /// Half the width of Student's 95% interval, which takes two tracks.
    pub margin: Option<f64>,
}

impl Mean {
    /// The ends of the 95% interval.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.margin.map(|margin| (self.value - margin, self.value + margin))
    }
}

/// The mean of each track's mean, for the groups of [`Rows::by_track`]; `None` if no track has a value.
pub fn mean_over_tracks(tracks: &[Rows], column: &Column) -> Option<Mean> {
    let means: Vec<f64> = tracks.iter().filter_map(|track| track.mean(column)).collect();
    let n = means.len() as f64;
    let value = means.iter().sum::<f64>() / n;
    let variance = means.iter().map(|mean| (mean - value).powi(2)).sum::<f64>() / (n - 1.0);
    let margin = StudentsT::new(0.0, 1.0, n - 1.0).ok().map(|t| t.inverse_cdf(0.975) * (variance / n).sqrt());
    (!means.is_empty()).then_some(Mean { tracks: means.len(), value, margin })
}
