//! Groups beats into bars by the Viterbi algorithm. A state is a meter and a position in the bar.

/// The costs of bars, in the unit of the evidence.
pub struct BarDecoder {
    /// For each meter, the beats in a bar and the cost of each beat.
    pub meters: &'static [(usize, f32)],
    /// The cost of a bar that is cut short or that changes the meter.
    pub change_cost: f32,
}

impl BarDecoder {
    /// The indices of the downbeats, given the evidence for each beat that it is one.
    pub fn downbeats(&self, evidence: &[f32]) -> Vec<usize> {
        struct State {
            position: usize,
            cost: f32,
            follows: usize,
        }
        let mut states = Vec::new();
        for &(length, cost) in self.meters {
            let first = states.len();
            states.extend((0..length).map(|position| State {
                position,
                cost,
                follows: first + (position + length - 1) % length,
            }));
        }
        let best_of = |totals: &[f32]| (0..totals.len()).min_by(|&a, &b| totals[b].total_cmp(&totals[a])).unwrap_or(0);

        let mut totals = vec![0.0; states.len()];
        let mut backpointers = Vec::new();
        for &evidence in evidence {
            let best = best_of(&totals);
            let arrive = |state: &State| {
                let (usual, changed) = (totals[state.follows], totals[best] - self.change_cost);
                let (origin, total) =
                    if state.position == 0 && changed > usual { (best, changed) } else { (state.follows, usual) };
                (origin, total - state.cost + if state.position == 0 { evidence } else { 0.0 })
            };
            let (from, next): (Vec<usize>, Vec<f32>) = states.iter().map(arrive).unzip();
            backpointers.push(from);
            totals = next;
        }

        let mut state = best_of(&totals);
        let mut downbeats = Vec::new();
        for (beat, backpointers) in backpointers.iter().enumerate().rev() {
            if states[state].position == 0 {
                downbeats.push(beat);
            }
            state = backpointers[state];
        }
        downbeats.reverse();
        downbeats
    }
}
