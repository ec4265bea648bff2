//! A dataset: folders of references, audio, MIDI and features, matched by name.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sectio_core::{Error, Result};

use crate::splits;

/// The extensions of annotation files, in lower case.
pub const REFERENCE_EXTENSIONS: &[&str] = &["jams", "lab", "csv", "tsv", "txt", "json"];
const MIDI_EXTENSIONS: &[&str] = &["mid", "midi", "kar", "rmi", "smf"];
/// Also of codecs that cannot be decoded, so that such a track fails with its cause instead of going missing.
const AUDIO_EXTENSIONS: &[&str] = &[
    "wav", "wave", "flac", "aif", "aiff", "aifc", "mp3", "mp2", "ogg", "oga", "opus", "m4a", "mp4", "aac", "caf",
    "mka", "mkv", "webm", "wma", "au", "ape", "wv",
];

/// The tracks of a dataset folder. No track's file is opened until it is needed.
#[derive(Clone, Debug)]
pub struct Dataset {
    tracks: Vec<Track>,
}

/// The files that share a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Track {
    /// The files' name without the extension.
    pub name: String,
    /// Its entry in `splits.csv`.
    pub split: Option<String>,
    references: Vec<PathBuf>,
    audio: Vec<PathBuf>,
    midi: Vec<PathBuf>,
    features: BTreeMap<String, PathBuf>,
}

impl Dataset {
    /// Lists the tracks in a folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_references(path.as_ref(), &path.as_ref().join("references"))
    }

    /// Lists the tracks of a dataset, or of a plain folder of annotation files.
    pub fn of_annotations(path: impl AsRef<Path>) -> Result<Self> {
        let root = path.as_ref();
        if root.join("references").is_dir() { Self::open(root) } else { Self::with_references(root, root) }
    }

    fn with_references(root: &Path, references: &Path) -> Result<Self> {
        std::fs::read_dir(root).map_err(|cause| Error::io(root, cause).context("cannot open the dataset"))?;

        let mut tracks: BTreeMap<String, Track> = BTreeMap::new();
        let mut add = |folder: &Path, extensions: &[&str], keep: &dyn Fn(&mut Track, PathBuf)| -> Result<()> {
            for file in visible_entries(folder)?.into_iter().filter(|file| has_extension(file, extensions)) {
                let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                keep(tracks.entry(name.clone()).or_insert_with(|| Track { name, ..Track::default() }), file);
            }
            Ok(())
        };
        add(references, REFERENCE_EXTENSIONS, &|track, file| track.references.push(file))?;
        add(&root.join("audio"), AUDIO_EXTENSIONS, &|track, file| track.audio.push(file))?;
        add(&root.join("midi"), MIDI_EXTENSIONS, &|track, file| track.midi.push(file))?;
        for folder in visible_entries(&root.join("features"))?.into_iter().filter(|entry| entry.is_dir()) {
            let feature = folder.file_name().unwrap_or_default().to_string_lossy();
            add(&folder, &["npz"], &|track, file| drop(track.features.insert(feature.to_string(), file)))?;
        }
        if tracks.is_empty() {
            let message = "there are no tracks: a dataset has files directly in references/, audio/ or midi/";
            return Err(Error::malformed(message).in_file(root));
        }

        let mut tracks: Vec<Track> = tracks.into_values().collect();
        let splits = root.join("splits.csv");
        if splits.exists() {
            splits::assign(&splits, &mut tracks).map_err(|error| error.in_file(&splits))?;
        }
        Ok(Self { tracks })
    }

    /// Every name that has a reference or media, in order.
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// The folders under `features/` that hold a track, in order.
    pub fn feature_names(&self) -> Vec<&str> {
        let names: BTreeSet<&str> =
            self.tracks.iter().flat_map(|track| track.features.keys()).map(String::as_str).collect();
        names.into_iter().collect()
    }
}

impl Track {
    /// Its annotation file; an error if there are several.
    pub fn reference(&self) -> Result<Option<&Path>> {
        only(&self.references)
    }

    /// Its recording; an error if there are several.
    pub fn audio(&self) -> Result<Option<&Path>> {
        only(&self.audio)
    }

    /// Its MIDI file; an error if there are several.
    pub fn midi(&self) -> Result<Option<&Path>> {
        only(&self.midi)
    }

    /// Its .npz files by the name of the feature.
    pub fn feature_files(&self) -> &BTreeMap<String, PathBuf> {
        &self.features
    }
}

fn only(files: &[PathBuf]) -> Result<Option<&Path>> {
    if let [first, second, ..] = files {
        let other = second.file_name().unwrap_or_default().display();
        return Err(Error::malformed(format!("{other} has the same track name; remove or rename one")).in_file(first));
    }
    Ok(files.first().map(PathBuf::as_path))
}

/// What a folder holds, in order, without hidden files, AppleDouble files and Office's locks. It need not exist.
fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match std::fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound && !folder.is_symlink() => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<std::io::Result<Vec<_>>>),
    };
    let mut entries = entries.map_err(|cause| Error::io(folder, cause))?;
    entries.retain(|entry| !matches!(entry.file_name().as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..]));
    entries.sort_by_cached_key(std::fs::DirEntry::file_name);
    Ok(entries.iter().map(std::fs::DirEntry::path).collect())
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
