//! No input is ignored without a word, and none acts unasked.

use crate::column;
use crate::common::{Lab, media};

const SCORES: &str = "out/trial/scores.csv";

/// A dataset of one song, as the stored feature `pitches`.
fn stored_chroma() -> Lab {
    let lab = Lab::new();
    lab.write("song.mid", media::midi(96, &[media::tune(0, 96)]));
    lab.sectio("features song.mid -o set/features/pitches/song.npz").exits(0);
    lab.write("set/references/song.lab", "0 16 A\n16 32 B\n32 48 A\n");
    lab
}

#[test]
fn a_feature_that_the_grid_does_not_name_changes_nothing() {
    let lab = stored_chroma();
    lab.write_manifest("features = ['pitches']\nboundaries = ['formnet', 'foote']");
    lab.sectio("run m.toml").exits(0);
    let alone = lab.read(SCORES);
    for other in [media::npz(&Vec::from_iter((0..45).map(f64::from)), 12), b"broken".to_vec()] {
        lab.write("set/features/crema/song.npz", other);
        lab.sectio("run m.toml").exits(0);
        assert_eq!(lab.read(SCORES), alone);
    }
    assert_eq!(column(&lab, SCORES, "feature"), ["pitches"; 2]);
    assert!(!lab.read("out/trial/run.json").contains("crema"));
}

#[test]
fn formnet_is_a_cell_for_each_stored_feature_and_one_for_media() {
    let lab = stored_chroma();
    lab.write_manifest("boundaries = ['formnet']");
    lab.sectio("run m.toml").exits(0);
    assert_eq!(column(&lab, SCORES, "cell"), ["pitches/formnet/none"]);

    lab.write("set/features/crema/song.npz", media::npz(&Vec::from_iter((0..45).map(f64::from)), 12));
    lab.sectio("run m.toml").exits(1).says("the track has stored `crema`, `pitches`");

    lab.write("notes/midi/song.mid", media::midi(96, &[media::tune(0, 96)]));
    lab.write("notes/references/song.lab", "0 16 A\n16 48 B\n");
    lab.write_manifest("features = ['crema', 'pitches']\nboundaries = ['formnet']\n[[datasets]]\npath = 'notes'");
    lab.sectio("run m.toml").exits(0);
    assert_eq!(column(&lab, SCORES, "cell"), ["own/formnet/none", "crema/formnet/none", "pitches/formnet/none"]);
    assert!(lab.table("out/trial/failures.csv").is_empty());
}

#[test]
fn a_stored_feature_of_another_length_fails() {
    let lab = Lab::with_dataset();
    lab.write("set/features/mine/one.npz", media::npz(&Vec::from_iter((0..480).map(f64::from)), 4));
    lab.write_manifest("features = ['mine']\nboundaries = ['foote']");
    lab.sectio("run m.toml").exits(1).says("`mine` lasts 480.0 s but the music 48.0 s");
}

#[test]
fn a_row_that_names_no_track_is_an_error() {
    for (file, table) in
        [("offsets.csv", "track,offset\none,1\ntwoo,2\n"), ("splits.csv", "track,split\none,test\ntwo.wav,test\n")]
    {
        let lab = Lab::with_dataset();
        lab.write(&format!("set/{file}"), table);
        lab.write_manifest("boundaries = ['uniform']");
        lab.sectio("run m.toml").exits(2).says(&format!("{file}, line 3")).says("did you mean `two`?");
    }
}

#[test]
fn titles_with_dots_or_accents_find_their_files() {
    let lab = Lab::new();
    let (composed, decomposed) = ("Beyonc\u{e9}", "Beyonce\u{301}");
    for (media, reference) in
        [("...Baby One More Time", "...Baby One More Time"), (".38 Special", ".38 Special"), (decomposed, composed)]
    {
        lab.write(&format!("set/midi/{media}.mid"), media::midi(96, &[media::tune(0, 96)]));
        lab.write(&format!("set/references/{reference}.lab"), "0 16 A\n16 48 B\n");
        lab.write(&format!("found/{media}.lab"), "0 16 A\n16 48 B\n");
    }
    lab.write("set/midi/.draft.mid", "");
    lab.write("set/midi/._.38 Special.mid", "");
    lab.write("set/offsets.csv", format!("track,offset\n{decomposed},0\n"));
    lab.write_manifest("boundaries = ['theirs']\n[[estimations]]\nid = 'theirs'\npath = 'found'");
    lab.sectio("run m.toml").exits(0).says("1 passed over").says(".draft.mid");
    assert_eq!(column(&lab, SCORES, "track"), ["...Baby One More Time", ".38 Special", composed]);
    assert_eq!(lab.sectio("eval set found").exits(0).stdout.lines().count(), 4);
}

#[test]
fn the_report_shows_none_of_the_authors_folders() {
    let lab = Lab::with_dataset();
    lab.write("set/audio/two.wav", "not audio");
    lab.write("set/references/one.lab", "0 16 A\n16 16 empty\n16 48 B\n");
    let models = ["a", "b"].map(|folder| lab.path(&format!("My Models/{folder}/olda.json")));
    ["a", "b"].iter().for_each(|it| {
        lab.write(&format!("My Models/{it}/olda.json"), include_str!("../../algorithms/models/olda.json"))
    });
    lab.write_manifest(&format!("boundaries = ['sf', {{ id = 'olda', model = {models:?} }}]"));
    lab.sectio("run m.toml").exits(1);

    let home = lab.path("").file_name().unwrap().display().to_string();
    let page = lab.read("out/trial/report.html");
    assert!(page.contains("set/audio/two.wav") && page.contains("b/olda.json"));
    let figures = lab.files("out/trial/figures").into_iter().filter(|file| file.extension().unwrap() == "svg");
    for text in figures.map(|file| std::fs::read_to_string(file).unwrap()).chain([page]) {
        assert!(!text.contains(&home) && !text.contains("My Models"));
    }
}
