//! tactus's network: residual blocks of dilated convolutions along time.

use super::ops::Activation::Relu;
use super::ops::{Conv, Ops};
use crate::tactus::{COLUMNS, OUTPUTS};

const WIDTH: i64 = 48;
/// In steps of 46 ms. Together they reach 10 s to each side.
const DILATIONS: [i64; 12] = [1, 2, 4, 8, 16, 32, 3, 6, 12, 24, 48, 64];

pub(super) fn logits<O: Ops>(ops: &mut O, input: &O::Value) -> O::Value {
    let mut x = ops.conv_with_norm("stem", Conv::pointwise(COLUMNS as i64, WIDTH), input);
    for dilation in DILATIONS {
        let name = format!("dilation{dilation}");
        let hidden = ops.conv_with_norm(&format!("{name}.around"), Conv::along_width(WIDTH, dilation), &x);
        let hidden = ops.activate(Relu, hidden);
        let residual = ops.output(&format!("{name}.mix"), WIDTH, WIDTH, &hidden);
        x = ops.add(&x, &residual);
    }
    let hidden = ops.conv_with_norm("head", Conv::along_width(WIDTH, 1), &x);
    let hidden = ops.activate(Relu, hidden);
    ops.output("steps", WIDTH, OUTPUTS as i64, &hidden)
}
