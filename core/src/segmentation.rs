//! Labelled divisions of time, flat and in levels.

use crate::{Error, Result};

/// The label of every segment when only boundaries are known.
pub const UNLABELLED: &str = "-";

/// One labelled span of time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment<'a> {
    /// Start, in seconds.
    pub start: f64,
    /// End, in seconds.
    pub end: f64,
    /// Segments with the same label are the same section.
    pub label: &'a str,
}

/// One or more segments that follow each other without gap or overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Segmentation {
    boundaries: Vec<f64>,
    labels: Vec<String>,
}

impl Segmentation {
    /// From rising boundaries that include the start and the end, and one label for each segment.
    pub fn new(boundaries: Vec<f64>, labels: Vec<String>) -> Result<Self> {
        if labels.is_empty() || boundaries.len() != labels.len() + 1 {
            return Err(Error::malformed(format!(
                "{} labels do not fit {} boundaries",
                labels.len(),
                boundaries.len()
            )));
        }
        check_times("boundary", &boundaries)?;
        Ok(Self { boundaries, labels })
    }

    /// From boundaries alone: every label is [`UNLABELLED`].
    pub fn unlabelled(boundaries: Vec<f64>) -> Result<Self> {
        let labels = vec![UNLABELLED.to_owned(); boundaries.len().saturating_sub(1)];
        Self::new(boundaries, labels)
    }

    /// Labels the segments `A`, `B`, … `Z`, `AA`, … in the order in which their groups first appear.
    pub fn from_groups(boundaries: Vec<f64>, groups: &[usize]) -> Result<Self> {
        let mut ranks = std::collections::HashMap::new();
        let labels = groups.iter().map(|group| {
            let next = ranks.len();
            letters(*ranks.entry(group).or_insert(next))
        });
        Self::new(boundaries, labels.collect())
    }

    /// Every boundary, with the start and the end.
    pub fn boundaries(&self) -> &[f64] {
        &self.boundaries
    }

    /// The boundaries without the start and the end.
    pub fn cuts(&self) -> &[f64] {
        &self.boundaries[1..self.labels.len()]
    }

    /// One label for each segment.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Whether the labels say anything about which segments belong together.
    pub fn is_labelled(&self) -> bool {
        self.labels.iter().any(|label| label != UNLABELLED)
    }

    /// The first boundary.
    pub fn start(&self) -> f64 {
        self.boundaries[0]
    }

    /// The last boundary.
    pub fn end(&self) -> f64 {
        self.boundaries[self.labels.len()]
    }

    pub(crate) fn extended_to(&self, end: f64) -> Self {
        let mut extended = self.clone();
        extended.boundaries[self.labels.len()] = self.end().max(end);
        extended
    }

    /// The segments in order.
    pub fn segments(&self) -> impl ExactSizeIterator<Item = Segment<'_>> {
        let spans = self.boundaries.windows(2);
        spans.zip(&self.labels).map(|(span, label)| Segment { start: span[0], end: span[1], label })
    }
}

/// Segmentations of one piece from coarse to fine. They need not nest, nor end together.
#[derive(Clone, Debug, PartialEq)]
pub struct Hierarchy {
    levels: Vec<Segmentation>,
}

impl Hierarchy {
    /// From one or more levels, the coarsest first.
    pub fn new(levels: Vec<Segmentation>) -> Result<Self> {
        if levels.is_empty() {
            return Err(Error::malformed("a hierarchy needs at least one level"));
        }
        Ok(Self { levels })
    }

    /// The levels, the coarsest first.
    pub fn levels(&self) -> &[Segmentation] {
        &self.levels
    }

    pub(crate) fn extended_to(&self, end: f64) -> Self {
        Self { levels: self.levels.iter().map(|level| level.extended_to(end)).collect() }
    }
}

/// Checks that times are finite, not negative and strictly rising.
pub(crate) fn check_times(what: &str, times: &[f64]) -> Result<()> {
    if let Some(bad) = times.iter().find(|time| !time.is_finite() || **time < 0.0) {
        return Err(Error::malformed(format!("a {what} lies at {bad} s")));
    }
    match times.windows(2).find(|pair| pair[0] >= pair[1]) {
        Some(pair) => {
            Err(Error::malformed(format!("the {what} at {} s does not come after the one at {} s", pair[1], pair[0])))
        }
        None => Ok(()),
    }
}

fn letters(rank: usize) -> String {
    let mut label = if rank < 26 { String::new() } else { letters(rank / 26 - 1) };
    label.push(char::from(b'A' + (rank % 26) as u8));
    label
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_are_lettered_in_order_of_appearance() {
        let sections = Segmentation::from_groups(vec![0.0, 1.0, 2.0, 3.0], &[7, 2, 7]).unwrap();
        assert_eq!(sections.labels(), ["A", "B", "A"]);
        assert_eq!(sections.cuts(), [1.0, 2.0]);
        assert_eq!([25, 26, 27, 702].map(letters), ["Z", "AA", "AB", "AAA"]);
    }

    #[test]
    fn impossible_boundaries_are_refused() {
        for boundaries in [vec![], vec![1.0], vec![0.0, 0.0], vec![-1.0, 1.0], vec![0.0, f64::NAN]] {
            assert!(Segmentation::unlabelled(boundaries).is_err());
        }
    }
}
