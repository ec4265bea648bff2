//! Every metric of one estimate, as one row of a table.

use sectio_core::{Estimate, Hierarchy, Segmentation};

use crate::metrics::{self, Accuracy, Contingency, Hits, Overlay, TMeasures};

/// The names of the metrics, in the order of the table.
#[rustfmt::skip]
pub const COLUMNS: &[&str] = &[
    "hr05_p", "hr05_r", "hr05_f", "hr05_fw",
    "hr3_p", "hr3_r", "hr3_f", "hr3_fw",
    "hr05_p_trim", "hr05_r_trim", "hr05_f_trim", "hr05_fw_trim",
    "hr3_p_trim", "hr3_r_trim", "hr3_f_trim", "hr3_fw_trim",
    "hr05_tp", "hr05_fp", "hr05_fn",
    "hr3_tp", "hr3_fp", "hr3_fn",
    "dev_r2e", "dev_e2r", "dev_r2e_trim", "dev_e2r_trim", "info_gain",
    "bar0_p", "bar0_r", "bar0_f", "bar0_tp", "bar0_fp", "bar0_fn",
    "bar1_p", "bar1_r", "bar1_f", "bar1_tp", "bar1_fp", "bar1_fn",
    "pairwise_p", "pairwise_r", "pairwise_f",
    "nce_over", "nce_under", "nce_f",
    "v_p", "v_r", "v_f",
    "rand", "ari", "mi", "ami", "nmi",
    "t_reduced_p", "t_reduced_r", "t_reduced_f",
    "t_full_p", "t_full_r", "t_full_f",
    "l_p", "l_r", "l_f",
    "function_acc",
];

/// How many of the last columns compare hierarchies, and then names.
const HIERARCHY_COLUMNS: usize = 9;
const NAME_COLUMNS: usize = 1;
/// The hit rate's windows, in seconds.
const WINDOWS: [f64; 2] = [0.5, 3.0];
/// The bar metrics' windows, in bars.
const BAR_WINDOWS: [usize; 2] = [0, 1];
/// The β of the `fw` columns, which favours precision as listeners do.
const PERCEPTUAL_BETA: f64 = 0.58;

/// Whether a column depends on an estimate's groups or names. The others depend on its boundaries alone.
pub fn depends_on_grouping(column: &str) -> bool {
    let mut later = COLUMNS.iter().skip_while(|name| !name.starts_with("pairwise_"));
    later.any(|name| *name == column) && !column.starts_with("t_")
}

/// What an estimate is scored against.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    /// One annotator's sections.
    pub sections: &'a Segmentation,
    /// The annotator's levels, if there are several.
    pub hierarchy: Option<&'a Hierarchy>,
    /// What the annotator calls the sections, where that is annotated apart from their labels.
    pub functions: Option<&'a Segmentation>,
    /// Rising times of the true bar lines. Without any, the bar metrics are undefined.
    pub bars: &'a [f64],
    /// The time inside which bar metrics and counts are taken. `None` is the whole piece.
    pub span: Option<(f64, f64)>,
}

impl<'a> From<&'a Segmentation> for Reference<'a> {
    fn from(sections: &'a Segmentation) -> Self {
        Self { sections, hierarchy: None, functions: None, bars: &[], span: None }
    }
}

impl Reference<'_> {
    fn latest_end(&self) -> f64 {
        let levels = self.hierarchy.into_iter().flat_map(Hierarchy::levels);
        levels.chain(self.functions).map(Segmentation::end).fold(self.sections.end(), f64::max)
    }
}

/// How to score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// Seconds between the frames at which labels are compared. `None` is exact: it measures time without frames.
    pub frame_size: Option<f64>,
}

impl Options {
    /// Without frames if `is_exact`, and otherwise the default.
    pub fn exact_if(is_exact: bool) -> Self {
        if is_exact { Self { frame_size: None } } else { Self::default() }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { frame_size: Some(0.1) }
    }
}

/// One value for each of [`COLUMNS`]; `None` where it is undefined.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores(Vec<Option<f64>>);

impl Scores {
    /// The values in the order of [`COLUMNS`].
    pub fn values(&self) -> &[Option<f64>] {
        &self.0
    }

    /// The value of a column, or `None` if it is undefined or there is no such column.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0[COLUMNS.iter().position(|column| *column == name)?]
    }
}

