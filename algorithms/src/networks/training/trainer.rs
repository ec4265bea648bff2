//! Fits a network to targets from 0 to 1.

use std::path::Path;

use ndarray::{Array2, Array4, ArrayView, ArrayView4, Dimension};
use sectio_core::{Error, Result};
use tch::{Device, Kind, Reduction, Tensor};

use super::ops::OUTPUT;
use super::sequence::FIRST_GUESS;
use super::torch::{Torch, Weights};
use super::{Architecture, onnx};

const BETAS: (f64, f64) = (0.9, 0.999);
const ADAM_EPSILON: f64 = 1e-8;
/// The average of the weights spans about a tenth of the steps so far, and at most this many.
const MOST_AVERAGED_STEPS: f64 = 2000.0;
const PARTS: [&str; 4] = ["weights", "average", "mean_gradient", "mean_square"];

/// The optimiser's settings.
#[derive(Clone, Copy, Debug)]
pub struct AdamW {
    /// The size of a step.
    pub learning_rate: f64,
    /// The share of a weight that decays in a step, over the learning rate.
    pub weight_decay: f64,
}

/// The examples of one step.
pub struct Batch {
    /// Batch × height × width × channels, the layout in which libtorch is fastest.
    pub inputs: Array4<f32>,
    /// For each input, the right probability of each output.
    pub targets: Array2<f32>,
    /// What each target's binary cross-entropy counts for in the loss.
    pub weights: Array2<f32>,
}

/// A network in training. What it predicts and exports is a running average of its weights, which is steadier.
pub struct Trainer {
    architecture: Architecture,
    weights: Weights,
    average: Weights,
    /// AdamW's state, which tch's own optimiser could not save.
    mean_gradient: Weights,
    mean_square: Weights,
    seed: u64,
    steps: i32,
    device: Device,
}

impl Trainer {
    /// Starts from random weights, or from those in a safetensors file.
    pub fn new(
        architecture: Architecture,
        seed: u64,
        pretrained: Option<&Path>,
        device: Device,
        threads: usize,
    ) -> Result<Self> {
        keep_freed_memory();
        tch::manual_seed(seed as i64);
        tch::set_num_threads(threads as i32);
        let mut weights = Weights::new();
        let [channels, height, width] = architecture.input().map(|size| size.unwrap_or(1) as i64);
        let blank = Tensor::zeros([1, channels, height, width], (Kind::Float, device));
        drop(architecture.in_training(&mut Torch { weights: &mut weights, is_training: false }, &blank));
        let saved = pretrained.map(read).transpose()?;
        for (name, weight) in &mut weights {
            let (own_name, is_output) = name.strip_prefix(OUTPUT).map_or((name.as_str(), false), |own| (own, true));
            let found =
                saved.as_ref().and_then(|saved| saved.get(own_name)).filter(|found| found.numel() == weight.numel());
            match (found, pretrained) {
                (Some(found), _) => weight.copy_(&found.reshape(weight.size())),
                _ if is_output => drop(weight.fill_(if name == FIRST_GUESS.0 { FIRST_GUESS.1 } else { 0.0 })),
                (None, Some(path)) => return Err(Error::malformed(format!("the weights lack `{name}`")).in_file(path)),
                (None, None) => {}
            }
        }
        let each =
            |make: fn(&Tensor) -> Tensor| weights.iter().map(|(name, weight)| (name.clone(), make(weight))).collect();
        let (average, mean_gradient, mean_square) =
            (each(Tensor::copy), each(Tensor::zeros_like), each(Tensor::zeros_like));
        weights.iter().for_each(|(name, weight)| drop(weight.set_requires_grad(!name.contains("running_"))));
        Ok(Self { architecture, weights, average, mean_gradient, mean_square, seed, steps: 0, device })
    }

    /// One step down the loss, which it returns.
    pub fn step(&mut self, batch: &Batch, optimiser: AdamW) -> f64 {
        // For dropout, so that a resumed training goes on as it would have.
        tch::manual_seed(self.seed as i64 ^ i64::from(self.steps));
        let inputs = self.tensor(batch.inputs.view()).permute([0, 3, 1, 2]);
        let (targets, weights) = (self.tensor(batch.targets.view()), self.tensor(batch.weights.view()));
        let (logits, own_loss) =
            self.architecture.in_training(&mut Torch { weights: &mut self.weights, is_training: true }, &inputs);
        let loss = logits.binary_cross_entropy_with_logits(&targets, Some(weights), None, Reduction::Sum);
        let loss = own_loss.into_iter().fold(loss, |sum, loss| sum + loss);
        loss.backward();
        self.steps += 1;
        tch::no_grad(|| self.update(optimiser));
        loss.double_value(&[])
    }

