//! Executes a network with libtorch.

use std::collections::BTreeMap;

use tch::{Kind, Tensor};

use super::ops::{Activation, Conv, NORM_EPSILON, Ops};

const NORM_MOMENTUM: f64 = 0.1;
/// A key that a softmax gives no weight.
const NEVER_ATTENDED: f64 = -1e4;

/// Tensors by name.
pub(super) type Weights = BTreeMap<String, Tensor>;

/// The name of a convolution's batch normalisation, unless an export has folded that into its weights and a bias.
pub(super) fn unfolded_norm<'a>(weights: &Weights, convolution: &str, norm: Option<&'a str>) -> Option<&'a str> {
    norm.filter(|_| !weights.contains_key(&format!("{convolution}.bias")))
}

/// It creates each weight when that is first asked for, so the first pass builds the network.
pub(super) struct Torch<'a> {
    pub weights: &'a mut Weights,
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// Dropout acts, and batch normalisation uses the batch's statistics and updates its running ones.
    Training,
    /// The same without dropout, so that the running statistics are those of the network in use.
    Calibration,
    Inference,
}

impl Torch<'_> {
    fn weight(&mut self, name: &str, part: &str, create: impl FnOnce() -> Tensor) -> Tensor {
        self.weights.entry(format!("{name}.{part}")).or_insert_with(create).shallow_clone()
    }
}

impl Ops for Torch<'_> {
    type Value = Tensor;

    fn conv(&mut self, name: &str, norm: Option<&str>, conv: Conv, x: &Tensor) -> Tensor {
        let norm = unfolded_norm(self.weights, name, norm);
        let options = (Kind::Float, x.device());
        let filled = |value: f64| move || Tensor::full([conv.outputs], value, options);
        // He initialisation, by fan-in.
        let deviation = (2.0 / conv.weight_shape()[1..].iter().product::<i64>() as f64).sqrt();
        let weight = self.weight(name, "weight", || Tensor::randn(conv.weight_shape(), options) * deviation);
        let bias = norm.is_none().then(|| self.weight(name, "bias", filled(0.0)));
        let y = x.conv2d(&weight, bias, [conv.stride; 2], conv.padding(), conv.dilation, conv.groups);
        let Some(norm) = norm else { return y };
        let parts = [("weight", 1.0), ("bias", 0.0), ("running_mean", 0.0), ("running_var", 1.0)];
        let [scale, shift, mean, variance] = parts.map(|(part, start)| Some(self.weight(norm, part, filled(start))));
        y.batch_norm(scale, shift, mean, variance, self.mode != Mode::Inference, NORM_MOMENTUM, NORM_EPSILON, true)
    }

    fn activate(&mut self, activation: Activation, mut x: Tensor) -> Tensor {
        match activation {
            Activation::Relu => x.relu_(),
            Activation::HardSwish => x.hardswish(),
            Activation::HardSigmoid => x.hardsigmoid(),
        }
    }

    fn pool(&mut self, x: &Tensor) -> Tensor {
        // The mean is taken with the channels last, so that its gradient has the memory layout of the other layers.
        x.permute([0, 2, 3, 1]).mean_dim([1, 2].as_slice(), true, Kind::Float).permute([0, 3, 1, 2])
    }

    fn channels(&mut self, x: &Tensor, first: i64, count: i64) -> Tensor {
        x.permute([0, 2, 3, 1]).narrow(3, first, count).contiguous().permute([0, 3, 1, 2])
    }

    fn gather(&mut self, x: &Tensor, columns: &Tensor) -> Tensor {
        let rows = x.permute([0, 2, 3, 1]).flatten(0, 2).index_select(0, &columns.flatten(0, -1).to_kind(Kind::Int64));
        rows.unsqueeze(0).unsqueeze(0).permute([0, 3, 1, 2])
    }

    fn attend(&mut self, queries: &Tensor, keys: &Tensor, x: &Tensor, mask: &Tensor) -> Tensor {
        let [queries, keys, rows, mask] = [queries, keys, x, mask].map(|it| it.permute([0, 2, 3, 1]).flatten(0, 2));
        let keys = keys.masked_fill(&mask.eq(0.0), NEVER_ATTENDED);
        // Each piece with the padding that follows it.
        let mask = Vec::<f32>::try_from(mask.flatten(0, -1)).expect("the mask is floats");
        let lengths: Vec<i64> = mask.chunk_by(|&a, &b| a != 0.0 || b == 0.0).map(|piece| piece.len() as i64).collect();
        let [queries, keys, rows] =
            [queries.softmax(1, Kind::Float), keys, rows].map(|it| it.split_with_sizes(&lengths, 0));
        let of_piece = |piece: usize| queries[piece].mm(&keys[piece].tr().softmax(1, Kind::Float).mm(&rows[piece]));
        Tensor::cat(&Vec::from_iter((0..lengths.len()).map(of_piece)), 0)
            .unsqueeze(0)
            .unsqueeze(0)
            .permute([0, 3, 1, 2])
    }

    fn dropout(&mut self, share: f64, x: Tensor) -> Tensor {
        x.permute([0, 2, 3, 1]).dropout(share, self.mode == Mode::Training).permute([0, 3, 1, 2])
    }

    fn add(&mut self, a: &Tensor, b: &Tensor) -> Tensor {
        a + b
    }

    fn multiply(&mut self, a: &Tensor, b: &Tensor) -> Tensor {
        a * b
    }
}
