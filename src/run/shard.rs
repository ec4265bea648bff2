//! One part of a run's tracks, which a process of its own works through.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::SystemTime;

use sectio_core::{Code, Error, Result};
use sectio_datasets::Track;
use serde::{Deserialize, Serialize};

use super::publish::Results;
use super::{Outcome, RunOptions, Status, stamp};
use crate::cache::Key;
use crate::files::write_atomic;
use crate::plan::PlannedDataset;
use crate::report::Report;
use crate::{Plan, Program};

/// Where in the results folder shards are kept.
pub(super) const FOLDER: &str = "shards";
const FORMAT_VERSION: u32 = 1;
pub(crate) const MOST_SHARDS: usize = 100_000;

/// Part `I` of `N`, counted from 1. It is parsed from `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub(super) number: usize,
    pub(super) count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let numbers = numbers.filter(|&(number, count)| (1..=count).contains(&number) && count <= MOST_SHARDS);
        let invalid = || Error::usage(format!("a shard is I/N, with I from 1 to N and N at most {MOST_SHARDS}"));
        numbers.map(|(number, count)| Self { number, count }).ok_or_else(invalid)
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Shard {
    pub(super) fn all(count: usize) -> impl Iterator<Item = Self> {
        (1..=count).map(move |number| Self { number, count })
    }

    pub(super) fn file(self, out: &Path) -> PathBuf {
        out.join(FOLDER).join(format!("{}-of-{}.json", self.number, self.count))
    }

    pub(super) fn of_file(path: &Path) -> Option<Self> {
        path.file_name()?.to_str()?.strip_suffix(".json")?.replace("-of-", "/").parse().ok()
    }
}

/// The file of a finished shard.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    format_version: u32,
    /// The same for all shards that belong together.
    pub division: String,
    /// Stands for the sizes and times of the files that it read.
    stamp: String,
    /// Shards that were saved without one are taken at their word.
    pub survey: Option<Survey>,
    /// Where each of its tracks stands in the whole run.
    pub positions: Vec<usize>,
    /// Its estimations, relative to the results folder.
    pub files: BTreeSet<PathBuf>,
    pub results: Results,
}

/// How a shard found the data of all shards when it started. The newest survey tells which of the others are stale.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Survey {
    pub taken_at: SystemTime,
    stamps: Vec<String>,
}

impl Survey {
    pub fn agrees_on(&self, shard: Shard, other: &Self) -> bool {
        self.stamps.get(shard.number - 1) == other.stamps.get(shard.number - 1)
    }
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
        let saved: Self = serde_json::from_slice(&bytes).map_err(|cause| Error::malformed(cause).in_file(path))?;
        if saved.format_version > FORMAT_VERSION {
            return Err(Error::unsupported("this was written by a newer sectio; upgrade").in_file(path));
        }
        Ok(saved)
    }
}

/// A plan's tracks, dealt out to shards.
pub(super) struct Division<'a> {
    plan: &'a Plan,
    tracks: Vec<(&'a PlannedDataset, &'a Track)>,
    positions: Vec<Vec<usize>>,
    /// A hash of the experiment, its code and who got which track.
    pub key: String,
}

impl<'a> Division<'a> {
    pub fn new(plan: &'a Plan, count: usize) -> Result<Self> {
        let tracks = plan.tracks();
        let positions =
            balance(&tracks.iter().map(|&(dataset, track)| size(dataset, track)).collect::<Vec<_>>(), count);
        let names: Vec<&str> = tracks.iter().map(|(_, track)| track.name.as_str()).collect();
        let key = Key::of(&(plan, code(plan), commands(plan)?, Program::build()?, names, &positions)).to_string();
        Ok(Self { plan, tracks, positions, key })
    }

    /// Whether running the shard again would give what is saved already.
    pub fn is_done(&self, shard: Shard, out: &Path) -> bool {
        let is_current = |saved: &Saved| saved.division == self.key && saved.stamp == self.stamp(shard);
        let has_failure =
            |saved: &Saved| saved.results.all_problems().iter().any(|problem| problem.status == Status::Failed);
        // The stamp covers folders of estimations.
        let is_unknown = |(id, code): &(&str, &Code)| {
            **code == Code::Unknown && self.plan.estimations.iter().all(|folder| folder.id != *id)
        };
        Saved::read(&shard.file(out)).is_ok_and(|saved| is_current(&saved) && !has_failure(&saved))
            && !code(self.plan).iter().any(is_unknown)
    }

