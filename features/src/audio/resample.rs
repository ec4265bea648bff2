//! Changes the sample rate of a stream, without delaying it.

use rayon::prelude::*;
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _, WindowFunction};

/// The least length of a block, and so of the filter, at the lower of the two rates.
const SHORTEST_BLOCK: usize = 512;
const BLOCKS_PER_TASK: usize = 256;

/// A whole signal at another rate.
pub(super) fn resample(samples: &[f32], from: u32, to: u32) -> Vec<f32> {
    let mut resampler = Resampler::new(from, to);
    samples.chunks(1 << 21).for_each(|chunk| resampler.push(chunk));
    resampler.finish(samples.len())
}

/// Takes a signal in pieces, and keeps only the resampled one.
///
/// A block of output depends on one block of input and the one before. So runs of blocks can be done side by side,
/// and the result does not depend on how the signal was divided.
pub(super) struct Resampler {
    from: usize,
    to: usize,
    block_in: usize,
    block_out: usize,
    /// The last block that was resampled, then the input that has not been.
    pending: Vec<f32>,
    output: Vec<f32>,
}

impl Resampler {
    pub(super) fn new(from: u32, to: u32) -> Self {
        let (from, to) = (from as usize, to as usize);
        let common = greatest_common_divisor(from, to);
        // An even multiple makes the delay, which is half a block, a whole number of samples.
        let multiple = SHORTEST_BLOCK.div_ceil(from.min(to) / common).next_power_of_two().max(2);
        let (block_in, block_out) = (from / common * multiple, to / common * multiple);
        Self { from, to, block_in, block_out, pending: vec![0.0; block_in], output: Vec::new() }
    }

    pub(super) fn push(&mut self, samples: &[f32]) {
        if self.from == self.to {
            return self.output.extend_from_slice(samples);
        }
        self.pending.extend_from_slice(samples);
        let blocks = self.pending.len() / self.block_in - 1;
        let mut output = std::mem::take(&mut self.output);
        let done = output.len();
        output.resize(done + blocks * self.block_out, 0.0);
        output[done..].par_chunks_mut(BLOCKS_PER_TASK * self.block_out).enumerate().for_each(|(task, output)| {
            self.resample_blocks(&self.pending[task * BLOCKS_PER_TASK * self.block_in..], output);
        });
        self.pending.drain(..blocks * self.block_in);
        self.output = output;
    }

    /// The first `length` samples that were pushed, at the new rate.
    pub(super) fn finish(mut self, length: usize) -> Vec<f32> {
        if self.from != self.to {
            self.push(&vec![0.0; 2 * self.block_in]);
            self.output.drain(..self.block_out / 2);
        }
        self.output.truncate((length as u64 * self.to as u64).div_ceil(self.from as u64) as usize);
        self.output.shrink_to_fit();
        self.output
    }

    /// Fills `output` from the blocks of `input` after the first, which only primes the filter.
    fn resample_blocks(&self, input: &[f32], output: &mut [f32]) {
        let window = WindowFunction::BlackmanHarris2;
        let mut fft = Fft::new_custom(self.from, self.to, self.block_in, 1, 1, window, FixedSync::Both)
            .expect("the rates are above zero");
        let mut process = |input: &[f32], output: &mut [f32]| {
            let input = InterleavedSlice::new(input, 1, self.block_in).expect("a whole block");
            let mut output = InterleavedSlice::new_mut(output, 1, self.block_out).expect("a whole block");
            fft.process_into_buffer(&input, &mut output, None).expect("whole blocks");
        };
        process(input, output);
        for (input, output) in input.chunks(self.block_in).skip(1).zip(output.chunks_mut(self.block_out)) {
            process(input, output);
        }
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
