//! The piano roll of a score.

use schemars::JsonSchema;
use sectio_core::{About, Feature, Features, MediaKind, Plugin, Result, Score};
use serde::{Deserialize, Serialize};

use crate::midi;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct PianoRoll {
    /// Whether drums count, each for a sixteenth note in the column of its key. In a file of only drums they always do.
    drums: bool,
}

impl Default for PianoRoll {
    fn default() -> Self {
        Self { drums: true }
    }
}

impl Plugin for PianoRoll {
    fn about() -> About {
        About::new("pianoroll", "The loudness of the 128 MIDI keys in each sixteenth note")
            .for_media(&[MediaKind::Midi])
    }
}

impl Feature for PianoRoll {
    fn of_score(&self, score: &Score) -> Result<Features> {
        midi::piano_roll(score, self.drums || score.notes.iter().all(|note| note.is_drum))
    }
}
