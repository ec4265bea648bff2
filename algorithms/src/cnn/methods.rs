//! The two methods: the same ensemble, with another view and other weights.

use schemars::JsonSchema;
use sectio_core::{About, Boundaries, BoundaryMethod, Fingerprint, GridKind, Input, MediaKind, Plugin, Result};
use serde::{Deserialize, Serialize};

use super::ensemble::{Ensemble, Shipped};
use super::{Encoding, View};

const CITATION: &str = "Eldeeb and Malandro (2025), Barwise section boundary detection in symbolic music using convolutional neural networks";
static ROLL: Shipped = Shipped {
    onnx: include_bytes!("../../models/cnn_roll.onnx"),
    view: View::Roll(Encoding { overtones: true, drum_split: true }),
};
static MEL: Shipped = Shipped { onnx: include_bytes!("../../models/cnn_mel.onnx"), view: View::Mel { stems: false } };

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct RollNetwork(Ensemble);

impl Plugin for RollNetwork {
    fn about() -> About {
        About::new(ROLL.view.method(), "A trained network that judges the piano roll around each bar line")
            .citing(CITATION)
            .for_media(&[MediaKind::Midi])
            .on(GridKind::Bar)
            .with_own_features()
    }

    fn check(&self) -> Result<()> {
        self.0.check(&ROLL)
    }
}

impl BoundaryMethod for RollNetwork {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        self.0.boundaries(&ROLL, input)
    }

    fn was_trained_on(&self, file: Fingerprint) -> bool {
        self.0.was_trained_on(&ROLL, file)
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct MelNetwork(Ensemble);

impl Plugin for MelNetwork {
    fn about() -> About {
        About::new(MEL.view.method(), "A trained network that judges the mel spectrogram around each moment")
            .citing(CITATION)
            .for_media(&[MediaKind::Audio])
            .on(GridKind::Frame)
            .with_own_features()
    }

    fn check(&self) -> Result<()> {
        self.0.check(&MEL)
    }
}

impl BoundaryMethod for MelNetwork {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        self.0.boundaries(&MEL, input)
    }

    fn was_trained_on(&self, file: Fingerprint) -> bool {
        self.0.was_trained_on(&MEL, file)
    }
}
