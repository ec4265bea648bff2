//! Runs an ONNX network.

use std::any::Any;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, ArrayView4, Axis};
use rten::{Dimension, Model, RunOptions, ThreadPool, ValueView};
use sectio_core::{Error, ErrorKind, Result, Trainable};

/// A network with one input of batch × channels × height × width, and one output of logits.
pub struct Network {
    model: Model,
}

impl Network {
    /// Reads the content of an ONNX file.
    pub fn load(onnx: &[u8]) -> Result<Self> {
        let model = Model::load(onnx.to_vec()).map_err(|cause| {
            Error::malformed(format!("this is not an ONNX model that sectio can run: {cause}")).caused_by(cause)
        })?;
        if model.input_ids().len() != 1 || model.output_ids().len() != 1 {
            return Err(Error::malformed("the model must have one input and one output"));
        }
        Ok(Self { model })
    }

    /// The same for a network along time, which must take one of these numbers of columns. The first is the usual one.
    pub(crate) fn load_along_time(onnx: &[u8], columns: &[usize]) -> Result<Self> {
        let network = Self::load(onnx)?;
        if !columns.iter().any(|&count| network.takes_columns(count)) {
            return Err(Error::malformed(format!("the network must take {} values for each step", columns[0])));
        }
        Ok(network)
    }

    /// Whether it takes this many values for each step.
    pub(crate) fn takes_columns(&self, count: usize) -> bool {
        self.takes([1, count, 1, 1])
    }

    /// Whether its declared input allows this shape.
    pub(crate) fn takes(&self, shape: [usize; 4]) -> bool {
        let fits = |(found, wanted): (&Dimension, usize)| !matches!(found, Dimension::Fixed(size) if *size != wanted);
        self.model.input_shape(0).is_none_or(|found| found.len() == shape.len() && found.iter().zip(shape).all(fits))
    }

    /// The output in row-major order, which must have `length` finite values.
    pub fn logits(&self, input: ArrayView4<f32>, length: usize) -> Result<Vec<f32>> {
        with_threads(|threads| self.run(input, length, threads))
    }

    /// For a network along time: from steps × columns to `outputs` × steps.
    pub(crate) fn along_rows(&self, rows: ArrayView2<f32>, outputs: usize) -> Result<Array2<f32>> {
        let logits = self.logits(rows.t().insert_axis(Axis(1)).insert_axis(Axis(0)), outputs * rows.nrows())?;
        Ok(Array2::from_shape_vec((outputs, rows.nrows()), logits).expect("the length was checked"))
    }

    /// As [`logits`](Self::logits), for many inputs that share their threads.
    pub(crate) fn run(&self, input: ArrayView4<f32>, length: usize, threads: &Arc<ThreadPool>) -> Result<Vec<f32>> {
        let failed = |cause: &dyn std::fmt::Display| Error::failed(format!("the model cannot be run: {cause}"));
        let (shape, values) = (<[usize; 4]>::from(input.dim()), input.as_standard_layout());
        let values = values.as_slice().expect("the layout is standard");
        let input = ValueView::from_shape(shape, values).map_err(|cause| failed(&cause))?;
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(threads)));
        let output = self.model.run_one(input.into(), Some(options)).map_err(|cause| failed(&cause))?;
        let logits = output.into_tensor::<f32>().map(|output| output.into_data()).unwrap_or_default();
        if logits.len() != length || logits.iter().any(|logit| !logit.is_finite()) {
            return Err(failed(&format!("it must give {length} finite logits for an input of {shape:?}")));
        }
        Ok(logits)
    }
}

/// Loads a network that the user named, so that a wrong one stops a run before it starts.
pub(crate) fn check_network<M: Trainable, N: Any + Send + Sync>(
    model: &sectio_core::Model<M>,
    load: fn(&[u8]) -> Result<N>,
) -> Result<()> {
    if model.file().is_some() {
        model.network(load).map_err(|error| error.with_kind(ErrorKind::Usage))?;
    }
    Ok(())
}

/// Does the work on as many threads as the caller has. Left to itself, rten would use every core.
pub(crate) fn with_threads<T: Send>(work: impl FnOnce(&Arc<ThreadPool>) -> T + Send) -> T {
    let threads = Arc::new(ThreadPool::with_num_threads(rayon::current_num_threads()));
    threads.run(|| work(&threads))
}

/// The probability that has these log-odds.
pub fn sigmoid(logit: f32) -> f32 {
    (1.0 + (-logit).exp()).recip()
}
