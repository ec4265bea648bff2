//! MobileNetV3-Small with one output.
//!
//! Howard et al., "Searching for MobileNetV3", ICCV 2019. The layers have timm's names, so that its weights load.

use tch::{Kind, Reduction, Tensor};

use super::ops::Activation::{self, HardSigmoid, HardSwish, Relu};
use super::ops::{Conv, Ops};
use super::torch::Torch;

const CHANNELS: i64 = 3;
const STEM: i64 = 16;
const LAST_MAPS: i64 = 576;
const HEAD: i64 = 1024;
/// The columns of a patch for each column of the last maps.
const STRIDE: i64 = 32;

/// The name, kernel, stride, widened channels, output channels, squeezed channels and activation of a block.
struct Block(&'static str, i64, i64, i64, i64, Option<i64>, Activation);

const BLOCKS: [Block; 11] = [
    Block("0.0", 3, 2, 16, 16, Some(8), Relu),
    Block("1.0", 3, 2, 72, 24, None, Relu),
    Block("1.1", 3, 1, 88, 24, None, Relu),
    Block("2.0", 5, 2, 96, 40, Some(24), HardSwish),
    Block("2.1", 5, 1, 240, 40, Some(64), HardSwish),
    Block("2.2", 5, 1, 240, 40, Some(64), HardSwish),
    Block("3.0", 5, 1, 120, 48, Some(32), HardSwish),
    Block("3.1", 5, 1, 144, 48, Some(40), HardSwish),
    Block("4.0", 5, 2, 288, 96, Some(72), HardSwish),
    Block("4.1", 5, 1, 576, 96, Some(144), HardSwish),
    Block("4.2", 5, 1, 576, 96, Some(144), HardSwish),
];

/// The last feature maps.
pub(super) fn maps<O: Ops>(ops: &mut O, patches: &O::Value) -> O::Value {
    let stem = Conv { inputs: CHANNELS, groups: 1, ..Conv::depthwise(STEM, 3, 2) };
    let x = ops.conv("conv_stem", Some("bn1"), stem, patches);
    let (mut x, mut channels) = (ops.activate(HardSwish, x), STEM);
    for block in &BLOCKS {
        (x, channels) = inverted_residual(ops, block, x, channels);
    }
    let x = ops.conv("blocks.5.0.conv", Some("blocks.5.0.bn1"), Conv::pointwise(channels, LAST_MAPS), &x);
    ops.activate(HardSwish, x)
}

/// One logit for each patch, as batch × 1 × 1 × 1.
pub(super) fn centre<O: Ops>(ops: &mut O, maps: &O::Value) -> O::Value {
    let x = ops.pool(maps);
    let x = ops.conv("conv_head", None, Conv::pointwise(LAST_MAPS, HEAD), &x);
    let x = ops.activate(HardSwish, x);
    ops.output("classifier", HEAD, 1, &x)
}

/// A logit for each column of the patch, from the columns of the last maps. It lets every boundary in view teach them.
pub(super) fn context(torch: &mut Torch, columns: &Tensor, width: i64) -> Tensor {
    let logits = torch.output("context", LAST_MAPS, STRIDE, columns).permute([0, 2, 3, 1]).flatten(1, -1);
    // A column of the maps is centred on its own column of the patch.
    logits.constant_pad_nd([-STRIDE / 2, width + STRIDE / 2 - logits.size()[1]])
}

/// How badly the columns of the last maps know their places.
///
/// Pooling forgets where the centre is, so the maps must learn it from the padding. Untaught, that takes them very long.
pub(super) fn disorientation(torch: &mut Torch, columns: &Tensor) -> Tensor {
    let (batch, width) = (columns.size()[0], columns.size()[3]);
    let places = Tensor::arange(width, (Kind::Int64, columns.device())).expand([batch, 1, width], false);
    torch.output("places", LAST_MAPS, width, columns).log_softmax(1, Kind::Float).nll_loss2d::<Tensor>(
        &places,
        None,
        Reduction::Mean,
        -1,
    )
}

/// Widens, filters, weighs the channels and narrows again. Gives the result and its channels.
fn inverted_residual<O: Ops>(ops: &mut O, block: &Block, input: O::Value, inputs: i64) -> (O::Value, i64) {
    let &Block(name, kernel, stride, wide, outputs, squeezed, activation) = block;
    let mut norms = 0;
    let mut conv = |ops: &mut O, layer: &str, conv, x: &O::Value| {
        norms += 1;
        ops.conv(&format!("blocks.{name}.{layer}"), Some(&format!("blocks.{name}.bn{norms}")), conv, x)
    };
    let widened = (wide != inputs).then(|| {
        let x = conv(ops, "conv_pw", Conv::pointwise(inputs, wide), &input);
        ops.activate(activation, x)
    });
    let x = conv(ops, "conv_dw", Conv::depthwise(wide, kernel, stride), widened.as_ref().unwrap_or(&input));
    let mut x = ops.activate(activation, x);
    if let Some(squeezed) = squeezed {
        x = squeeze_and_excite(ops, &format!("blocks.{name}.se"), &x, wide, squeezed);
    }
    let x = conv(ops, if widened.is_some() { "conv_pwl" } else { "conv_pw" }, Conv::pointwise(wide, outputs), &x);
    (if stride == 1 && inputs == outputs { ops.add(&x, &input) } else { x }, outputs)
}

fn squeeze_and_excite<O: Ops>(ops: &mut O, name: &str, x: &O::Value, channels: i64, squeezed: i64) -> O::Value {
    let gate = ops.pool(x);
    let gate = ops.conv(&format!("{name}.conv_reduce"), None, Conv::pointwise(channels, squeezed), &gate);
    let gate = ops.activate(Relu, gate);
    let gate = ops.conv(&format!("{name}.conv_expand"), None, Conv::pointwise(squeezed, channels), &gate);
    let gate = ops.activate(HardSigmoid, gate);
    ops.multiply(x, &gate)
}
