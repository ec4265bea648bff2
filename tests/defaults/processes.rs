//! The command under pipes, logs and signals.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::common::Lab;

/// A manifest whose command runs a script on the first track.
fn lab_running(script: &str) -> Lab {
    let lab = Lab::with_dataset();
    lab.write("mine.sh", script);
    lab.write_manifest("boundaries = ['mine']\n[[commands]]\nid = 'mine'\ncommand = ['sh', 'mine.sh', '{audio}']");
    lab
}

/// Whether it comes true before a deadline that only a fault would reach.
fn eventually(is_true: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !is_true() && started.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(20));
    }
    is_true()
}

#[test]
fn a_closed_standard_error_loses_no_output() {
    let lab = Lab::with_dataset();
    lab.write("found.lab", "0 16 A\n16 16 empty\n16 48 B\n");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = lab.command("eval set/references/one.lab found.lab").stderr(writer).output().unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"hr05_p\t"), "{output:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_run_leaves_no_command_running() {
    for signal in ["TERM", "KILL"] {
        let lab = lab_running("sleep 100 & echo $! >pid; mv pid child; wait");
        let mut run = lab.command("run m.toml --jobs 1").stderr(Stdio::null()).spawn().unwrap();
        assert!(eventually(|| lab.path("child").exists()));
        Command::new("sh").args(["-c", &format!("kill -s {signal} {}", run.id())]).status().unwrap();
        run.wait().unwrap();
        let state = || std::fs::read_to_string(format!("/proc/{}/stat", lab.read("child").trim())).unwrap_or_default();
        assert!(eventually(|| !state().contains("(sleep) S")), "{signal}: {}", state());
    }
}

#[test]
fn a_long_run_reports_its_progress_to_a_log() {
    // The command waits until progress has been seen, or gives up after half a minute.
    let lab = lab_running("for _ in $(seq 300); do [ -f seen ] || sleep 0.1; done; touch seen; echo 0 48 A");
    let mut run = lab.command("run m.toml --jobs 1").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(run.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    lab.write("seen", "");
    assert!(run.wait().unwrap().success());
    assert_eq!(first, "0/3 tracks");
}
