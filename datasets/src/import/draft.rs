//! The files of one track, gathered before any is written.

use std::path::{Path, PathBuf};

use sectio_core::{Repair, Repaired, Result, Rhythm, Score, Segmentation};

use super::Imported;
use super::reference::Reference;
use crate::files::read;
use crate::layout::only;
use crate::target::Target;
use crate::{Credit, MidiReader, read_annotations, read_beats};

const REFERENCES: &str = "references";

pub(super) struct Draft<'a> {
    pub midi: MidiReader,
    track: &'a str,
    source: &'a Path,
    credit: Option<&'a Credit>,
    files: Vec<(PathBuf, Vec<u8>)>,
    repairs: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(track: &'a str, source: &'a Path, credit: Option<&'a Credit>, midi: MidiReader) -> Self {
        Self { midi, track, source, credit, files: Vec::new(), repairs: Vec::new() }
    }

    /// Lists the repairs that were made to a file of the source.
    pub fn listing<T>(&mut self, file: &Path, Repaired { value, repairs }: Repaired<T>) -> T {
        let name = file.strip_prefix(self.source).unwrap_or(file).display();
        self.repairs.extend(repairs.iter().map(|repair| format!("{name}, {repair}")));
        value
    }

    /// The sections in a table of text.
    pub fn read_sections(&mut self, file: &Path) -> Result<Segmentation> {
        let mut annotations = self.listing(file, read_annotations(file)?);
        Ok(annotations.annotators.swap_remove(0).levels.swap_remove(0).segments)
    }

    /// The beats in the one file, if there is one. Faulty beats are no reason to lose the sections.
    pub fn read_beats(&mut self, files: &[PathBuf]) -> Result<Option<Rhythm>> {
        let Some(file) = only(files)? else { return Ok(None) };
        let beats = match read_beats(file) {
            Ok(Repaired { value, repairs }) => Repaired { value: Some(value), repairs },
            Err(error) => {
                Repaired { value: None, repairs: vec![Repair::new("the beats", format!("left out: {error}"))] }
            }
        };
        Ok(self.listing(file, beats))
    }

    pub fn add(&mut self, folder: &str, extension: &str, content: Vec<u8>) {
        self.files.push((Path::new(folder).join(format!("{}.{extension}", self.track)), content));
    }

    pub fn add_jams(&mut self, content: Vec<u8>) {
        self.add(REFERENCES, "jams", content);
    }

    pub fn add_reference(&mut self, reference: Reference) {
        self.add_jams(reference.into_jams(self.track, self.credit).into_bytes());
    }

    /// Adds the content of a MIDI file, and gives its score.
    pub fn add_midi(&mut self, file: &Path, content: Vec<u8>) -> Result<Score> {
        let score = (self.midi.score)(&content).map_err(|error| error.in_file(file))?;
        self.add("midi", "mid", content);
        Ok(self.listing(file, score))
    }

    /// Adds a copy of the one recording, if there is one.
    pub fn add_audio(&mut self, files: &[PathBuf]) -> Result<()> {
        if let Some(file) = only(files)? {
            self.add("audio", &file.extension().unwrap_or_default().to_string_lossy(), read(file)?);
        }
        Ok(())
    }

    pub fn write(self, target: &Target) -> Result<Imported> {
        if self.files.is_empty() {
            return Ok(Imported::NoMidi);
        }
        // The reference goes first: if another one is in its place, no media may join that.
        let (references, media): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|(name, _)| name.starts_with(REFERENCES));
        references.iter().chain(&media).try_for_each(|(name, content)| target.write(name, content))?;
        Ok(Imported::Written { has_media: !media.is_empty(), repairs: self.repairs })
    }
}
