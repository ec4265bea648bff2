//! A network in training: its weights, their moving average and the optimiser's state.

use std::path::Path;

use ndarray::{ArrayView, ArrayView4, Dimension};
use sectio_core::{Error, Result};
use tch::{Device, Reduction, Tensor};
use tempfile::NamedTempFile;

use super::onnx;
use super::ops::OUTPUT;
use super::sequence::{INITIAL_OUTPUT_BIAS, OUTPUT_BIAS};
use super::torch::{Mode, Torch, Weights};
use crate::networks::training::{Architecture, Batch, InitialWeights};

const BETAS: (f64, f64) = (0.9, 0.999);
const ADAM_EPSILON: f64 = 1e-8;
/// The moving average of the weights spans about a tenth of the steps so far, and at most this many.
const MOST_AVERAGED_STEPS: f64 = 2000.0;
/// The names in a checkpoint of the four sets of tensors.
const PARTS: [&str; 4] = ["weights", "average", "mean_gradient", "mean_square"];

/// The optimiser's settings.
#[derive(Clone, Copy, Debug)]
pub(super) struct AdamW {
    pub learning_rate: f64,
    /// In each step, a weight shrinks by this share times the learning rate.
    pub weight_decay: f64,
}

/// What the training loop keeps in a checkpoint, beside the network's own state.
pub(super) struct Attachments {
    pub history: Vec<u8>,
    pub best_onnx: Vec<u8>,
}

/// Predictions and exports use the exponential moving average of the weights, which varies less between epochs.
pub(super) struct TorchNetwork {
    architecture: Architecture,
    weights: Weights,
    average: Weights,
    /// AdamW's two moments. The optimiser is written out here, because tch's own cannot save them.
    mean_gradient: Weights,
    mean_square: Weights,
    seed: u64,
    steps: i32,
    device: Device,
}

impl TorchNetwork {
    pub fn new(
        architecture: Architecture,
        seed: u64,
        initial_weights: InitialWeights,
        device: Device,
        threads: usize,
    ) -> Result<Self> {
        keep_freed_memory();
        tch::manual_seed(seed as i64);
        tch::set_num_threads(threads as i32);

        let weights = match initial_weights {
            InitialWeights::Random => initialised(architecture, None, device)?,
            InitialWeights::Safetensors(path) => initialised(architecture, Some(path), device)?,
            InitialWeights::Exported { onnx, .. } => onnx::import(onnx, architecture, device)?,
        };

        let derive = |make: fn(&Tensor) -> Tensor| -> Weights {
            weights.iter().map(|(name, weight)| (name.clone(), make(weight))).collect()
        };
        let average = derive(Tensor::copy);
        let mean_gradient = derive(Tensor::zeros_like);
        let mean_square = derive(Tensor::zeros_like);
        for (name, weight) in &weights {
            let is_statistic = name.contains("running_");
            drop(weight.set_requires_grad(!is_statistic));
        }
        Ok(Self { architecture, weights, average, mean_gradient, mean_square, seed, steps: 0, device })
    }

    /// Takes one step of the optimiser, and gives the loss before it.
    pub fn step(&mut self, batch: &Batch, optimiser: AdamW) -> f64 {
        // Dropout is seeded by the step, so that a resumed training gets the masks of an unbroken one.
        tch::manual_seed(self.seed as i64 ^ i64::from(self.steps));
        let inputs = self.input_tensor(batch.inputs.view());
        let targets = self.tensor(batch.targets.view());
        let target_weights = self.tensor(batch.weights.view());

        let mut torch = Torch { weights: &mut self.weights, mode: Mode::Training };
        let (logits, auxiliary_loss) = self.architecture.training_pass(&mut torch, &inputs);
        let mut loss = logits.binary_cross_entropy_with_logits(&targets, Some(target_weights), None, Reduction::Sum);
        if let Some(auxiliary_loss) = auxiliary_loss {
            loss += auxiliary_loss;
        }
        loss.backward();
        self.steps += 1;
        tch::no_grad(|| self.update(optimiser));
        loss.double_value(&[])
    }

    fn update(&mut self, AdamW { learning_rate, weight_decay }: AdamW) {
        let mean_correction = 1.0 - BETAS.0.powi(self.steps);
        let square_correction = 1.0 - BETAS.1.powi(self.steps);
        let newest_share = (10.0 / (9.0 + f64::from(self.steps))).max(1.0 / MOST_AVERAGED_STEPS);
        let moments = self.mean_gradient.values_mut().zip(self.mean_square.values_mut());
        for ((weight, average), (mean, square)) in self.weights.values_mut().zip(self.average.values_mut()).zip(moments)
        {
            let gradient = weight.grad();
            if gradient.defined() {
                drop(mean.lerp_(&gradient, 1.0 - BETAS.0));
                drop(square.lerp_(&gradient.square(), 1.0 - BETAS.1));
                // The learning rate and both bias corrections are folded into the divisor.
                let mut divisor = square.sqrt();
                divisor += ADAM_EPSILON * square_correction.sqrt();
                divisor *= -mean_correction / (learning_rate * square_correction.sqrt());
                *weight *= 1.0 - learning_rate * weight_decay;
                drop(weight.addcdiv_(mean, &divisor));
                weight.zero_grad();
            }
            drop(average.lerp_(weight, newest_share));
        }
    }

