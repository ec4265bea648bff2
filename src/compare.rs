//! Scores one annotation against another.

use sectio_core::Estimate;
use sectio_datasets::{AnnotatedLevel, Annotator};
use sectio_evaluation::{Options, Reference, Scores, score};

/// Scores an estimate against one level of an annotator. The bar metrics are undefined if `bars` is empty.
pub fn compare(
    annotator: &Annotator,
    level: &AnnotatedLevel,
    bars: &[f64],
    estimate: &Estimate,
    exact: bool,
) -> Scores {
    let (hierarchy, functions) = (annotator.hierarchy(), annotator.functions.as_ref());
    let reference = Reference { sections: &level.segments, hierarchy: hierarchy.as_ref(), functions, bars, span: None };
    score(&reference, estimate, &Options::exact_if(exact))
}
