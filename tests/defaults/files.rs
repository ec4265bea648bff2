//! No command replaces a file of the user's.

use std::fs;

use crate::common::{Lab, media};
use crate::{jams, snapshot};

const SONG: &str = "set/midi/song.mid";
const BY_HAND: &str = "0 20 verse\n20 48 chorus\n";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write(SONG, media::midi(96, &[media::tune(0, 96)]));
    lab.write("set/references/song.jams", jams(&[("ann", &[0.0, 16.0, 32.0, 48.0])]));
    lab
}

#[test]
fn a_datasets_references_are_neither_replaced_nor_rivalled() {
    let lab = lab();
    lab.write("set/midi/other.mid", fs::read(lab.path(SONG)).unwrap());
    lab.write("set/references/other.lab", BY_HAND);
    let references = snapshot(&lab, "set/references");
    for (file, output) in [("song", ""), ("other", "/"), ("song", "/song.jams"), ("other", "/other.lab")] {
        lab.sectio(&format!("segment set/midi/{file}.mid -o set/references{output}"))
            .exits(2)
            .says("dataset's reference");
    }
    assert_eq!(snapshot(&lab, "set/references"), references);
    lab.sectio(&format!("segment {SONG} -o set/references --force")).exits(0);
    assert!(lab.read("set/references/song.jams").contains("sectio"));
}

#[test]
fn in_an_output_folder_only_what_sectio_wrote_is_replaced() {
    let lab = lab();
    for format in ["lab", "csv", "json", "jams"] {
        let file = format!("album/song.{format}");
        let segment =
            |more: &str| lab.sectio(&format!("segment {SONG} -o album --format {format} --boundaries uniform:{more}"));
        lab.write(&file, BY_HAND);
        segment("count=1").exits(1).says("did not write");
        assert_eq!(lab.read(&file), BY_HAND);

        segment("count=1 --force").exits(0);
        let first = lab.read(&file);
        segment("count=2").exits(0);
        assert_ne!(lab.read(&file), first);

        let corrected = lab.read(&file).replace("32", "33");
        lab.write(&file, &corrected);
        segment("count=1").exits(1).says("edited");
        assert_eq!(lab.read(&file), corrected);
    }
}

#[test]
fn a_named_file_is_replaced_unless_it_is_an_input_or_holds_other_annotations() {
    let lab = lab();
    lab.write("notes.lab", BY_HAND);
    lab.write("beats.csv", (0..96).map(|beat| format!("{}\n", beat as f32 / 2.0)).collect::<String>());
    lab.write("mine.jams", jams(&[("ann", &[0.0, 48.0])]));
    let before = [lab.read("beats.csv"), lab.read("mine.jams")];
    lab.sectio(&format!("segment {SONG} -o mine.jams")).exits(2).says("other annotations");
    lab.sectio(&format!("segment {SONG} --beats beats.csv -o beats.csv")).exits(2).says("is an input");
    assert_eq!([lab.read("beats.csv"), lab.read("mine.jams")], before);

    for output in ["notes.lab", "new.jams", "new.jams --boundaries sf", "mine.jams --force"] {
        lab.sectio(&format!("segment {SONG} -o {output}")).exits(0);
    }
    assert!(lab.read("notes.lab") != BY_HAND && lab.read("new.jams").contains("\"sf\""));
}

#[test]
fn statistics_keep_a_file_of_the_users_and_replace_their_own() {
    let lab = Lab::new();
    let table = |last: f32| format!("track,method,score\n1,a,1\n1,b,2\n2,a,2\n2,b,5\n3,a,1\n3,b,{last}\n");
    let stats = || lab.sectio("stats table.csv --response score --factors method --out paper");
    lab.write("table.csv", table(3.0));
    lab.write("paper/stats/score-by-method.tex", "polished");
    stats().exits(1).says("score-by-method.tex");
    assert_eq!(lab.read("paper/stats/score-by-method.tex"), "polished");

    let first = lab.read("paper/stats/score-by-method.csv");
    fs::remove_file(lab.path("paper/stats/score-by-method.tex")).unwrap();
    lab.write("table.csv", table(9.0));
    stats().exits(0);
    assert_ne!(lab.read("paper/stats/score-by-method.csv"), first);
}