    fn tracks(&self, shard: Shard) -> Vec<(&'a PlannedDataset, &'a Track)> {
        self.positions[shard.number - 1].iter().map(|&position| self.tracks[position]).collect()
    }

    fn stamp(&self, shard: Shard) -> String {
        stamp::by_times(self.plan, &self.tracks(shard))
    }

    /// The state of the data of every shard that has tracks. Those come first.
    fn survey(&self) -> Survey {
        let shards = Shard::all(self.positions.len()).map(|shard| self.tracks(shard)).take_while(|it| !it.is_empty());
        let taken_at = SystemTime::now();
        Survey { taken_at, stamps: shards.map(|tracks| stamp::by_content(self.plan, &tracks)).collect() }
    }
}

impl Plan {
    /// Runs one shard, and saves its results in `shards/` for `sectio report` to merge. The outcome's report is empty.
    pub fn run_shard(&self, shard: Shard, options: &RunOptions) -> Result<Outcome> {
        let division = Division::new(self, shard.count)?;
        let (stamp, survey) = (division.stamp(shard), Some(division.survey()));
        let (folder, results) = self.run_tracks(&division.tracks(shard), options)?;
        let (out, rows, problems) = (folder.path().to_owned(), results.rows(), results.all_problems());
        let (positions, cache) = (division.positions[shard.number - 1].clone(), results.cache);
        let saved = Saved {
            format_version: FORMAT_VERSION,
            division: division.key,
            stamp,
            survey,
            positions,
            files: folder.files(),
            results,
        };
        write_atomic(shard.file(&out), serde_json::to_vec(&saved).map_err(Error::failed)?)?;
        Ok(Outcome { out, rows, problems, cache, report: Report::default() })
    }
}

/// Of each plugin that may run and is no part of the program.
fn code(plan: &Plan) -> Vec<(&str, &Code)> {
    let methods = plan.cells.iter().flat_map(|cell| [&cell.pipeline.boundaries.about, &cell.pipeline.grouping.about]);
    let all = plan.registry.features.iter().map(|entry| entry.about()).chain(methods);
    all.filter(|about| !about.code.is_compiled()).map(|about| (about.id.as_str(), &about.code)).collect()
}

/// What can be seen of each command that runs, even of one that is never cached.
fn commands(plan: &Plan) -> Result<Vec<Key>> {
    let choices = plan.cells.iter().flat_map(|cell| [&cell.pipeline.boundaries.choice, &cell.pipeline.grouping.choice]);
    let command_of = |id: &str| plan.commands.iter().find(|command| command.id == id);
    choices.filter_map(|choice| Some(command_of(&choice.id)?.fingerprint(&choice.parameters))).collect()
}

/// The bytes of the media that will be analysed.
fn size(dataset: &PlannedDataset, track: &Track) -> u64 {
    let file = dataset.media_of(track).and_then(|(_, file)| file);
    file.and_then(|file| file.metadata().ok()).map_or(1, |found| found.len().max(1))
}

/// The positions in each of `count` parts, in order: the largest item left goes to the lightest part.
fn balance(sizes: &[u64], count: usize) -> Vec<Vec<usize>> {
    let mut largest_first: Vec<usize> = (0..sizes.len()).collect();
    largest_first.sort_by_key(|&position| Reverse(sizes[position]));
    let (mut parts, mut loads) =
        (vec![Vec::new(); count], BinaryHeap::from_iter((0..count).map(|part| Reverse((0, part)))));
    for position in largest_first {
        let Reverse((load, part)) = &mut *loads.peek_mut().expect("there is a part");
        *load += sizes[position];
        parts[*part].push(position);
    }
    parts.iter_mut().for_each(|part| part.sort_unstable());
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_track_has_one_shard_and_loads_differ_by_a_track_at_most(sizes in prop::collection::vec(1u64..1000, 1..60), count in 1usize..12) {
            let parts = balance(&sizes, count);
            let mut all = parts.concat();
            all.sort_unstable();
            prop_assert_eq!(all, Vec::from_iter(0..sizes.len()));
            let loads = || parts.iter().map(|part| part.iter().map(|&position| sizes[position]).sum::<u64>());
            prop_assert!(loads().max().unwrap() - loads().min().unwrap() <= *sizes.iter().max().unwrap());
        }
    }
}
