//! Ellis's beat tracker as a plugin.

use schemars::JsonSchema;
use sectio_core::{About, BeatTracker, MediaKind, Piece, Plugin, Result, Rhythm};
use serde::{Deserialize, Serialize};

use super::{estimate_bars, estimate_beats, estimate_rhythm};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Ellis {}

impl Plugin for Ellis {
    fn about() -> About {
        About::new("ellis", "Beats by dynamic programming on the onsets, and bars where the harmony changes")
            .citing("Ellis (2007), Beat tracking by dynamic programming")
            .for_media(&[MediaKind::Audio, MediaKind::Midi])
    }
}

impl BeatTracker for Ellis {
    fn track(&self, piece: &dyn Piece) -> Result<Rhythm> {
        match piece.media() {
            // The bars of a recording need a second spectrogram, so they wait until a method asks for them.
            MediaKind::Audio => Ok(Rhythm { beats: estimate_beats(piece.audio()?)?, bars: Vec::new() }),
            _ => estimate_rhythm(&*piece.score()?),
        }
    }

    fn find_bars(&self, piece: &dyn Piece, beats: &[f64]) -> Result<Vec<f64>> {
        match piece.media() {
            MediaKind::Audio => estimate_bars(piece.audio()?, beats),
            _ => Ok(self.track(piece)?.bars),
        }
    }
}