#[test]
fn a_run_keeps_files_of_the_users_that_a_wider_grid_would_name() {
    let lab = Lab::with_dataset();
    let manifest = |limit: usize, methods: &str| {
        lab.write("m.toml", format!("[[datasets]]\npath = 'set'\nlimit = {limit}\n[grid]\nboundaries = [{methods}]"));
    };
    manifest(1, "'uniform'");
    lab.sectio("run m.toml").exits(0);
    let (estimate, figure) = ("out/m/estimations/set/two.jams", "out/m/figures/timeline-easiest-1.svg");
    lab.write(estimate, jams(&[("ann", &[0.0, 48.0])]));
    lab.write(figure, "mine");
    manifest(3, "'uniform'");
    lab.sectio("run m.toml").exits(2).says("two.jams");
    fs::remove_file(lab.path(estimate)).unwrap();
    lab.sectio("run m.toml").exits(1).says("timeline-easiest-1.svg");
    assert_eq!((&*lab.read(figure), lab.table("out/m/scores.csv").len()), ("mine", 3));
    lab.sectio("report out/m --force").exits(0);
    assert_ne!(lab.read(figure), "mine");
}

#[test]
fn a_run_that_scores_nothing_leaves_the_earlier_results() {
    let lab = lab();
    lab.write_manifest("boundaries = ['sf']");
    lab.sectio("run m.toml").exits(0);
    let results = snapshot(&lab, "out");

    fs::rename(lab.path(SONG), lab.path("away.mid")).unwrap();
    lab.sectio("run m.toml").exits(1).says("results are kept");
    lab.write(SONG, "damaged");
    lab.sectio("run m.toml").exits(1).says("results are kept").says("song.mid");
    fs::rename(lab.path("away.mid"), lab.path(SONG)).unwrap();
    lab.write(
        "m.toml",
        lab.read("m.toml").replace("'sf'", "'foote'").replace("[grid]", "annotators = ['nobody']\n[grid]"),
    );
    lab.sectio("run m.toml").exits(1).says("results are kept");
    assert_eq!(snapshot(&lab, "out"), results);

    lab.sectio("run m.toml --force").exits(1);
    assert!(lab.table("out/trial/scores.csv").is_empty());
}

#[test]
fn one_dataset_of_two_that_is_not_mounted_keeps_its_scores_too() {
    let lab = lab();
    lab.write_song("disk/audio/one.wav", 0, &[16, 16]);
    lab.write("disk/references/one.lab", "0 16 A\n16 32 B\n");
    lab.write("m.toml", "datasets = [{ path = 'set' }, { path = 'disk' }]\n[grid]\nboundaries = ['uniform']");
    lab.sectio("run m.toml").exits(0);
    fs::remove_file(lab.path("disk/audio/one.wav")).unwrap();
    lab.sectio("run m.toml").exits(1).says("audio in `disk`");
    assert_eq!(lab.table("out/m/scores.csv").len(), 2);
}

#[test]
fn a_run_does_not_write_over_the_estimations_that_it_reads() {
    let lab = lab();
    lab.write_manifest("boundaries = ['sf', 'foote']");
    lab.sectio("run m.toml").exits(0);
    let results = snapshot(&lab, "out");
    lab.write_manifest(
        "boundaries = ['old']\n[[estimations]]\nid = 'old'\npath = 'out/trial/estimations'\nestimate = 'pcp/sf/none'",
    );
    lab.sectio("run m.toml").exits(2).says("would write over it");
    assert_eq!(snapshot(&lab, "out"), results);
    lab.sectio("run m.toml --out other").exits(0);
}