    /// Updates the batch normalisations' statistics of the averaged network from one batch.
    ///
    /// That is needed because averaged weights have other statistics than the average of the statistics.
    pub fn calibrate(&mut self, batch: &Batch) {
        let inputs = self.input_tensor(batch.inputs.view());
        drop(self.architecture.logits(&mut Torch { weights: &mut self.average, mode: Mode::Calibration }, &inputs));
    }

    /// The logits that the exported network gives, in row-major order. The inputs are laid out as a [`Batch`]'s.
    pub fn logits(&mut self, inputs: ArrayView4<f32>) -> Vec<f32> {
        let inputs = self.input_tensor(inputs);
        let logits =
            self.architecture.logits(&mut Torch { weights: &mut self.average, mode: Mode::Inference }, &inputs);
        Vec::try_from(logits.flatten(0, -1)).expect("logits are floats")
    }

    /// The averaged network as ONNX.
    pub fn export(&self) -> Vec<u8> {
        onnx::export(self.architecture, &self.average)
    }

    /// The whole state as safetensors.
    pub fn to_checkpoint(&self, attachments: &Attachments) -> Result<Vec<u8>> {
        let mut tensors = vec![
            ("steps".to_owned(), Tensor::from(self.steps)),
            ("history".to_owned(), Tensor::from_slice(&attachments.history)),
            ("best_onnx".to_owned(), Tensor::from_slice(&attachments.best_onnx)),
        ];
        let parts = [&self.weights, &self.average, &self.mean_gradient, &self.mean_square];
        for (part, weights) in PARTS.iter().zip(parts) {
            for (name, tensor) in weights {
                tensors.push((format!("{part}/{name}"), tensor.detach().contiguous()));
            }
        }
        let scratch = scratch_file()?;
        Tensor::write_safetensors(&tensors, &scratch).map_err(|cause| Error::io(&scratch, cause))?;
        std::fs::read(&scratch).map_err(|cause| Error::io(&scratch, cause))
    }

    /// Returns to the state that [`to_checkpoint`](Self::to_checkpoint) gave.
    pub fn restore(&mut self, checkpoint: &[u8]) -> Result<Attachments> {
        let scratch = scratch_file()?;
        std::fs::write(&scratch, checkpoint).map_err(|cause| Error::io(&scratch, cause))?;
        let restored = read_tensors(scratch.path()).ok().and_then(|saved| tch::no_grad(|| self.copy_from(&saved)));
        restored.ok_or_else(|| Error::malformed("the checkpoint is damaged; remove it or choose another --out"))
    }

    /// `None` if a tensor is missing or has the wrong shape.
    fn copy_from(&mut self, saved: &Weights) -> Option<Attachments> {
        let parts = [&mut self.weights, &mut self.average, &mut self.mean_gradient, &mut self.mean_square];
        for (part, weights) in PARTS.iter().zip(parts) {
            for (name, tensor) in weights {
                tensor.f_copy_(saved.get(&format!("{part}/{name}"))?).ok()?;
            }
        }
        self.steps = i32::try_from(saved.get("steps")?).ok()?;
        let bytes = |name: &str| Vec::try_from(saved.get(name)?).ok();
        Some(Attachments { history: bytes("history")?, best_onnx: bytes("best_onnx")? })
    }

    /// Batch × channels × height × width, as libtorch indexes it, while the channels stay last in memory.
    fn input_tensor(&self, inputs: ArrayView4<f32>) -> Tensor {
        self.tensor(inputs).permute([0, 3, 1, 2])
    }

    fn tensor(&self, array: ArrayView<f32, impl Dimension>) -> Tensor {
        let shape: Vec<i64> = array.shape().iter().map(|&size| size as i64).collect();
        let values = array.as_standard_layout();
        Tensor::from_slice(values.as_slice().expect("the layout is standard")).view(&shape[..]).to(self.device)
    }
}

/// Random weights, or the pretrained ones. The output layers that have none of their size are zero.
fn initialised(architecture: Architecture, pretrained: Option<&Path>, device: Device) -> Result<Weights> {
    let saved = pretrained.map(read_tensors).transpose()?.unwrap_or_default();
    let mut weights = architecture.random_weights(device);
    for (name, weight) in &mut weights {
        let saved_name = name.strip_prefix(OUTPUT).unwrap_or(name);
        if let Some(found) = saved.get(saved_name).filter(|found| found.numel() == weight.numel()) {
            weight.copy_(&found.reshape(weight.size()));
        } else if name.starts_with(OUTPUT) {
            drop(weight.fill_(if name == OUTPUT_BIAS { INITIAL_OUTPUT_BIAS } else { 0.0 }));
        } else if let Some(path) = pretrained {
            return Err(Error::malformed(format!("the weights lack `{name}`")).in_file(path));
        }
    }
    Ok(weights)
}

/// Stops glibc from returning large blocks to the system. Fetching them again in each step takes 40% of the time.
#[allow(unsafe_code)]
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes plain numbers, and changes only where later allocations come from.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}

/// tch reads and writes safetensors only by a path.
fn scratch_file() -> Result<NamedTempFile> {
    NamedTempFile::new().map_err(|cause| Error::io(std::env::temp_dir(), cause))
}

fn read_tensors(path: &Path) -> Result<Weights> {
    Ok(Tensor::read_safetensors(path).map_err(|cause| Error::io(path, cause))?.into_iter().collect())
}
