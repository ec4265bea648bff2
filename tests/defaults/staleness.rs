//! A score is never older than what it depends on.

use crate::column;
use crate::common::Lab;

const SCORES: &str = "out/trial/scores.csv";

/// A manifest whose command `mine` runs `mine.sh` with the audio and then the weights.
#[cfg(unix)]
fn write_command(lab: &Lab, keys: &str, method: &str) {
    let command = "command = ['sh', 'mine.sh', '{audio}', '--weights={weights}']\nparameters.weights = 'best.ckpt'";
    lab.write_manifest(&format!("boundaries = [{method}]\n[[commands]]\nid = 'mine'\n{command}\n{keys}"));
    lab.write("mine.sh", "echo >>calls; . lib/cut.sh; printf '0 %s\\n%s 48\\n' $cut $cut");
    lab.write("lib/cut.sh", "cut=$(cat \"${2#--weights=}\")");
    lab.write("best.ckpt", "16");
}

#[cfg(unix)]
fn precision(lab: &Lab) -> String {
    lab.sectio("run m.toml").exits(0);
    column(lab, SCORES, "hr05_p_trim").swap_remove(0)
}

#[cfg(unix)]
#[test]
fn without_a_version_a_command_sees_every_edit() {
    let lab = Lab::with_dataset();
    write_command(&lab, "", "'mine'");
    assert_eq!(precision(&lab), "1");
    lab.write("lib/cut.sh", "cut=24");
    assert_eq!(precision(&lab), "0");
    assert!(lab.sectio("run m.toml --dry-run").stdout.contains("never cached"));
}

#[cfg(unix)]
#[test]
fn a_cached_command_runs_again_when_a_file_among_its_parameters_changes() {
    for (keys, method, weights) in [
        ("depends = ['lib']", "'mine'", "best.ckpt"),
        ("version = 1", "{ id = 'mine', weights = ['other.ckpt'] }", "other.ckpt"),
    ] {
        let lab = Lab::with_dataset();
        write_command(&lab, keys, method);
        lab.write(weights, "16");
        assert_eq!([precision(&lab), precision(&lab)], ["1", "1"]);
        assert_eq!(lab.read("calls").lines().count(), 3);
        lab.write(weights, "24");
        assert_eq!(precision(&lab), "0");
    }
}

#[cfg(unix)]
#[test]
fn a_new_version_runs_a_command_again() {
    let lab = Lab::with_dataset();
    for (version, calls) in [("1", 3), ("1", 3), ("'2b'", 6)] {
        write_command(&lab, &format!("version = {version}"), "'mine'");
        precision(&lab);
        assert_eq!(lab.read("calls").lines().count(), calls);
    }
}

#[test]
fn a_run_says_how_much_came_from_the_cache() {
    let lab = Lab::with_dataset();
    lab.write_manifest("boundaries = ['uniform']");
    // For each of three tracks: its repairs, its length and the boundaries.
    lab.sectio("run m.toml").exits(0).says("0 of 9 results came from the cache");
    lab.sectio("run m.toml").exits(0).says("9 of 9 results came from the cache");
}

#[test]
fn shards_of_different_data_are_not_merged() {
    let edits: [fn(&Lab); 3] = [
        |lab| lab.write("set/offsets.csv", "track,offset\none,4\ntwo,4\nthree,4\n"),
        |lab| lab.write("set/references/one.lab", "0 20 A\n20 36 B\n36 48 A\n"),
        |lab| lab.write_song("set/audio/one.wav", 7, &[24, 24]),
    ];
    for edit in edits {
        let lab = Lab::with_dataset();
        lab.write_manifest("boundaries = ['foote']");
        lab.sectio("run m.toml --shard 1/2").exits(0);
        edit(&lab);
        lab.sectio("run m.toml --shard 2/2").exits(0);
        lab.sectio("report out/trial").exits(1).says("1/2 (its tracks' files or offsets changed");

        lab.sectio("run m.toml --shard 1/2").exits(0);
        lab.sectio("report out/trial").exits(0);
        lab.sectio("run m.toml --out whole").exits(0);
        assert_eq!(lab.read(SCORES), lab.read("whole/scores.csv"));
    }
}

#[test]
fn shards_of_equal_copies_of_the_data_are_merged() {
    let lab = Lab::with_dataset();
    lab.write_manifest("boundaries = ['uniform']");
    lab.sectio("run m.toml --shard 1/2").exits(0);
    lab.files("set").iter().for_each(|file| std::fs::write(file, std::fs::read(file).unwrap()).unwrap());
    lab.sectio("run m.toml --shard 2/2").exits(0);
    lab.sectio("report out/trial").exits(0);
}
