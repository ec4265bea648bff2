//! The network's output for a piece, and the beats and bars in it.

use ndarray::{Array2, ArrayView2, s};
use sectio_core::Result;
use sectio_features::{BarDecoder, FRAMES_PER_SECOND};

use super::activity::Activity;
use super::inputs::{self, FRAMES_PER_STEP};
use super::pulse::{self, Tempo};

/// The logits of each step: of a beat in each of its frames, and then of a downbeat.
pub(crate) const OUTPUTS: usize = 2 * FRAMES_PER_STEP;
/// The network is run on this many steps at once, so that its memory does not grow with the piece. It is 6 minutes.
const BLOCK_STEPS: usize = 8192;
/// It is also given these steps on each side, which are all that it can see.
const MARGIN_STEPS: usize = 320;

/// Costs are in log-odds. Bars of two beats must be clearly better than the bars of four that they divide.
const BARS: BarDecoder = BarDecoder { meters: &[(4, 0.0), (3, 0.02), (2, 0.25)], change_cost: 12.0 };

/// Log-odds for each frame.
pub(super) struct Logits {
    beat: Vec<f32>,
    /// That a beat near the frame would start a bar.
    downbeat: Vec<f32>,
}

impl Logits {
    /// `network` turns steps × columns into [`OUTPUTS`] × steps.
    pub fn of(activity: &Activity, mut network: impl FnMut(ArrayView2<f32>) -> Result<Array2<f32>>) -> Result<Self> {
        let steps = activity.frames().div_ceil(FRAMES_PER_STEP);
        let (mut beat, mut downbeat) = (Vec::new(), Vec::new());
        for first in (0..steps).step_by(BLOCK_STEPS) {
            let end = steps.min(first + BLOCK_STEPS);
            let seen = first.saturating_sub(MARGIN_STEPS)..steps.min(end + MARGIN_STEPS);
            let frames = seen.start * FRAMES_PER_STEP..=seen.end * FRAMES_PER_STEP;
            let edges: Vec<f64> = frames.map(|frame| frame as f64 / FRAMES_PER_SECOND).collect();
            let output = network(inputs::rows(activity, &edges).view())?;
            let block = first - seen.start..end - seen.start;
            beat.extend(output.slice(s![..FRAMES_PER_STEP, block.clone()]).t());
            downbeat.extend(output.slice(s![FRAMES_PER_STEP.., block]).t());
        }
        beat.truncate(activity.frames());
        Ok(Self { beat, downbeat })
    }

    pub fn beats(&self, tempo: &Tempo) -> Vec<f64> {
        pulse::beats(&self.beat, tempo)
    }

    pub fn bars_among(&self, beats: &[f64]) -> Vec<f64> {
        let at = |time: f64| self.downbeat[((time * FRAMES_PER_SECOND).round() as usize).min(self.downbeat.len() - 1)];
        let evidence: Vec<f32> = beats.iter().map(|&beat| at(beat)).collect();
        BARS.downbeats(&evidence).into_iter().map(|beat| beats[beat]).collect()
    }
}