    fn update(&mut self, AdamW { learning_rate, weight_decay }: AdamW) {
        let (first, second) = (1.0 - BETAS.0.powi(self.steps), 1.0 - BETAS.1.powi(self.steps));
        let newest_share = (10.0 / (9.0 + f64::from(self.steps))).max(1.0 / MOST_AVERAGED_STEPS);
        let states = self.average.values_mut().zip(self.mean_gradient.values_mut().zip(self.mean_square.values_mut()));
        for (weight, (average, (mean, square))) in self.weights.values_mut().zip(states) {
            let gradient = weight.grad();
            if gradient.defined() {
                drop((mean.lerp_(&gradient, 1.0 - BETAS.0), square.lerp_(&gradient.square(), 1.0 - BETAS.1)));
                let mut divisor = square.sqrt();
                divisor += ADAM_EPSILON * second.sqrt();
                divisor *= -first / (learning_rate * second.sqrt());
                *weight *= 1.0 - learning_rate * weight_decay;
                drop(weight.addcdiv_(mean, &divisor));
                weight.zero_grad();
            }
            drop(average.lerp_(weight, newest_share));
        }
    }

    /// Moves the normalisations of the averaged network towards its own statistics, which are not the average's.
    pub fn calibrate(&mut self, batch: &Batch) {
        let inputs = self.tensor(batch.inputs.view()).permute([0, 3, 1, 2]);
        drop(self.architecture.logits(&mut Torch { weights: &mut self.average, is_training: true }, &inputs));
    }

    /// What the exported network gives for inputs that are laid out as a [`Batch`]'s, in row-major order.
    pub fn logits(&mut self, inputs: ArrayView4<f32>) -> Vec<f32> {
        let inputs = self.tensor(inputs).permute([0, 3, 1, 2]);
        let logits = self.architecture.logits(&mut Torch { weights: &mut self.average, is_training: false }, &inputs);
        Vec::try_from(logits.flatten(0, -1)).expect("logits are floats")
    }

    /// The network as ONNX, with a card that says how to use it.
    pub fn export(&self, card: &impl serde::Serialize) -> Vec<u8> {
        onnx::export(self.architecture, &self.average, serde_json::to_string(card).expect("a card is plain data"))
    }

    /// Writes all that is needed to go on, with the caller's own notes.
    pub fn save(&self, path: &Path, notes: &[u8]) -> Result<()> {
        let mut tensors =
            vec![("steps".to_owned(), Tensor::from(self.steps)), ("notes".to_owned(), Tensor::from_slice(notes))];
        for (part, weights) in PARTS.iter().zip([&self.weights, &self.average, &self.mean_gradient, &self.mean_square])
        {
            tensors
                .extend(weights.iter().map(|(name, tensor)| (format!("{part}/{name}"), tensor.detach().contiguous())));
        }
        Tensor::write_safetensors(&tensors, path).map_err(|cause| Error::io(path, cause))
    }

    /// Goes back to what [`save`](Self::save) wrote, and gives the notes.
    pub fn restore(&mut self, path: &Path) -> Result<Vec<u8>> {
        let saved = read(path)?;
        let mut restore = || {
            let all = [&mut self.weights, &mut self.average, &mut self.mean_gradient, &mut self.mean_square];
            for (part, weights) in PARTS.iter().zip(all) {
                for (name, tensor) in weights {
                    tensor.f_copy_(saved.get(&format!("{part}/{name}"))?).ok()?;
                }
            }
            self.steps = i32::try_from(saved.get("steps")?).ok()?;
            Vec::try_from(saved.get("notes")?).ok()
        };
        tch::no_grad(&mut restore)
            .ok_or_else(|| Error::malformed("this is not a checkpoint of this network").in_file(path))
    }

    fn tensor(&self, array: ArrayView<f32, impl Dimension>) -> Tensor {
        let shape: Vec<i64> = array.shape().iter().map(|&size| size as i64).collect();
        let values = array.as_standard_layout();
        Tensor::from_slice(values.as_slice().expect("the layout is standard")).view(&shape[..]).to(self.device)
    }
}

/// glibc hands large blocks back to the system, and fetching them again for each step takes 40% of a training's time.
#[allow(unsafe_code)]
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes plain numbers, and changes only where later allocations come from.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}

fn read(path: &Path) -> Result<Weights> {
    Ok(Tensor::read_safetensors(path).map_err(|cause| Error::io(path, cause))?.into_iter().collect())
}
