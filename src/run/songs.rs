//! Finds the tracks that are the same song, so that a test counts it once.

use std::collections::HashMap;

use sectio_core::{Error, Result};
use sectio_datasets::text::{from_spreadsheet_safe, spreadsheet_safe};

use super::record::TrackRecord;
use crate::report::{SONG, Songs};

/// Two tracks are one song if they share a file of audio or MIDI, or else a reference or a stored feature.
pub(super) fn repeated(tracks: &[TrackRecord]) -> Songs {
    let mut bearers: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, track) in tracks.iter().enumerate() {
        let telling = track
            .inputs
            .iter()
            .filter(|(role, _)| is_media(role) || *role == "reference" || role.starts_with("features"));
        telling.for_each(|(_, hash)| bearers.entry(hash).or_default().push(position));
    }
    let mut firsts: Vec<usize> = (0..tracks.len()).collect();
    for (hash, positions) in bearers.into_iter().filter(|(_, positions)| positions.len() > 1) {
        // Different songs can have the same reference, or the same placeholder for a feature. A dataset that has the
        // file twice shows this, and then the names must agree too.
        let is_of_media = tracks[positions[0]].inputs.iter().any(|(role, own)| own == hash && is_media(role));
        let is_common =
            positions.windows(2).any(|two| two[0] != two[1] && tracks[two[0]].dataset == tracks[two[1]].dataset);
        let mut earliest = HashMap::new();
        for position in positions {
            let name = (is_common && !is_of_media).then_some(&tracks[position].track);
            let other = *earliest.entry(name).or_insert(position);
            let (a, b) = (first_of(&firsts, other), first_of(&firsts, position));
            firsts[a.max(b)] = a.min(b);
        }
    }
    let mut songs = Songs::default();
    for (position, track) in tracks.iter().enumerate() {
        let first = &tracks[first_of(&firsts, position)];
        if !std::ptr::eq(first, track) {
            songs.join([&track.dataset, &track.track], [&first.dataset, &first.track]);
        }
    }
    songs
}

fn is_media(role: &str) -> bool {
    role == "audio" || role == "midi"
}

/// The earliest track that has been joined to this one.
fn first_of(firsts: &[usize], mut position: usize) -> usize {
    while firsts[position] != position {
        position = firsts[position];
    }
    position
}

/// `scores.csv` with a last column that names each row's song, if any song is repeated.
pub(super) fn with_song_column(scores: String, songs: &Songs) -> Result<Vec<u8>> {
    if songs.are_distinct() {
        return Ok(scores.into());
    }
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(scores.as_bytes());
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (line, row) in reader.records().enumerate() {
        let row = row.map_err(Error::failed)?;
        let song = songs.of(from_spreadsheet_safe(&row[0]), from_spreadsheet_safe(&row[1]));
        let song = spreadsheet_safe(if line == 0 { SONG } else { &song });
        writer.write_record(row.iter().chain([&*song])).map_err(Error::failed)?;
    }
    writer.into_inner().map_err(Error::failed)
}
