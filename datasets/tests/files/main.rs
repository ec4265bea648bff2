//! Files as people have them.

mod beats;
mod demo;
mod jams;
mod layout;
mod tables;
mod writing;

use std::path::{Path, PathBuf};

use sectio_core::{Repaired, Result, Segmentation};
use sectio_datasets::{Annotations, read_annotations};

/// Saves the content and reads it.
fn through_file<T>(content: impl AsRef<[u8]>, read: impl Fn(PathBuf) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("song.txt");
    std::fs::write(&path, content).unwrap();
    read(path)
}

fn annotations(content: impl AsRef<[u8]>) -> Result<Repaired<Annotations>> {
    through_file(content, read_annotations)
}

fn sections(boundaries: &[f64], labels: &[&str]) -> Segmentation {
    Segmentation::new(boundaries.to_vec(), labels.iter().map(|&label| label.to_owned()).collect()).unwrap()
}

fn shared_data() -> PathBuf {
    Path::new(&std::env::var_os("SECTIO_SHARED").unwrap()).join("data")
}
