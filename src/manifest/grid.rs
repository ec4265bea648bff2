//! The `[grid]` of a manifest: every combination of its four axes.

use std::collections::HashSet;

use sectio_algorithms::NO_GROUPING;
use sectio_core::{Choice, GridKind, MediaKind, Registry, Result};

use super::axis::{self, Axis, MOST_CELLS, Variant};
use super::node::Node;
use crate::Pipeline;
use crate::plan::{Cell, DEFAULT_FEATURE, PlannedDataset};

const WITH_MEDIA: &[MediaKind] = &[MediaKind::Audio, MediaKind::Midi];
const WITHOUT_MEDIA: &[MediaKind] = &[MediaKind::Features];

/// The cells, and the columns of the parameters that they sweep. It tells the datasets which features are read.
pub(super) fn read(
    grid: Node,
    registry: &Registry,
    datasets: &mut [PlannedDataset],
    seed: u64,
) -> Result<(Vec<Cell>, Vec<String>)> {
    let [features, sync, boundaries, grouping] = grid.fields(["features", "sync", "boundaries", "grouping"])?;
    let features = Features::read(features, registry, datasets)?;
    let boundaries = Axis::new("boundaries", &registry.boundaries).read(grid.require(boundaries, "boundaries")?)?;
    let groupings = Axis::new("grouping", &registry.groupings).read_or(grouping, NO_GROUPING)?;
    let kinds = GridKind::ALL.map(|kind| (kind.as_str(), Some(kind)));
    let syncs = match sync {
        Some(sync) => sync.items()?.iter().map(|item| item.one_of(&kinds)).collect::<Result<_>>()?,
        None => vec![None],
    };
    let size = [features.chosen.len(), syncs.len(), boundaries.len(), groupings.len()]
        .into_iter()
        .fold(1, usize::saturating_mul);
    if size > MOST_CELLS {
        return Err(grid.blame(axis::too_many(size)));
    }

    let (mut cells, mut names) = (Vec::new(), HashSet::new());
    for boundaries in &boundaries {
        let boundary_method = registry.boundaries.configure(&boundaries.choice)?;
        for grouping in &groupings {
            let grouping_method = registry.groupings.configure(&grouping.choice)?;
            let pipeline = Pipeline {
                feature: Choice::new(DEFAULT_FEATURE),
                sync: None,
                boundaries: boundary_method.clone(),
                grouping: grouping_method.clone(),
                seed,
            };
            for (pipeline, feature, media) in features.crossed_with(&pipeline) {
                let with_sync =
                    |&sync| cell(Pipeline { sync, ..pipeline.clone() }, [feature, boundaries, grouping], media);
                // Cells that differ only in what they ignore have the same name, and run once.
                cells.extend(syncs.iter().map(with_sync).filter(|cell| names.insert(cell.name.clone())));
            }
        }
    }
    let mut columns: Vec<String> = Vec::new();
    for (column, _) in features.chosen.iter().chain(&boundaries).chain(&groupings).flat_map(|variant| &variant.swept) {
        if !columns.contains(column) {
            columns.push(column.clone());
        }
    }
    Ok((cells, columns))
}

/// The axis of features.
struct Features {
    chosen: Vec<Variant>,
    /// For a method that has features of its own only where there is audio or MIDI. Empty if every track has those.
    without_media: Vec<Variant>,
    has_media: bool,
}

impl Features {
    fn read(list: Option<Node>, registry: &Registry, datasets: &mut [PlannedDataset]) -> Result<Self> {
        let stored: Vec<String> = datasets.iter().flat_map(|dataset| dataset.stored_features.clone()).collect();
        let stored: Vec<&str> = stored.iter().map(String::as_str).collect();
        let axis = Axis::new("feature", &registry.features).with_plain_ids(&stored);
        let chosen = axis.read_or(list, DEFAULT_FEATURE)?;
        let mut without_media = Vec::new();
        for dataset in datasets.iter_mut() {
            if list.is_some() {
                dataset.features = chosen.iter().map(|variant| variant.choice.id.clone()).collect();
            }
            if dataset.has_media(WITHOUT_MEDIA) {
                without_media.extend(axis.read_or(list, &dataset.features[0])?);
            }
        }
        Ok(Self { chosen, without_media, has_media: datasets.iter().any(|dataset| dataset.has_media(WITH_MEDIA)) })
    }

    /// The pipeline with each feature, and the kinds of track that each is for.
    fn crossed_with(&self, pipeline: &Pipeline) -> Vec<(Pipeline, &Variant, &'static [MediaKind])> {
        let on_stored = pipeline.clone().for_media(MediaKind::Features);
        let parts: &[(&Pipeline, &Vec<Variant>, &'static [MediaKind])] =
            if self.without_media.is_empty() || on_stored.reads_feature() == pipeline.reads_feature() {
                &[(pipeline, &self.chosen, &MediaKind::ALL)]
            } else if self.has_media {
                &[(pipeline, &self.chosen, WITH_MEDIA), (&on_stored, &self.without_media, WITHOUT_MEDIA)]
            } else {
                &[(&on_stored, &self.without_media, WITHOUT_MEDIA)]
            };
        let mut crossed = Vec::new();
        for &(pipeline, features, media) in parts {
            for feature in features {
                crossed.push((Pipeline { feature: feature.choice.clone(), ..pipeline.clone() }, feature, media));
            }
        }
        crossed
    }
}

fn cell(pipeline: Pipeline, [feature, boundaries, grouping]: [&Variant; 3], media: &'static [MediaKind]) -> Cell {
    let feature = pipeline.reads_feature().then_some(feature);
    let swept = feature.into_iter().chain([boundaries, grouping]).flat_map(|variant| variant.swept.clone()).collect();
    let sync = pipeline.sync.and(pipeline.intended_grid()).map(GridKind::as_str);
    let feature = feature.map_or(pipeline.feature_id(), |feature| &feature.name);
    let parts: Vec<&str> =
        [Some(feature), sync, Some(&boundaries.name), Some(&grouping.name)].into_iter().flatten().collect();
    Cell { name: parts.join("/"), pipeline, swept, media }
}
