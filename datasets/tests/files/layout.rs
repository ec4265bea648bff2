use ndarray::{Array2, array};
use ndarray_npy::NpzWriter;
use sectio_core::{Features, Result};
use sectio_datasets::{Dataset, read_features, write_npz};

use crate::{shared_data, through_file};

fn open(files: &[&str], splits: &str) -> Result<Dataset> {
    let folder = tempfile::tempdir().unwrap();
    for path in files.iter().map(|file| folder.path().join(file)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "").unwrap();
    }
    std::fs::write(folder.path().join("splits.csv"), splits).unwrap();
    Dataset::open(folder.path())
}

#[test]
fn files_are_matched_by_name_and_an_ambiguous_track_fails_alone() {
    let strays = ["audio/._a.wav", "audio/.DS_Store", "audio/cover.jpg", "references/~$a.csv"];
    let files =
        ["audio/s.wav", "audio/s.mp3", "midi/s.kar", "midi/No. 1.MID", "references/No. 1.Lab", "features/x/f.npz"];
    let dataset = open(&[&strays[..], &files].concat(), "").unwrap();
    let [first, features, ambiguous] = dataset.tracks() else { panic!("{dataset:?}") };
    assert_eq!(first.name, "No. 1");
    assert!(
        first.midi().unwrap().is_some() && first.reference().unwrap().is_some() && first.audio().unwrap().is_none()
    );
    assert!(features.feature_files()["x"].ends_with("f.npz") && dataset.feature_names() == ["x"]);
    assert!(ambiguous.audio().unwrap_err().to_string().contains("s.wav") && ambiguous.midi().is_ok());
    assert!(open(&strays, "").unwrap_err().to_string().contains("no tracks"));
}

#[test]
fn splits_survive_a_spreadsheet() {
    let files = ["midi/001.mid", "midi/002.mid", "midi/003.mid"];
    for text in [
        "track,split\n001,train\n003,test\n",
        "Splits;\r\nSplit;Track\r\ntrain;1\r\ntest;3\r\n",
        "001\ttrain\n003\ttest",
    ] {
        let dataset = open(&files, text).unwrap();
        let splits: Vec<_> = dataset.tracks().iter().map(|track| track.split.as_deref()).collect();
        assert_eq!(splits, [Some("train"), None, Some("test")], "{text}");
    }
    assert!(open(&files, "track,split\n001,train\n001,test\n").unwrap_err().to_string().contains("splits.csv, line 3"));
}

#[test]
fn features_read_back_in_any_width() {
    let values = array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.5]];
    let expected = Features::regular(values.clone(), 0.5, 1.0).unwrap();
    let written = |values: Array2<f32>| {
        let mut bytes = Vec::new();
        write_npz(&mut bytes, values.view(), &[("times", &[0.0, 0.5])]).unwrap();
        through_file(bytes, read_features)
    };
    assert_eq!(written(values.clone()).unwrap(), expected);
    assert!(
        written(array![[1.0, 4.0], [2.0, 5.0], [3.0, 6.5], [0.0, 0.0]]).unwrap_err().to_string().contains("transpose")
    );

    let mut archive = NpzWriter::new_compressed(std::io::Cursor::new(Vec::new()));
    archive.add_array("features", &values.mapv(f64::from)).unwrap();
    archive.add_array("times", &array![0.0f32, 0.5, 1.0]).unwrap();
    assert_eq!(through_file(archive.finish().unwrap().into_inner(), read_features).unwrap(), expected);
}

#[test]
#[ignore = "needs the shared data"]
fn real_features_load() {
    for track in Dataset::open(shared_data().join("billboard")).unwrap().tracks() {
        assert_eq!(read_features(&track.feature_files()["nnls_chroma"]).unwrap().values().ncols(), 24);
        assert!(track.split.is_some());
    }
}
