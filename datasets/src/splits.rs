//! `splits.csv`: which tracks are for training, validation and testing.

use std::collections::HashMap;
use std::path::Path;

use sectio_core::{Error, Result};

use crate::Track;
use crate::text::{Row, Table, from_spreadsheet_safe, read_text};

/// Gives the tracks, which are in name order, their splits. Rows for absent tracks are passed over.
pub(crate) fn assign(path: &Path, tracks: &mut [Track]) -> Result<()> {
    let table = Table::parse(&read_text(path)?)?;
    let header = table.rows.iter().enumerate().find_map(|(index, row)| Some((index + 1, columns(row)?)));
    let (first_row, (track_column, split_column)) = header.unwrap_or((0, (0, 1)));
    let numbered = numbered(tracks);

    let mut has_match = false;
    for row in &table.rows[first_row..] {
        let (name, split) = (from_spreadsheet_safe(row.cell(track_column)), row.cell(split_column));
        let by_name = tracks.binary_search_by(|track| track.name.as_str().cmp(name)).ok();
        let Some(index) = by_name.or_else(|| *numbered.get(&name.parse().ok()?)?).filter(|_| !split.is_empty()) else {
            continue;
        };
        if let Some(earlier) = tracks[index].split.replace(split.to_owned()).filter(|earlier| earlier != split) {
            return Err(Error::malformed(format!("`{name}` is in both `{earlier}` and `{split}`")).at_line(row.line));
        }
        has_match = true;
    }
    if header.is_none() && !has_match && !table.rows.is_empty() {
        return Err(Error::malformed("no row names a track and its split; the columns are `track,split`"));
    }
    Ok(())
}

fn columns(header: &Row) -> Option<(usize, usize)> {
    let column = |name: &str| header.cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
    Some((column("track")?, column("split")?))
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
