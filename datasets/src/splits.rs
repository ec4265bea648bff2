//! The tables with a row for each track: `splits.csv` and `offsets.csv`.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::path::Path;

use sectio_core::{Error, Result, unknown_name};

use crate::Track;
use crate::text::{Row, Table, from_spreadsheet_safe, read_text};

const MAX_OFFSET_SECONDS: f64 = 24.0 * 3600.0;

/// A way in which `splits.csv` divides a dataset.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// By use, such as `train` and `test`.
    Split,
    /// By origin, such as `tubb` and `non-tubb`.
    Subset,
}

impl Part {
    /// The one that a track is in.
    pub fn of(self, track: &Track) -> Option<&str> {
        match self {
            Self::Split => track.split.as_deref(),
            Self::Subset => track.subset.as_deref(),
        }
    }

    /// Keeps the tracks of the part with this name; an error if there are none.
    pub fn keep(self, tracks: &mut Vec<Track>, name: &str) -> Result<()> {
        let known: BTreeSet<&str> = tracks.iter().filter_map(|track| self.of(track)).collect();
        if !known.contains(name) {
            return Err(unknown_name(&format!("{self:?}").to_lowercase(), name, known).context("splits.csv"));
        }
        let plain = |text: &str| text.trim_end_matches('.').to_lowercase();
        if let Some(other) = known.iter().find(|other| **other != name && plain(other) == plain(name)) {
            return Err(Error::malformed(format!("splits.csv has both `{name}` and `{other}`; spell them alike")));
        }
        tracks.retain(|track| self.of(track) == Some(name));
        Ok(())
    }
}

/// Gives the tracks, which are in name order, their splits and subsets.
pub(crate) fn assign_splits(path: &Path, tracks: &mut [Track]) -> Result<()> {
    let table = TrackTable::read(path, "split")?;
    let subset_column = table.header.as_ref().and_then(|header| column(header, "subset"));
    table.for_each(tracks, |track, split, row| {
        let subset = subset_column.map_or("", |column| row.cell(column));
        for (slot, cell) in [(&mut track.split, split), (&mut track.subset, subset)] {
            if !cell.is_empty() {
                set_once(slot, from_spreadsheet_safe(cell).to_owned(), &track.name)?;
            }
        }
        Ok(())
    })
}

/// Gives the tracks, which are in name order, their offsets.
pub(crate) fn assign_offsets(path: &Path, tracks: &mut [Track]) -> Result<()> {
    let table = TrackTable::read(path, "offset")?;
    table.for_each(tracks, |track, cell, _| {
        if cell.is_empty() {
            return Ok(());
        }
        let seconds = table.body.number(&cell.replace('−', "-")).filter(|seconds| seconds.abs() <= MAX_OFFSET_SECONDS);
        let wrong = || Error::malformed(format!("`{cell:.40}` is not an offset in seconds, such as 1.5 or -0.25"));
        set_once(&mut track.offset, seconds.ok_or_else(wrong)?, &track.name)
    })
}

fn set_once<T: PartialEq + Display>(slot: &mut Option<T>, value: T, track: &str) -> Result<()> {
    if let Some(earlier) = slot.as_ref().filter(|earlier| **earlier != value) {
        return Err(Error::malformed(format!("`{track}` has both `{earlier}` and `{value}`")));
    }
    *slot = Some(value);
    Ok(())
}

/// A table with the column `track` and one other that it must have.
struct TrackTable {
    heading: &'static str,
    header: Option<Row>,
    body: Table,
}

impl TrackTable {
    fn read(path: &Path, heading: &'static str) -> Result<Self> {
        let mut body = Table::parse(&read_text(path)?)?;
        let is_header = |row: &Row| column(row, "track").and(column(row, heading)).is_some();
        let header = body.rows.iter().position(is_header).and_then(|index| body.rows.drain(..=index).next_back());
        Ok(Self { heading, header, body })
    }

    /// Visits each row with its track and its cell in the other column. Rows for absent tracks are passed over.
    fn for_each(&self, tracks: &mut [Track], visit: impl Fn(&mut Track, &str, &Row) -> Result<()>) -> Result<()> {
        let column = |heading| column(self.header.as_ref()?, heading);
        let (track_column, value_column) = (column("track").unwrap_or(0), column(self.heading).unwrap_or(1));
        let numbered = numbered(tracks);

        let mut has_match = false;
        for row in &self.body.rows {
            let (name, value) = (from_spreadsheet_safe(row.cell(track_column)), row.cell(value_column));
            let by_name = tracks.binary_search_by(|track| track.name.as_str().cmp(name)).ok();
            if let Some(index) = by_name.or_else(|| *numbered.get(&name.parse().ok()?)?) {
                visit(&mut tracks[index], value, row).map_err(|error| error.at_line(row.line))?;
                has_match |= !value.is_empty();
            }
        }
        if self.header.is_none() && !has_match && !self.body.rows.is_empty() {
            let heading = self.heading;
            let message = format!("no row names a track and its {heading}; the columns are `track,{heading}`");
            return Err(Error::malformed(message));
        }
        Ok(())
    }
}

/// The column under a heading, which may go on with a unit, as in `Offset (s)`.
fn column(header: &Row, heading: &str) -> Option<usize> {
    let name = |cell: &String| cell.split('(').next().unwrap_or_default().trim_end().to_lowercase();
    header.cells.iter().position(|cell| name(cell) == heading && (!cell.contains('(') || cell.ends_with("(s)")))
}

/// The one track that each number can mean, since a spreadsheet saves `007` as `7`.
fn numbered(tracks: &[Track]) -> HashMap<u64, Option<usize>> {
    let mut numbered = HashMap::new();
    for (index, track) in tracks.iter().enumerate() {
        if let Ok(number) = track.name.parse() {
            numbered.entry(number).and_modify(|only| *only = None).or_insert(Some(index));
        }
    }
    numbered
}
