//! A run in parts gives what the whole run does.

use crate::common::Lab;

fn lab() -> Lab {
    let lab = Lab::with_dataset();
    lab.write("set/references/two.lab", "0 16 A\n16 16 empty\n16 48 B\n");
    lab.write_manifest("boundaries = ['sf', { id = 'foote', kernel = [16, 32] }, 'cnn_roll']\ngrouping = ['fmc2d']");
    lab
}

#[test]
fn merged_shards_equal_the_whole_run_byte_for_byte() {
    let lab = lab();
    lab.sectio("run m.toml --out whole").exits(0);
    // More shards than tracks, all at once.
    let shards =
        [3, 1, 4, 2].map(|number| lab.command(&format!("run m.toml --out parts --shard {number}/4")).spawn().unwrap());
    assert!(shards.into_iter().all(|mut shard| shard.wait().unwrap().success()));
    lab.sectio("report parts").exits(0);
    for file in lab.files("whole").iter().filter(|file| !file.ends_with("run.json") && !file.ends_with("timings.csv")) {
        let twin = lab.path("parts").join(file.strip_prefix(lab.path("whole")).unwrap());
        assert!(std::fs::read(file).unwrap() == std::fs::read(&twin).unwrap(), "{}", twin.display());
    }
}

#[test]
fn a_report_names_the_shards_that_are_missing_damaged_or_outdated() {
    let lab = lab();
    lab.sectio("run m.toml --shard 1/3").exits(0);
    lab.sectio("report out/trial").exits(1).says("missing shards: 2/3, 3/3");
    assert_eq!(lab.table("out/trial/scores.csv").len(), 3);
    assert!(lab.read("out/trial/report.html").contains("missing shards"));

    lab.write_manifest("boundaries = ['sf']");
    lab.sectio("run m.toml --shard 2/3").exits(0);
    lab.write("out/trial/shards/3-of-3.json", "{");
    lab.sectio("report out/trial").exits(1).says("1/3 (its file is of another manifest").says("3-of-3.json: EOF");
    assert_eq!(lab.table("out/trial/scores.csv").len(), 1);

    lab.sectio("run m.toml").exits(0);
    lab.sectio("report out/trial").exits(0);
    assert_eq!(lab.table("out/trial/scores.csv").len(), 3);
}

#[test]
fn wrong_shards_and_resources_are_refused() {
    let lab = lab();
    for shard in ["0/2", "3/2", "2", "1/0", "1/99999999999"] {
        lab.sectio(&format!("run m.toml --shard {shard}")).exits(2).says("I from 1 to N");
    }
    for (resources, message) in [
        ("cpus = 1\nmemmory = '4G'", "line 2: unknown key `memmory`; did you mean `memory`?"),
        ("shards = 0", "nonzero"),
        ("options = ['-p short']", "--name=value"),
        ("options = ['--array=1-3']", "for sectio to decide"),
    ] {
        lab.write("slurm.toml", resources);
        lab.sectio("run m.toml --executor slurm --resources slurm.toml").exits(2).says(message);
    }
    assert!(!lab.path("out").exists());
}
