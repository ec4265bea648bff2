//! Runs that are killed, that overlap, or that cannot write.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::common::Lab;

const GRID: &str = r#"features = ["pcp", "mfcc"]
boundaries = ["foote", "sf", "scluster", "cbm"]
grouping = ["fmc2d", "scluster"]"#;

fn lab_with_unbroken_run() -> (Lab, Duration) {
    let lab = Lab::with_dataset();
    lab.write_manifest(GRID);
    let started = Instant::now();
    lab.sectio("run m.toml --out unbroken --cache first").exits(0);
    (lab, started.elapsed())
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one() {
    let (lab, whole_run) = lab_with_unbroken_run();
    let mut kills = 0;
    for step in 1..=20 {
        let mut run = lab
            .command("run m.toml --out out --cache cache")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // Later and later, since each run gets further on what the others left.
        std::thread::sleep(whole_run * step / 60);
        run.kill().unwrap();
        kills += usize::from(!run.wait().unwrap().success());
    }
    assert!(kills > 0);
    lab.sectio("run m.toml --out out --cache cache").exits(0);
    assert_eq!(lab.read("out/scores.csv"), lab.read("unbroken/scores.csv"));
}

#[test]
fn two_runs_on_one_cache_are_both_right() {
    let (lab, _) = lab_with_unbroken_run();
    std::thread::scope(|scope| {
        for out in ["a", "b"] {
            let lab = &lab;
            scope.spawn(move || {
                lab.sectio(&format!("run m.toml --out {out} --cache shared")).exits(0);
                assert_eq!(lab.read(&format!("{out}/scores.csv")), lab.read("unbroken/scores.csv"));
            });
        }
    });
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let (lab, _) = lab_with_unbroken_run();
    lab.write("blocked", "a file where the folder should be");
    lab.sectio("run m.toml --out out --cache blocked").exits(0).says("not cached");
    assert_eq!(lab.read("out/scores.csv"), lab.read("unbroken/scores.csv"));
}

/// A limit on the size of files stands in for a full disk: writes fail part of the way through.
#[cfg(unix)]
#[test]
fn a_full_disk_is_a_clear_error_and_earlier_results_stay() {
    let (lab, _) = lab_with_unbroken_run();
    let contents = || lab.files("unbroken").iter().map(|file| std::fs::read(file).unwrap()).collect::<Vec<_>>();
    let before = contents();
    let limited = r#"trap '' XFSZ; ulimit -f 2; exec "$0" run m.toml --out unbroken --cache first"#;
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", limited, env!("CARGO_BIN_EXE_sectio")]).current_dir(lab.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("cannot write"));
    assert!(contents() == before);
}

#[test]
fn the_cache_can_be_seen_and_cleared() {
    let (lab, _) = lab_with_unbroken_run();
    let entries = lab.files("first").len();
    lab.write("first/mine.txt", "precious");
    assert!(lab.sectio("cache --cache first").exits(0).stdout.contains(&format!("first: {entries} entries")));
    lab.sectio("cache clear --cache first").exits(0);
    assert_eq!(lab.files("first"), [lab.path("first/mine.txt")]);
    assert!(lab.sectio("cache").exits(0).stdout.contains("0 entries"));
}
