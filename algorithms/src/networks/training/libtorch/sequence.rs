//! formnet's network: dilated convolutions along time, and attention from each step to its repeats and to the whole piece.
//!
//! The attention to repeats is not learned. Each step's links and their weights are part of the input.
//!
//! Values are 1 × channels × 1 × steps. A batch is several pieces end to end, with padding between them.

use super::ops::Activation::Relu;
use super::ops::{Conv, Ops};
use crate::formnet::{FEATURE_COLUMNS, LINKS, OUTPUTS};

/// The name of the last layer's bias.
pub(super) const OUTPUT_BIAS: &str = "output.steps.bias";
/// Most targets are zero, so the bias starts low. From zero, the layer's weights would all turn negative instead.
pub(super) const INITIAL_OUTPUT_BIAS: f64 = -3.0;
const WIDTH: i64 = 64;
/// The summaries of the whole piece in each block that attends to it.
const SUMMARIES: i64 = 8;
/// The share that is dropped of the inputs, and of the hidden values in each residual block.
const DROPOUT: f64 = 0.1;
/// The dilations of each stage, in steps. They are the lengths of bars and phrases in duple and triple metre.
/// An attention block lies between two stages.
const STAGES: [&[i64]; 3] = [&[1, 2, 4, 8, 16], &[6, 32, 24, 64], &[1, 16]];

pub(super) fn logits<O: Ops>(ops: &mut O, input: &O::Value) -> O::Value {
    let feature_columns = FEATURE_COLUMNS as i64;
    let features = ops.channels(input, 0, feature_columns);
    let mask = ops.channels(input, feature_columns, 1);
    let features = ops.dropout(DROPOUT, features);
    let x = ops.conv_with_norm("stem", Conv::pointwise(feature_columns, WIDTH), &features);
    let mut x = ops.multiply(&x, &mask);
    for (stage, dilations) in STAGES.into_iter().enumerate() {
        if stage > 0 {
            let repeats = attend_to_repeats(ops, &x, input);
            let own = ops.conv_with_norm(&format!("link{stage}.own"), Conv::pointwise(WIDTH, WIDTH), &x);
            let repeats = ops.conv_with_norm(&format!("link{stage}.repeat"), Conv::pointwise(WIDTH, WIDTH), &repeats);
            let hidden = ops.add(&own, &repeats);
            let context = attend_to_piece(ops, &format!("link{stage}.piece"), &x, &mask);
            let hidden = ops.add(&hidden, &context);
            x = add_residual(ops, &format!("link{stage}.mix"), hidden, &x, &mask);
        }
        for &dilation in dilations {
            let name = format!("stage{stage}.dilation{dilation}");
            let hidden = ops.conv_with_norm(&format!("{name}.around"), Conv::along_width(WIDTH, dilation), &x);
            x = add_residual(ops, &format!("{name}.mix"), hidden, &x, &mask);
        }
    }
    let own = ops.conv_with_norm("head", Conv::pointwise(WIDTH, WIDTH), &x);
    let context = attend_to_piece(ops, "head.piece", &x, &mask);
    let hidden = ops.add(&own, &context);
    let x = ops.activate(Relu, hidden);
    ops.output("steps", WIDTH, OUTPUTS as i64, &x)
}

/// Ends a residual block. The mask keeps the padding at zero, so a piece in a batch is treated as it would be alone.
fn add_residual<O: Ops>(ops: &mut O, name: &str, hidden: O::Value, x: &O::Value, mask: &O::Value) -> O::Value {
    let hidden = ops.activate(Relu, hidden);
    let hidden = ops.dropout(DROPOUT, hidden);
    let residual = ops.output(name, WIDTH, WIDTH, &hidden);
    let residual = ops.multiply(&residual, mask);
    ops.add(x, &residual)
}

/// For each step, what it needs to know of the whole piece.
fn attend_to_piece<O: Ops>(ops: &mut O, name: &str, x: &O::Value, mask: &O::Value) -> O::Value {
    let [queries, keys] = ["queries", "keys"]
        .map(|role| ops.conv_with_norm(&format!("{name}.{role}"), Conv::pointwise(WIDTH, SUMMARIES), x));
    let context = ops.attend(&queries, &keys, x, mask);
    ops.conv_with_norm(name, Conv::pointwise(WIDTH, WIDTH), &context)
}

/// For each step, the weighted sum of `x` at the steps that it is linked to.
fn attend_to_repeats<O: Ops>(ops: &mut O, x: &O::Value, input: &O::Value) -> O::Value {
    let mut sum = follow_link(ops, x, input, 0);
    for link in 1..LINKS {
        let next = follow_link(ops, x, input, link);
        sum = ops.add(&sum, &next);
    }
    sum
}

fn follow_link<O: Ops>(ops: &mut O, x: &O::Value, input: &O::Value, link: usize) -> O::Value {
    let target_column = FEATURE_COLUMNS + 1 + link;
    let targets = ops.channels(input, target_column as i64, 1);
    let weights = ops.channels(input, (target_column + LINKS) as i64, 1);
    let repeats = ops.gather(x, &targets);
    ops.multiply(&repeats, &weights)
}
