//! formnet's network: dilated convolutions along time, and links along which repeats advise one another.
//!
//! Values are 1 × channels × 1 × steps. A batch is several pieces end to end, with silent steps between them.

use super::ops::Activation::Relu;
use super::ops::{Conv, Ops};
use crate::formnet::OUTPUTS;
use crate::formnet::describe::{DESCRIBING, LINKS};

/// The last layer's bias starts low, since most answers are no. From zero, its weights would all turn negative to say so.
pub(super) const FIRST_GUESS: (&str, f64) = ("output.steps.bias", -3.0);
const WIDTH: i64 = 64;
const DROPOUT: f64 = 0.1;
/// The dilations of each stage, in steps: bars and phrases in two, and in three. Links are followed between stages.
const STAGES: [&[i64]; 3] = [&[1, 2, 4, 8, 16], &[6, 32, 24, 64], &[1, 16]];

pub(super) fn logits<O: Ops>(ops: &mut O, input: &O::Value) -> O::Value {
    let describing = DESCRIBING as i64;
    let (description, is_music) = (ops.channels(input, 0, describing), ops.channels(input, describing, 1));
    let description = ops.dropout(DROPOUT, description);
    let x = normalised(ops, "stem", Conv::pointwise(describing, WIDTH), &description);
    let mut x = ops.multiply(&x, &is_music);
    for (stage, dilations) in STAGES.into_iter().enumerate() {
        if stage > 0 {
            let advice = follow_links(ops, &x, input);
            let own = normalised(ops, &format!("link{stage}.own"), Conv::pointwise(WIDTH, WIDTH), &x);
            let advice = normalised(ops, &format!("link{stage}.advice"), Conv::pointwise(WIDTH, WIDTH), &advice);
            let both = ops.add(&own, &advice);
            x = add_to(ops, &format!("link{stage}.mix"), both, &x, &is_music);
        }
        for &dilation in dilations {
            let name = format!("stage{stage}.dilation{dilation}");
            let around = normalised(ops, &format!("{name}.around"), Conv::along_width(WIDTH, dilation), &x);
            x = add_to(ops, &format!("{name}.mix"), around, &x, &is_music);
        }
    }
    let x = normalised(ops, "head", Conv::pointwise(WIDTH, WIDTH), &x);
    let x = ops.activate(Relu, x);
    ops.output("steps", WIDTH, OUTPUTS as i64, &x)
}

fn normalised<O: Ops>(ops: &mut O, name: &str, conv: Conv, x: &O::Value) -> O::Value {
    ops.conv(name, Some(&format!("{name}.norm")), conv, x)
}

/// Ends a residual block. The steps between pieces stay zero, as the steps beyond a single piece are.
fn add_to<O: Ops>(ops: &mut O, name: &str, hidden: O::Value, x: &O::Value, is_music: &O::Value) -> O::Value {
    let hidden = ops.activate(Relu, hidden);
    let change = ops.output(name, WIDTH, WIDTH, &hidden);
    let change = ops.multiply(&change, is_music);
    ops.add(x, &change)
}

/// For each step, the weighted sum of the steps that repeat it.
fn follow_links<O: Ops>(ops: &mut O, x: &O::Value, input: &O::Value) -> O::Value {
    let follow = |ops: &mut O, link: usize| {
        let [steps, weights] =
            [link, LINKS + link].map(|column| ops.channels(input, (DESCRIBING + 1 + column) as i64, 1));
        let repeats = ops.gather(x, &steps);
        ops.multiply(&repeats, &weights)
    };
    let first = follow(ops, 0);
    (1..LINKS).fold(first, |sum, link| {
        let next = follow(ops, link);
        ops.add(&sum, &next)
    })
}
