//! The `[grid]` of a manifest: every combination of its four axes.

use std::collections::HashSet;

use sectio_algorithms::NO_GROUPING;
use sectio_core::{GridKind, Registry, Result};

use super::axis::{self, Axis, MOST_CELLS, Variant};
use super::node::Node;
use crate::Pipeline;
use crate::plan::Cell;

/// The cells, and the columns of the parameters that they sweep. `stored` are the datasets' own features.
pub(super) fn read(grid: Node, registry: &Registry, stored: &[&str], seed: u64) -> Result<(Vec<Cell>, Vec<String>)> {
    let [features, sync, boundaries, grouping] = grid.fields(["features", "sync", "boundaries", "grouping"])?;
    let features = Axis::new("feature", &registry.features).with_plain_ids(stored).read_or(features, "pcp")?;
    let boundaries = Axis::new("boundaries", &registry.boundaries).read(grid.require(boundaries, "boundaries")?)?;
    let groupings = Axis::new("grouping", &registry.groupings).read_or(grouping, NO_GROUPING)?;
    let kinds = GridKind::ALL.map(|kind| (kind.as_str(), Some(kind)));
    let syncs = match sync {
        Some(sync) => sync.items()?.iter().map(|item| item.one_of(&kinds)).collect::<Result<_>>()?,
        None => vec![None],
    };
    let size =
        [features.len(), syncs.len(), boundaries.len(), groupings.len()].into_iter().fold(1, usize::saturating_mul);
    if size > MOST_CELLS {
        return Err(grid.blame(axis::too_many(size)));
    }

    let (mut cells, mut names) = (Vec::new(), HashSet::new());
    for boundaries in &boundaries {
        let boundary_method = registry.boundaries.configure(&boundaries.choice)?;
        for grouping in &groupings {
            let grouping_method = registry.groupings.configure(&grouping.choice)?;
            for (feature, &sync) in features.iter().flat_map(|feature| syncs.iter().map(move |sync| (feature, sync))) {
                let pipeline = Pipeline {
                    feature: feature.choice.clone(),
                    sync,
                    boundaries: boundary_method.clone(),
                    grouping: grouping_method.clone(),
                    seed,
                };
                let cell = cell(pipeline, feature, boundaries, grouping);
                // Cells that differ only in what they ignore have the same name, and run once.
                if names.insert(cell.name.clone()) {
                    cells.push(cell);
                }
            }
        }
    }
    let mut columns: Vec<String> = Vec::new();
    for (column, _) in features.iter().chain(&boundaries).chain(&groupings).flat_map(|variant| &variant.swept) {
        if !columns.contains(column) {
            columns.push(column.clone());
        }
    }
    Ok((cells, columns))
}

fn cell(pipeline: Pipeline, feature: &Variant, boundaries: &Variant, grouping: &Variant) -> Cell {
    let feature = pipeline.reads_feature().then_some(feature);
    let swept = feature.into_iter().chain([boundaries, grouping]).flat_map(|variant| variant.swept.clone()).collect();
    let sync = pipeline.sync.and(pipeline.intended_grid()).map(GridKind::as_str);
    let feature = feature.map_or(pipeline.feature_id(), |feature| &feature.name);
    let parts: Vec<&str> =
        [Some(feature), sync, Some(&boundaries.name), Some(&grouping.name)].into_iter().flatten().collect();
    Cell { name: parts.join("/"), pipeline, swept }
}
