//! Convolutional networks that look at a patch of a piano roll or a spectrogram, and say whether a section starts at
//! its centre.
//!
//! Eldeeb and Malandro, "Barwise section boundary detection in symbolic music using convolutional neural networks",
//! ISMIR 2025. There is silence beyond the ends of a piece, so that they get boundaries too.

mod downbeats;
mod ensemble;
mod methods;
mod peaks;
mod roll;
mod spectrogram;

use ndarray::ArrayViewMut3;
use sectio_core::{Piece, Result, TimeGrid, TrainingSet};
use serde::{Deserialize, Serialize};

pub(crate) use self::methods::{MelNetwork, RollNetwork};
pub use self::roll::Encoding;

/// The version of a card's format, and of the pictures that it can name.
const CARD_VERSION: u32 = 1;

/// A whole piece as an image, from which any patch can be drawn.
pub trait Picture: Send + Sync {
    /// The column nearest to a time.
    fn column_at(&self, seconds: f64) -> i32;

    /// Draws the columns around `centre` on a blank patch of channels × rows × columns, moved up by `rows`.
    fn draw(&self, centre: i32, rows: i32, patch: ArrayViewMut3<f32>);
}

/// How a network sees a piece.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method")]
pub enum View {
    /// As a piano roll.
    #[serde(rename = "cnn_roll")]
    Roll(Encoding),
    /// As a mel spectrogram.
    #[serde(rename = "cnn_mel")]
    Mel {
        /// Whether its harmonic and percussive channels are stems, or else are separated from the mix.
        stems: bool,
    },
}

impl View {
    /// The id of the method that runs such a network.
    pub fn method(self) -> &'static str {
        match self {
            Self::Roll(_) => "cnn_roll",
            Self::Mel { .. } => "cnn_mel",
        }
    }

    /// The channels, rows and columns of a patch.
    pub fn patch(self) -> [usize; 3] {
        match self {
            Self::Roll(_) => roll::PATCH,
            Self::Mel { .. } => spectrogram::PATCH,
        }
    }

    /// The piece as the network sees it.
    pub fn picture(self, piece: &dyn Piece) -> Result<Box<dyn Picture>> {
        Ok(match self {
            Self::Roll(encoding) => Box::new(roll::Roll::of(&*piece.score()?, encoding)),
            Self::Mel { stems } => Box::new(spectrogram::Spectrogram::of(piece, stems)?),
        })
    }

    /// From the probability at each inner edge of a grid to the edges that may be boundaries, with their strengths.
    pub fn peaks(self, grid: &TimeGrid, probabilities: &[f32]) -> Vec<(usize, f32)> {
        match self {
            Self::Roll(_) => peaks::barwise(grid, probabilities),
            Self::Mel { .. } => peaks::above_moving_mean(grid, probabilities),
        }
    }
}

/// What a model says about itself.
#[derive(Serialize, Deserialize)]
pub struct Card {
    version: u32,
    #[serde(flatten)]
    view: View,
    threshold: f32,
    trained_on: TrainingSet,
}

impl Card {
    /// For a network whose [peaks](View::peaks) are boundaries when they are stronger than `threshold`.
    pub fn new(view: View, threshold: f32, trained_on: TrainingSet) -> Self {
        Self { version: CARD_VERSION, view, threshold, trained_on }
    }
}
