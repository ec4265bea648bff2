//! Scores one annotation against another.

use sectio_core::{Estimate, Result};
use sectio_datasets::{AnnotatedLevel, Annotator};
use sectio_evaluation::Scores;

use crate::references::{Bars, Target};

/// Scores an estimate against one level of an annotator. The bar metrics are undefined if `bars` is empty.
///
/// An estimate whose length cannot be that of the same recording is an error.
pub fn compare(
    annotator: &Annotator,
    level: &AnnotatedLevel,
    bars: &[f64],
    estimate: &Estimate,
    exact: bool,
) -> Result<Scores> {
    Target::new(annotator, level).score_if_as_long(estimate, &Bars { lines: bars.to_vec(), span: None }, exact)
}
