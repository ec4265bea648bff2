//! From a novelty curve or a label for each step to the steps at which sections start.

/// The steps whose novelty is the highest within `radius` and above `threshold` times the mean. The first wins a tie.
pub(crate) fn pick_peaks(novelty: &[f32], radius: usize, threshold: f32) -> Vec<usize> {
    let floor = threshold * novelty.iter().sum::<f32>() / novelty.len() as f32;
    let is_peak = |&step: &usize| {
        let height = novelty[step];
        height > floor
            && novelty[..step].iter().rev().take(radius).all(|&before| before < height)
            && novelty[step + 1..].iter().take(radius).all(|&after| after <= height)
    };
    (1..novelty.len()).filter(is_peak).collect()
}

/// The steps whose label differs from the one before.
pub(crate) fn changes(labels: &[usize]) -> impl Iterator<Item = usize> {
    (1..labels.len()).filter(|&step| labels[step] != labels[step - 1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn low_and_overshadowed_peaks_are_left_out() {
        let novelty = [0.0, 5.0, 0.0, 4.0, 0.0, 0.0, 1.0, 0.0, 0.0, 6.0, 6.0, 0.0];
        assert_eq!(pick_peaks(&novelty, 2, 1.0), [1, 9]);
        assert_eq!(pick_peaks(&novelty, 1, 0.0), [1, 3, 6, 9]);
        assert!(pick_peaks(&[0.0; 9], 2, 0.0).is_empty());
    }
}
