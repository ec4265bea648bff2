//! The operations of which networks are made. Values are batch × channels × height × width.

/// Batch normalisation adds this to the variance.
pub(super) const NORM_EPSILON: f64 = 1e-5;

/// The prefix in the names of the layers that [`Ops::output`] makes.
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
    /// A 1 × 1 convolution.
    pub fn pointwise(inputs: i64, outputs: i64) -> Self {
        Self { inputs, outputs, kernel: [1; 2], stride: 1, dilation: [1; 2], groups: 1 }
    }

    /// A square kernel for each channel.
    pub fn depthwise(channels: i64, kernel: i64, stride: i64) -> Self {
        Self { kernel: [kernel; 2], stride, groups: channels, ..Self::pointwise(channels, channels) }
    }

    /// A dilated convolution of size 3 along the width.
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

/// A back end, which executes or exports the operations.
///
/// Weights have PyTorch's names: `NAME.weight`, `NAME.bias`, `NORM.running_mean` and so on.
pub(super) trait Ops {
    type Value;

    /// A convolution, followed by the batch normalisation that `norm` names. Without one it has a bias.
    fn conv(&mut self, name: &str, norm: Option<&str>, conv: Conv, x: &Self::Value) -> Self::Value;

    /// A convolution with a batch normalisation that is named after it.
    fn conv_with_norm(&mut self, name: &str, conv: Conv, x: &Self::Value) -> Self::Value {
        self.conv(name, Some(&format!("{name}.norm")), conv, x)
    }

    /// The 1 × 1 convolution that ends a network or a residual block.
    ///
    /// It is initialised to zero, unless the pretrained weights have one of its size.
    fn output(&mut self, name: &str, inputs: i64, outputs: i64, x: &Self::Value) -> Self::Value {
        self.conv(&format!("{OUTPUT}{name}"), None, Conv::pointwise(inputs, outputs), x)
    }

    fn activate(&mut self, activation: Activation, x: Self::Value) -> Self::Value;

    /// Global average pooling, which gives maps of 1 × 1.
    fn pool(&mut self, x: &Self::Value) -> Self::Value;

    /// A slice of `count` channels, starting at `first`.
    fn channels(&mut self, x: &Self::Value, first: i64, count: i64) -> Self::Value;

    /// The columns of `x` at the indices in `columns`. The batch size and the height must be one.
    fn gather(&mut self, x: &Self::Value, columns: &Self::Value) -> Self::Value;

    /// Double attention (Chen et al. 2018), whose cost is linear in the width. The batch size and the height must be one.
    ///
    /// Each channel of `keys` pools the columns of `x` into a summary, by a softmax over the width. Each column then
    /// mixes the summaries by a softmax over its `queries`. Pieces with zeros of `mask` between them are pooled apart.
    fn attend(&mut self, queries: &Self::Value, keys: &Self::Value, x: &Self::Value, mask: &Self::Value)
    -> Self::Value;

    /// In training, zeroes a random share of the values.
    fn dropout(&mut self, _share: f64, x: Self::Value) -> Self::Value {
        x
    }

    fn add(&mut self, a: &Self::Value, b: &Self::Value) -> Self::Value;

    fn multiply(&mut self, a: &Self::Value, b: &Self::Value) -> Self::Value;
}
