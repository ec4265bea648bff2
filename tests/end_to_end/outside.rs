//! Other programs and folders of their results, as methods of a grid.
#![cfg(unix)]

use crate::common::{Lab, media};

const SECTIONS: &str = r"printf '0 16 verse\n16 32 chorus\n32 48 verse\n'";

/// A manifest whose command `mine` is `sh mine.sh` with the arguments, and then any more keys.
fn write_command(lab: &Lab, arguments: &str, keys: &str, grid: &str) {
    lab.write_manifest(&format!(
        "{grid}\n[[commands]]\nid = \"mine\"\ncommand = [\"sh\", \"mine.sh\", {arguments}]\n{keys}"
    ));
}

fn column(lab: &Lab, file: &str, name: &str) -> Vec<String> {
    lab.table(&format!("out/trial/{file}.csv")).iter().map(|row| row[name].clone()).collect()
}

fn calls(lab: &Lab) -> usize {
    lab.read("calls").lines().count()
}

#[test]
fn a_command_runs_once_for_boundaries_and_groups_and_again_when_it_is_edited() {
    let lab = Lab::with_dataset();
    lab.write("mine.sh", "echo \"$1\" >>calls; . ./helper.sh");
    lab.write("helper.sh", SECTIONS);
    write_command(
        &lab,
        r#""{audio}""#,
        "version = 1",
        "features = ['pcp', 'mfcc']\nboundaries = ['mine']\ngrouping = ['mine', 'fmc2d']",
    );
    let plan = lab.sectio("run m.toml --dry-run").exits(0).stdout;
    assert!(plan.contains(r#"sh" with ["mine.sh", "{audio}"]"#) && !lab.path("calls").exists(), "{plan}");

    lab.sectio("run m.toml").exits(0);
    lab.sectio("run m.toml").exits(0);
    assert_eq!((column(&lab, "scores", "hr05_f"), calls(&lab)), (vec!["1".to_owned(); 9], 3));
    assert!(["one", "two", "three"].iter().all(|name| !lab.read("calls").contains(&format!("{name}.wav"))));
    assert_eq!(lab.table("out/trial/scores.csv")[1]["pairwise_f"], "1");
    assert!(lab.read("out/trial/estimations/set/one.jams").contains("segment_salami_function"));

    lab.write("helper.sh", SECTIONS.replace("16", "20"));
    lab.sectio("run m.toml").exits(0);
    assert_eq!((column(&lab, "scores", "hr05_f_trim"), calls(&lab)), (vec!["0.5".to_owned(); 9], 6));
}

#[test]
fn a_command_without_a_version_is_never_cached() {
    let lab = Lab::with_dataset();
    let command = ["sh", "-c", &format!("echo >>calls; {SECTIONS}"), "{audio}"];
    lab.write_manifest(&format!("boundaries = ['mine']\n[[commands]]\nid = 'mine'\ncommand = {command:?}"));
    assert!(lab.sectio("run m.toml --dry-run").stdout.contains("never cached"));
    lab.sectio("run m.toml").exits(0);
    lab.sectio("run m.toml").exits(0);
    assert_eq!(calls(&lab), 6);
}

#[test]
fn parameters_are_swept_and_stay_text() {
    let lab = Lab::with_dataset();
    lab.write(
        "mine.sh",
        r#"cp "$1" given.npz; echo "$4" >said; printf '0 %s\n%s 48\n' "${3#--at=}" "${3#--at=}" >"$2""#,
    );
    let keys = "parameters = { at = 16, note = '$(touch x) {at}' }";
    write_command(
        &lab,
        r#""{features}", "{output}", "--at={at}", "{note}""#,
        keys,
        "boundaries = [{ id = 'mine', at = [16, 24] }]",
    );
    lab.sectio("run m.toml --jobs 1").exits(0);
    assert_eq!(column(&lab, "scores", "boundaries.at")[..2], ["16", "24"]);
    assert_eq!(column(&lab, "scores", "hr05_p_trim")[..2], ["1", "0"]);
    assert_eq!(lab.read("said"), "$(touch x) {at}\n");
    assert_eq!(sectio::datasets::read_features(lab.path("given.npz")).unwrap().values().ncols(), 12);
}

#[test]
fn a_grouping_command_is_given_the_boundaries() {
    let lab = Lab::with_dataset();
    lab.write("mine.sh", r#"awk '{ print $1, $2, NR % 2 ? "odd" : "even" }' "$2""#);
    write_command(&lab, r#""{media}", "{boundaries}""#, "", "boundaries = ['reference']\ngrouping = ['mine']");
    lab.sectio("run m.toml").exits(0);
    assert_eq!(column(&lab, "scores", "pairwise_f"), ["1"; 3]);
    assert_eq!(lab.sectio("plugin check m.toml").exits(0).stdout, "`mine` conforms\n");
}

#[test]
fn midi_is_handed_over_without_its_markers() {
    let lab = Lab::new();
    let song = media::midi(96, &[[media::tune(0, 96), vec![(3072, b"\xFF\x06\x06Chorus".to_vec())]].concat()]);
    lab.write("set/midi/song.mid", &song);
    lab.write("set/references/song.lab", "0 16 A\n16 48 B");
    lab.write("mine.sh", format!("cp \"$1\" given.mid; {SECTIONS}"));
    write_command(&lab, r#""{midi}""#, "", "boundaries = ['mine']");
    lab.sectio("run m.toml").exits(0);
    let given = std::fs::read(lab.path("given.mid")).unwrap();
    assert!(!given.windows(6).any(|text| text == b"Chorus"));
    assert_eq!([&song, &given].map(|file| sectio::features::midi::markers(file).unwrap().len()), [1, 0]);
    assert_eq!(sectio::features::midi::parse(&given), sectio::features::midi::parse(&song));
}

#[test]
fn a_command_that_fails_hangs_or_prints_nonsense_fails_alone_with_what_it_said() {
    let lab = Lab::with_dataset();
    let moods = "fail) exit 3;; hang) sleep 600 & echo $! >child; wait;; nonsense) echo 0 9 a; echo 9 x b;; long) echo 0 48000;;";
    lab.write("mine.sh", format!("echo no licence >&2; case $2 in {moods} esac"));
    let grid = "boundaries = ['sf', { id = 'mine', mood = ['fail', 'hang', 'nonsense', 'long'] }]";
    write_command(&lab, r#""{audio}", "{mood}""#, "time_limit = 2\nparameters.mood = ''", grid);
    lab.sectio("run m.toml --jobs 3").exits(1);
    assert_eq!(column(&lab, "scores", "boundaries"), ["sf"; 3]);
    let causes = ["status: 3, and said: no licence", "killed after 2 s", "standard output, line 2", "must be seconds"];
    let reasons = column(&lab, "failures", "reason");
    assert!(
        reasons.len() == 12 && reasons.iter().zip(causes).all(|(reason, cause)| reason.contains(cause)),
        "{reasons:#?}"
    );
    let state = std::fs::read_to_string(format!("/proc/{}/stat", lab.read("child").trim())).unwrap_or_default();
    assert!(!state.contains("(sleep) S"), "{state}");
}

#[test]
fn a_wrong_command_is_refused_before_any_work() {
    let lab = Lab::with_dataset();
    for (table, message) in [
        ("id = 'mine'\ncommand = 'sh mine.sh {audio}'", "no shell reads"),
        ("id = 'mine'\ncommand = ['sh', '{adio}']", "did you mean `audio`?"),
        ("id = 'mine'\ncommand = ['sh', 'mine.sh']", "given no music"),
        ("id = 'mine'\ncommand = ['no-such-program', '{audio}']", "no program on the PATH"),
        ("id = 'mine'\ncommand = ['sh', '{audio}']\nparameters.size = 1", "has no {size}"),
        ("id = 'sf'\ncommand = ['sh', '{audio}']", "a method `sf` already"),
        ("id = 'a/b'\ncommand = ['sh', '{audio}']", "cannot be an id"),
    ] {
        lab.write_manifest(&format!("boundaries = ['mine']\n[[commands]]\n{table}"));
        lab.sectio("run m.toml").exits(2).says(message).says("m.toml, line");
    }
}

#[test]
fn a_folder_of_estimations_scores_as_eval_does_even_without_media() {
    let lab = Lab::new();
    for track in ["one", "two", "three"] {
        lab.write(&format!("set/references/{track}.lab"), "0 16 A\n16 32 B\n32 48 A\n");
    }
    lab.write("found/one.lab", "0 15 x\n15 40 y\n40 48 x\n");
    lab.write("found/two.lab", "0 twenty x\n20 48 y\n");
    lab.write_manifest(
        "boundaries = ['theirs']\ngrouping = ['theirs']\n[[estimations]]\nid = 'theirs'\npath = 'found'",
    );
    lab.sectio("run m.toml").exits(1).says("two.lab").says("set/three: theirs: the folder has no estimation");
    let row = &lab.table("out/trial/scores.csv")[0];
    for line in lab.sectio("eval set/references/one.lab found/one.lab").stdout.lines() {
        let (metric, value) = line.split_once('\t').unwrap();
        assert_eq!(row[metric], value, "{metric}");
    }
}

#[test]
fn the_estimations_of_a_run_join_another() {
    let lab = Lab::with_dataset();
    lab.write_manifest("boundaries = ['sf', 'scluster']\ngrouping = ['scluster']");
    lab.sectio("run m.toml --out first").exits(0);
    let folder = "boundaries = ['old']\ngrouping = ['old']\n[[estimations]]\nid = 'old'\npath = 'first/estimations'\n";
    lab.write_manifest(folder);
    lab.sectio("run m.toml").exits(1).says("name the `estimate`: pcp/scluster/scluster, pcp/sf/scluster");
    lab.write_manifest(&format!("{folder}estimate = 'pcp/scluster/scluster'"));
    lab.sectio("run m.toml").exits(0);
    let (first, again) = (&lab.table("first/scores.csv")[0], &lab.table("out/trial/scores.csv")[0]);
    assert!(["hr05_f", "pairwise_f"].iter().all(|&metric| first[metric] == again[metric]), "{first:?} {again:?}");
}
