//! The operations of which networks are made. Values are batch × channels × height × width.

/// Added to a variance before dividing by its root.
pub(super) const NORM_EPSILON: f64 = 1e-5;

/// What the names of last layers start with.
pub(super) const OUTPUT: &str = "output.";

/// A convolution, padded so that only its stride changes the size.
#[derive(Clone, Copy)]
pub(super) struct Conv {
    pub inputs: i64,
    pub outputs: i64,
    pub kernel: [i64; 2],
    pub stride: i64,
    pub dilation: [i64; 2],
    pub groups: i64,
}

impl Conv {
    /// Mixes the channels at each place.
    pub fn pointwise(inputs: i64, outputs: i64) -> Self {
        Self { inputs, outputs, kernel: [1; 2], stride: 1, dilation: [1; 2], groups: 1 }
    }

    /// Filters each channel by itself.
    pub fn depthwise(channels: i64, kernel: i64, stride: i64) -> Self {
        Self { kernel: [kernel; 2], stride, groups: channels, ..Self::pointwise(channels, channels) }
    }

    /// Mixes each column with those that lie `dilation` to its left and right.
    pub fn along_width(channels: i64, dilation: i64) -> Self {
        Self { kernel: [1, 3], dilation: [1, dilation], ..Self::pointwise(channels, channels) }
    }

    pub fn padding(self) -> [i64; 2] {
        [0, 1].map(|axis| self.kernel[axis] / 2 * self.dilation[axis])
    }

    pub fn weight_shape(self) -> [i64; 4] {
        [self.outputs, self.inputs / self.groups, self.kernel[0], self.kernel[1]]
    }
}

#[derive(Clone, Copy)]
pub(super) enum Activation {
    Relu,
    HardSwish,
    HardSigmoid,
}

/// A back end. Weights go by PyTorch's names: `NAME.weight`, `NAME.bias`, `NORM.running_mean` and so on.
pub(super) trait Ops {
    type Value;

    /// A convolution that is followed by the batch normalisation called `norm`, or else has a bias.
    fn conv(&mut self, name: &str, norm: Option<&str>, conv: Conv, x: &Self::Value) -> Self::Value;

    /// The last layer of a network or a block, which mixes the channels. Unless pretrained weights fit it, it starts at zero.
    fn output(&mut self, name: &str, inputs: i64, outputs: i64, x: &Self::Value) -> Self::Value {
        self.conv(&format!("{OUTPUT}{name}"), None, Conv::pointwise(inputs, outputs), x)
    }

    fn activate(&mut self, activation: Activation, x: Self::Value) -> Self::Value;

    /// The mean of each channel, as a map of 1 × 1.
    fn pool(&mut self, x: &Self::Value) -> Self::Value;

    /// `count` channels from `first` on.
    fn channels(&mut self, x: &Self::Value, first: i64, count: i64) -> Self::Value;

    /// The columns of `x` whose numbers stand in `columns`. Batch and height are one.
    fn gather(&mut self, x: &Self::Value, columns: &Self::Value) -> Self::Value;

    /// In training, zeroes a random share of the values.
    fn dropout(&mut self, _share: f64, x: Self::Value) -> Self::Value {
        x
    }

    fn add(&mut self, a: &Self::Value, b: &Self::Value) -> Self::Value;

    fn multiply(&mut self, a: &Self::Value, b: &Self::Value) -> Self::Value;
}
