//! Damaged files must give a result or an error: no panic, no hang and no flood of memory.
//!
//! Each case is the whole command, in a process of its own. A case depends only on its number.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod damage;
mod seeds;

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use common::{Lab, media};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use seeds::{Role, Seed};

/// 4 GiB of address space, and time enough for a quadratic method on a piece just under the limit on steps.
const CAPPED: &str = "ulimit -v 4194304 && ulimit -t 180 && exec timeout 600 \"$@\"";

#[test]
fn a_few_hundred_damaged_files() {
    fuzz(&seeds::own(), 0..300);
}

/// `SECTIO_FUZZ_FROM` moves on to other cases.
#[test]
#[ignore = "needs the shared data"]
fn ten_thousand_damaged_files() {
    let seeds: Vec<Seed> = [seeds::own(), seeds::encoded(), seeds::shared()].into_iter().flatten().collect();
    let first = std::env::var("SECTIO_FUZZ_FROM").map_or(1000, |number| number.parse().unwrap());
    fuzz(&seeds, first..first + 11_000);
}

enum Outcome {
    Result,
    Error,
    Fault(String),
}

fn fuzz(seeds: &[Seed], cases: Range<u64>) {
    let outcomes: Vec<Outcome> = cases.into_par_iter().map(|case| try_case(seeds, case)).collect();
    let faults: Vec<&str> = outcomes
        .iter()
        .filter_map(|each| if let Outcome::Fault(fault) = each { Some(&**fault) } else { None })
        .collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    let results = outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Result)).count();
    println!("{results} of {} damaged files gave a result", outcomes.len());
    assert!(
        (2..8).contains(&(10 * results / outcomes.len())),
        "the damage must reach both the readers and the methods"
    );
}

fn try_case(seeds: &[Seed], case: u64) -> Outcome {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(case);
    let Seed { role, bytes } = seeds.choose(random).unwrap();
    let mut bytes = damage::damaged(bytes, random);
    if *role == Role::FeatureTimes {
        let times: Vec<f64> = String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.parse().ok()).collect();
        bytes = media::npz(&times, 3);
    }
    let (file, arguments) = usage(*role, random);
    let lab = Lab::new();
    if !matches!(role, Role::Audio | Role::Midi | Role::Features | Role::FeatureTimes) {
        seeds::furnish(&lab);
    }
    lab.write(file, &bytes);

    let mut command = Command::new("sh");
    command.args(["-c", CAPPED, "sh", env!("CARGO_BIN_EXE_sectio")]).args(arguments.split_whitespace());
    let output = command.current_dir(lab.path("")).env("XDG_CACHE_HOME", lab.path("cache")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) if !said.contains("panicked") => Outcome::Result,
        Some(1 | 2) if !said.contains("panicked") && !said.is_empty() => Outcome::Error,
        _ => {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{case}-{}", file.replace('/', "-")));
            std::fs::write(&kept, bytes).unwrap();
            Outcome::Fault(format!("{}: `sectio {arguments}`, {}: {:.300}", kept.display(), output.status, said.trim()))
        }
    }
}

/// The name that a file gets, and a command that takes it as far as it goes.
fn usage(role: Role, random: &mut impl Rng) -> (&'static str, String) {
    let mut one_of = |options: &[&'static str]| *options.choose(random).unwrap();
    let (method, grid) = (one_of(&["sf", "foote", "cbm", "scluster"]), one_of(&["frame", "beat", "bar"]));
    let segment = |file| format!("segment {file} --jobs 1 --boundaries {method} --grouping fmc2d --sync {grid}");
    match role {
        Role::Audio => ("bad.wav", segment("bad.wav")),
        Role::Midi => ("bad.mid", segment("bad.mid")),
        Role::Features | Role::FeatureTimes => ("bad.npz", segment("bad.npz")),
        Role::Beats => ("bad.txt", segment("set/midi/1.mid --beats bad.txt")),
        Role::Annotation => {
            let pair = one_of(&["bad.txt good.jams", "good.jams bad.txt", "bad.txt bad.txt"]);
            ("bad.txt", format!("eval {pair} {}", one_of(&["", "--exact"])))
        }
        Role::Manifest => ("bad.toml", "run bad.toml --dry-run".to_owned()),
        Role::Splits => ("set/splits.csv", "run good.toml --dry-run".to_owned()),
    }
}
