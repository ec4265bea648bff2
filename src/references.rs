//! What a track is scored against. Runs, `sectio eval` and the agreement of annotators all build it here.

use std::path::Path;

use sectio_core::{Error, Estimate, Hierarchy, Repair, Repaired, Result, Rhythm, Score, Segmentation};
use sectio_datasets::{AnnotatedLevel, Annotations, Annotator, Length, MsafFile, Track};
use sectio_evaluation::{Options, Reference, Scores, score};
use sectio_features::midi;

/// One level of one annotator.
pub(crate) struct Target {
    pub annotator: String,
    pub level: String,
    pub sections: Segmentation,
    pub hierarchy: Option<Hierarchy>,
    pub functions: Option<Segmentation>,
}

/// What the bar metrics are taken on.
pub(crate) struct Bars {
    /// Annotated or written bar lines, never estimated ones.
    pub lines: Vec<f64>,
    /// The time inside which bar metrics and counts are taken.
    pub span: Option<(f64, f64)>,
}

impl Target {
    pub fn new(annotator: &Annotator, level: &AnnotatedLevel) -> Self {
        Self {
            annotator: annotator.name.clone(),
            level: level.name.clone(),
            sections: level.segments.clone(),
            hierarchy: annotator.hierarchy(),
            functions: annotator.functions.clone(),
        }
    }

    pub fn reference<'a>(&'a self, bars: &'a Bars) -> Reference<'a> {
        Reference {
            sections: &self.sections,
            hierarchy: self.hierarchy.as_ref(),
            functions: self.functions.as_ref(),
            bars: &bars.lines,
            span: bars.span,
        }
    }

    pub fn score(&self, estimate: &Estimate, bars: &Bars, exact: bool) -> Scores {
        score(&self.reference(bars), estimate, &Options::exact_if(exact))
    }

    /// As [`score`](Self::score), for an estimate whose length has not been checked against the music's.
    pub fn score_if_as_long(&self, estimate: &Estimate, bars: &Bars, exact: bool) -> Result<Scores> {
        Length::Of("the reference", self.sections.end()).check("the estimate", estimate.sections.end())?;
        Ok(self.score(estimate, bars, exact))
    }
}

/// The files from which a track's true beats and bars come.
pub(crate) struct RhythmSources<'a> {
    pub track: &'a Track,
    pub annotations: Option<&'a Annotations>,
    pub score: Option<&'a Score>,
    pub msaf: Option<&'a MsafFile>,
}

impl RhythmSources<'_> {
    /// The annotated beats and bars, else the written ones. MSAF's file is large, and is read only if beats are needed.
    pub fn rhythm(&self, needs_beats: bool) -> Result<Rhythm> {
        let annotated = match (self.annotations.and_then(|annotations| annotations.rhythm.clone()), self.msaf) {
            (None, Some(msaf)) if needs_beats => {
                Rhythm { beats: self.track.shifted(&msaf.read()?.annotated_beats), bars: Vec::new() }
            }
            (rhythm, _) => rhythm.unwrap_or_default(),
        };
        let written = self.score.and_then(|score| score.rhythm.clone()).unwrap_or_default();
        let either = |annotated: Vec<f64>, written| if annotated.is_empty() { written } else { annotated };
        Ok(Rhythm { beats: either(annotated.beats, written.beats), bars: either(annotated.bars, written.bars) })
    }

    /// The bar lines, and the time that lies more than `edge_quarters` from the first and the last onset.
    pub fn bars(&self, edge_quarters: f64) -> Result<Bars> {
        let Rhythm { beats, bars: lines } = self.rhythm(edge_quarters > 0.0)?;
        if edge_quarters == 0.0 {
            return Ok(Bars { lines, span: None });
        }
        if let Some(Score { notes, tempo, .. }) = self.score
            && let (Some(first), Some(last)) = (notes.first(), notes.last())
        {
            let span = (tempo.seconds(first.start + edge_quarters), tempo.seconds(last.start - edge_quarters));
            return Ok(Bars { lines, span: Some(span) });
        }
        let lacking = || Error::not_applicable("`edge_quarters` needs MIDI or annotated beats");
        let last = beats.len().checked_sub(1).ok_or_else(lacking)?;
        let edge = (edge_quarters as usize).min(last);
        Ok(Bars { lines, span: Some((beats[edge], beats[last - edge])) })
    }
}

/// A track's annotations and its MIDI, for scoring outside a run.
pub(crate) struct References<'a> {
    track: &'a Track,
    pub annotations: Annotations,
    score: Option<Score>,
}

impl<'a> References<'a> {
    /// `None` for a track without an annotation file. Faulty MIDI is no reason to lose the other scores.
    pub fn read(track: &'a Track) -> Result<Option<Repaired<Self>>> {
        let Some(Repaired { value: annotations, mut repairs }) = track.annotations()? else { return Ok(None) };
        let score = track.midi().and_then(|file| file.map(midi::read).transpose()).unwrap_or_else(|cause| {
            repairs.push(Repair::new("the bars of its MIDI file", format!("left out: {cause}")));
            None
        });
        let score = score.map(|score| score.value);
        Ok(Some(Repaired { value: Self { track, annotations, score }, repairs }))
    }

    pub fn bars(&self, edge_quarters: f64) -> Result<Bars> {
        let msaf = self.track.msaf_file().map(MsafFile::new);
        let (annotations, score) = (Some(&self.annotations), self.score.as_ref());
        RhythmSources { track: self.track, annotations, score, msaf: msaf.as_ref() }.bars(edge_quarters)
    }
}

/// Reads an annotation file to score against. In a dataset, it is moved by its offset and has the bars of its MIDI.
pub fn read_reference(file: &Path) -> Result<Repaired<Annotations>> {
    let track = Track::of_annotation_file(file)?;
    let Repaired { value, repairs } = References::read(&track)?.expect("the track has this file");
    let bars = value.bars(0.0)?.lines;
    let mut annotations = value.annotations;
    if !bars.is_empty() {
        annotations.rhythm.get_or_insert_default().bars = bars;
    }
    Ok(Repaired { value: annotations, repairs })
}
