//! sectio's own beat tracker, for audio and MIDI. It is a temporal convolutional network (Davies and Böck 2019).
//!
//! 1. `activity` reduces sound or notes to onsets, levels and chroma.
//! 2. `inputs` makes the network's input from those.
//! 3. The network gives `logits` of a beat and of a downbeat for each frame.
//! 4. `pulse` finds the beats in them at a tempo that may change. The bars are then found among the beats.

mod activity;
mod inputs;
mod logits;
mod pulse;
mod training;

use schemars::JsonSchema;
use sectio_core::{About, BeatTracker, Error, MediaKind, Model, Piece, Plugin, Result, Rhythm};
use sectio_features::midi::beats_at_written_tempo;
use serde::{Deserialize, Serialize};

use self::activity::Activity;
pub(crate) use self::inputs::COLUMNS;
use self::logits::Logits;
#[cfg(feature = "train")]
pub(crate) use self::logits::OUTPUTS;
use self::pulse::Tempo;
use crate::networks::{Network, check_network};

/// The id of the tracker.
pub const ID: &str = "tactus";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Tactus {
    #[serde(flatten)]
    tempo: Tempo,
    /// A file that `sectio train` wrote. Left out, the shipped model is used.
    model: Model<Self>,
}

impl Plugin for Tactus {
    fn about() -> About {
        About::new(ID, "Beats and bars by a trained network, at a tempo that may change")
            .for_media(&[MediaKind::Audio, MediaKind::Midi])
            .without_grid()
    }

    fn check(&self) -> Result<()> {
        if self.tempo.slowest > self.tempo.fastest {
            return Err(Error::usage("`slowest` must not be above `fastest`").about_parameter("slowest"));
        }
        check_network(&self.model, load_network)
    }

    fn shipped_model() -> Option<&'static [u8]> {
        Some(include_bytes!("../../models/tactus.onnx"))
    }
}

impl BeatTracker for Tactus {
    fn track(&self, piece: &dyn Piece) -> Result<Rhythm> {
        let logits = self.logits(piece)?;
        // A file whose meter is wrong often has the right tempo, which is more exact than any tracking.
        let written = piece.score().ok().and_then(|score| beats_at_written_tempo(&score));
        let beats = written.filter(|beats| self.tempo.allows(beats)).unwrap_or_else(|| logits.beats(&self.tempo));
        Ok(Rhythm { bars: logits.bars_among(&beats), beats })
    }

    fn find_bars(&self, piece: &dyn Piece, beats: &[f64]) -> Result<Vec<f64>> {
        Ok(if beats.is_empty() { Vec::new() } else { self.logits(piece)?.bars_among(beats) })
    }
}

impl Tactus {
    fn logits(&self, piece: &dyn Piece) -> Result<Logits> {
        let network = self.model.network(load_network)?;
        Logits::of(&Activity::of(piece)?, |rows| network.along_rows(rows, logits::OUTPUTS))
    }
}

fn load_network(onnx: &[u8]) -> Result<Network> {
    Network::load_along_time(onnx, &[COLUMNS])
}
