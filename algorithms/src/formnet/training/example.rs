//! One track and its augmented copies, with their annotations.

use sectio_core::{Error, Reference, Result, SectionName, Segmentation, TrainingTrack, nearest};

use super::augment::{Augmentation, Augmented};
use super::packed::PackedRows;
use crate::augment::sped_up;
use crate::formnet::features::StepFeatures;

/// A reference whose segments are shorter on average marks chords or lyrics, and not sections.
const SHORTEST_SECTIONS_SECONDS: f64 = 5.0;

pub(crate) struct Example {
    pub(super) dataset: String,
    /// The track as it is, and then its augmented copies.
    pub(super) pieces: Vec<LabelledPiece>,
}

/// What the manifest says of a track's dataset, and its references cannot.
#[derive(Clone, Copy)]
pub(super) struct DatasetFacts {
    pub has_no_songs: bool,
    /// Whether its sections are single phrases.
    pub is_of_phrases: bool,
}

/// A track or one augmented copy of it. All times are those of the copy.
pub(super) struct LabelledPiece {
    /// Without its rows.
    pub features: StepFeatures,
    pub rows: PackedRows,
    pub annotations: Vec<Annotation>,
    /// The annotated or written bar lines, if there are any.
    pub bars: Vec<f64>,
    /// Whether the method would be given the bar lines of such a piece in a run.
    pub is_given_bars: bool,
    /// `None` if nothing tells.
    pub is_song: Option<bool>,
}

/// One reference.
pub(super) struct Annotation {
    pub sections: Segmentation,
    /// The segments whose labels may be names. They are the sections, unless functions are annotated apart.
    pub functions: Segmentation,
    pub phrases: Option<Segmentation>,
    /// Whether equal labels mark the same music. Letters do, and so does an analysis in levels. Free text may not.
    pub has_groups: bool,
}

impl Example {
    pub(super) fn of(track: &TrainingTrack, augmentation: &Augmentation, facts: DatasetFacts) -> Result<Self> {
        for Reference { sections, .. } in track.references {
            if sections.end() < SHORTEST_SECTIONS_SECONDS * sections.labels().len() as f64 {
                return Err(Error::not_applicable("the reference's segments are too short to be sections"));
            }
        }
        let mut labels = track.references.iter().flat_map(|it| it.functions.unwrap_or(it.sections).labels());
        let has_names = labels.any(|label| SectionName::of_label(label).is_some());
        let is_song = if facts.has_no_songs { Some(false) } else { has_names.then_some(true) };
        let has_known_bars = !track.piece().known_bars().is_empty();
        let mut pieces = Vec::new();
        for Augmented { mut features, speed } in track.cached(augmentation)? {
            let annotations = track.references.iter().map(|reference| Annotation::at_speed(reference, facts, speed));
            pieces.push(LabelledPiece {
                annotations: annotations.collect::<Result<_>>()?,
                bars: sped_up(track.references[0].bars, speed),
                // A copy of the chroma stands for a track that is nothing but features.
                is_given_bars: has_known_bars && features.media() == track.piece().media(),
                is_song,
                rows: PackedRows::new(features.take_rows()),
                features,
            });
        }
        Ok(Self { dataset: track.dataset.to_owned(), pieces })
    }
}

impl Annotation {
    fn at_speed(reference: &Reference, facts: DatasetFacts, speed: f64) -> Result<Self> {
        let &Reference { sections, functions, hierarchy, .. } = reference;
        let retimed = |segments: &Segmentation| {
            Segmentation::new(sped_up(segments.boundaries(), speed), segments.labels().to_vec())
        };
        let levels = hierarchy.map_or(&[][..], |hierarchy| hierarchy.levels());
        let finer_level = levels.iter().find(|level| level.cuts().len() > sections.cuts().len());
        let letters = sections.labels().iter().filter(|label| is_letter(label)).count();
        Ok(Self {
            sections: retimed(sections)?,
            functions: retimed(functions.unwrap_or(sections))?,
            phrases: if facts.is_of_phrases { Some(sections) } else { finer_level }.map(retimed).transpose()?,
            has_groups: hierarchy.is_some() || 2 * letters > sections.labels().len(),
        })
    }
}

/// Whether a label is such as `A` or `B'`.
pub(super) fn is_letter(label: &str) -> bool {
    matches!(label.trim_end_matches('\'').as_bytes(), [letter] if letter.is_ascii_alphabetic())
}

impl LabelledPiece {
    /// The nearest bar line, if there are any. Sequencers often put a marker slightly beside its bar line.
    pub fn snapped(&self, time: f64) -> f64 {
        if self.bars.is_empty() { time } else { self.bars[nearest(&self.bars, time)] }
    }
}
