//! Tells when the program behind a command has been edited.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sectio_core::{Code, Error, Result};
use walkdir::{DirEntry, WalkDir};

use crate::cache::Key;
use crate::files::has_extension;

/// Such a file may load others of its kind from its folder.
const SCRIPT_EXTENSIONS: [&str; 8] = ["py", "m", "r", "jl", "sh", "js", "pl", "rb"];

/// A hash of the words, the files that they name, the scripts beside those, and all that is `listed`.
///
/// Unknown if there are no such files: the program alone, such as `python`, says nothing of what it loads.
pub(crate) fn code_of(words: &[String], program: &Path, folder: &Path, listed: Option<&[PathBuf]>) -> Result<Code> {
    let is_named = |position: usize, word: &str| position > 0 || word.contains(std::path::is_separator);
    let values = (0..).zip(words).filter(|(position, word)| is_named(*position, word));
    let values =
        values.flat_map(|(_, word)| [word.as_str()].into_iter().chain(word.split_once('=').map(|(_, value)| value)));
    let mut files: BTreeSet<PathBuf> = values.map(|value| folder.join(value)).filter(|path| path.is_file()).collect();
    // An interpreter that is named by its path is no better known than one that is not.
    if listed.is_none() && files.iter().all(|file| file == program && !is_script(file)) {
        return Ok(Code::Unknown);
    }
    for script in files.clone().iter().filter(|file| is_script(file)) {
        let beside = visible_files(WalkDir::new(script.parent().unwrap_or(folder)).max_depth(1))?;
        files.extend(beside.into_iter().filter(|file| file.extension() == script.extension()));
    }
    for path in listed.unwrap_or_default() {
        files.extend(visible_files(WalkDir::new(path))?);
    }
    files.insert(program.to_owned());
    let hashes: Vec<Key> = files.iter().map(|file| Key::of_file(file)).collect::<Result<_>>()?;
    Ok(Code::Marked(Key::of(&(words, hashes)).to_string()))
}

fn is_script(file: &Path) -> bool {
    has_extension(file, &SCRIPT_EXTENSIONS)
}

fn visible_files(walk: WalkDir) -> Result<Vec<PathBuf>> {
    // Python writes its compiled modules while it runs.
    let is_visible = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        entry.depth() == 0 || !(name.starts_with(b".") || name == b"__pycache__")
    };
    let paths =
        walk.into_iter().filter_entry(is_visible).map(|entry| entry.map(DirEntry::into_path).map_err(Error::usage));
    paths.filter(|path| path.as_ref().map_or(true, |path| path.is_file())).collect()
}