/// Scores an estimate by every metric.
///
/// ```
/// use sectio_core::Segmentation;
/// use sectio_evaluation::{Options, score};
///
/// let reference = Segmentation::unlabelled(vec![0.0, 10.0, 20.0, 30.0])?;
/// let estimate = Segmentation::unlabelled(vec![0.0, 12.0, 30.0])?;
/// let scores = score(&(&reference).into(), &estimate.into(), &Options::default());
/// assert_eq!(scores.get("hr3_r_trim"), Some(0.5));
/// assert_eq!(scores.get("pairwise_f"), None);
/// # Ok::<(), sectio_core::Error>(())
/// ```
pub fn score(reference: &Reference, estimate: &Estimate, options: &Options) -> Scores {
    // Padding would add a boundary that the method never claimed, and that trimming does not remove.
    let is_short = estimate.is_of_whole_piece && estimate.sections.end() < reference.latest_end();
    let extended = is_short.then(|| estimate.extended_to(reference.latest_end()));
    let estimate = extended.as_ref().unwrap_or(estimate);

    let (truth, found) = metrics::align(reference.sections, &estimate.sections);
    let mut row = Vec::with_capacity(COLUMNS.len());
    push_boundary_scores(&mut row, &truth, &found, reference.span);
    for window in BAR_WINDOWS {
        let hits = metrics::bar_hits(&truth, &found, reference.bars, window, reference.span);
        row.extend(hits.map_or([None; 3], |hits| [hits.precision(), hits.recall(), hits.f_measure()]));
        row.extend(hits.map_or([None; 3], counts));
    }
    if reference.sections.is_labelled()
        && estimate.sections.is_labelled()
        && let Some(frames) = match options.frame_size {
            Some(frame_size) => Contingency::of_frames(&truth, &found, frame_size),
            None => Some(Contingency::exact(&truth, &found)),
        }
    {
        push_grouping_scores(&mut row, &frames);
    }
    row.resize(COLUMNS.len() - HIERARCHY_COLUMNS - NAME_COLUMNS, None);
    if let (Some(truth), Some(found)) = (reference.hierarchy, &estimate.hierarchy) {
        push_hierarchy_scores(&mut row, truth, found, options);
    }
    row.resize(COLUMNS.len() - NAME_COLUMNS, None);
    let functions = reference.functions.unwrap_or(reference.sections);
    row.push(estimate.names.as_ref().and_then(|names| metrics::name_accuracy(functions, &estimate.sections, names)));
    Scores(row)
}

fn push_boundary_scores(
    row: &mut Vec<Option<f64>>,
    reference: &Segmentation,
    estimate: &Segmentation,
    span: Option<(f64, f64)>,
) {
    let (reference, estimate) = (metrics::boundary_times(reference), metrics::boundary_times(estimate));
    let whole = (&reference[..], &estimate[..]);
    let trimmed = (metrics::trim(&reference), metrics::trim(&estimate));

    for (reference, estimate) in [whole, trimmed] {
        for window in WINDOWS {
            let rate = metrics::hit_rate(reference, estimate, window);
            row.extend([rate.precision, rate.recall, rate.f_measure(), rate.f_beta(PERCEPTUAL_BETA)].map(Some));
        }
    }
    for window in WINDOWS {
        row.extend(counts(metrics::hits(metrics::within(trimmed.0, span), metrics::within(trimmed.1, span), window)));
    }
    for (reference, estimate) in [whole, trimmed] {
        let deviation = metrics::deviation(reference, estimate);
        row.extend([deviation.map(|d| d.reference_to_estimate), deviation.map(|d| d.estimate_to_reference)]);
    }
    row.push(Some(metrics::information_gain(&reference, &estimate)));
}

fn push_grouping_scores(row: &mut Vec<Option<f64>>, frames: &Contingency) {
    let information = metrics::mutual_information(frames);
    let values = [metrics::pairwise(frames), metrics::conditional_entropy(frames), metrics::v_measure(frames)]
        .into_iter()
        .flat_map(with_f)
        .chain([metrics::rand_index(frames), metrics::adjusted_rand_index(frames)])
        .chain([information.nats, information.adjusted, information.normalised]);
    row.extend(values.map(|value| value.is_finite().then_some(value)));
}

fn push_hierarchy_scores(row: &mut Vec<Option<f64>>, reference: &Hierarchy, estimate: &Hierarchy, options: &Options) {
    let Some(overlay) = Overlay::new(reference, estimate, options.frame_size) else { return };
    let TMeasures { reduced, full } = metrics::t_measures(&overlay);
    let is_labelled = reference.levels().iter().chain(estimate.levels()).all(Segmentation::is_labelled);
    let labels = is_labelled.then(|| metrics::l_measure(&overlay));
    row.extend([reduced, full].into_iter().chain(labels).flat_map(with_f).map(Some));
}

fn with_f(accuracy: Accuracy) -> [f64; 3] {
    [accuracy.precision, accuracy.recall, accuracy.f_measure()]
}

fn counts(hits: Hits) -> [Option<f64>; 3] {
    [hits.true_positives, hits.false_positives, hits.false_negatives].map(|count| Some(count as f64))
}
