//! Standard MIDI files, read as a player would play them.
//!
//! Marker and text events never enter a [`Score`], because they give the sections away.

mod bars;
mod events;
mod faults;
mod notes;
mod rows;
mod timeline;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use midly::{Format, Timing};
use sectio_core::{Error, Note, Repair, Repaired, Result, Score, TempoMap};

pub use self::bars::beats_at_written_tempo;
use self::events::{Event, Events};
use self::faults::{Fault, Faults};
use self::notes::Performance;
pub(crate) use self::rows::{piano_roll, pitch_classes};
pub use self::timeline::{markers, messages, without_text};

/// The extensions of MIDI files, in lower case.
pub const EXTENSIONS: &[&str] = &["mid", "midi", "kar", "rmi", "smf"];

const MAX_MEGABYTES: u64 = 64;
const MAX_EVENTS: usize = 5_000_000;
const MAX_TRACKS: usize = 4096;
const MAX_QUARTERS: f64 = 100_000.0;
const MAX_HOURS: f64 = 12.0;
/// The limit on the summed lengths of all notes, to which the cost of a feature is proportional.
const MAX_SOUNDING_QUARTERS: f64 = 20_000_000.0;

/// Reads a MIDI file.
pub fn read(path: impl AsRef<Path>) -> Result<Repaired<Score>> {
    let path = path.as_ref();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((MAX_MEGABYTES << 20) + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::io(path, cause))?;
    parse(&bytes).map_err(|error| error.in_file(path))
}

/// Reads the content of a MIDI file.
pub fn parse(bytes: &[u8]) -> Result<Repaired<Score>> {
    parse_with_visitor(bytes, |_, _| {}).map(|(score, _)| score)
}

/// The score, and the number of ticks in a quarter note. `visit` is called with every event and its tick.
fn parse_with_visitor(bytes: &[u8], visit: impl FnMut(u64, &Event)) -> Result<(Repaired<Score>, f64)> {
    if bytes.len() as u64 > MAX_MEGABYTES << 20 {
        return Err(Error::over_limit(format!("a MIDI file may have {MAX_MEGABYTES} MB at most")));
    }
    let mut faults = Faults::default();
    let Sequence { timing, performance, mut tempi, meters } = Sequence::read(bytes, &mut faults, visit)?;

    let ticks_per_quarter = match timing {
        Timing::Metrical(ticks) => f64::from(ticks.as_int()),
        // Here a tick is a fixed fraction of a second. Tempo events do not apply, so a quarter note lasts half a
        // second.
        Timing::Timecode(frames, ticks) => {
            tempi.clear();
            f64::from(frames.as_f32()) * f64::from(ticks) / 2.0
        }
    };
    if ticks_per_quarter == 0.0 {
        return Err(Error::malformed("the MIDI header gives zero ticks to a quarter note or frame"));
    }
    let tempo = TempoMap::new(tempi.into_iter().map(|(tick, seconds)| (tick as f64 / ticks_per_quarter, seconds)));
    let notes = performance.into_notes(ticks_per_quarter);
    let end = end_of(&notes);
    let duration = tempo.seconds(end);
    check_length(&notes, end, duration)?;

    let mut repairs = faults.into_repairs(|tick| tempo.seconds(tick as f64 / ticks_per_quarter));
    let rhythm = match bars::reason_to_distrust(timing, &meters, &notes) {
        Some(reason) => {
            repairs.push(Repair::new("the whole file", format!("{reason}, so its beats and bars are not used")));
            None
        }
        None => Some(bars::written(&meters, ticks_per_quarter, end, &tempo)?),
    };
    Ok((Repaired { value: Score { notes, tempo, rhythm, duration }, repairs }, ticks_per_quarter))
}

/// The events of all tracks, merged. Times are in ticks.
struct Sequence {
    timing: Timing,
    performance: Performance,
    /// Seconds per quarter note, in order.
    tempi: Vec<(u64, f64)>,
    /// In order. The first is at tick 0, and no two share a tick.
    meters: Vec<(u64, bars::Meter)>,
}

impl Sequence {
    fn read(bytes: &[u8], faults: &mut Faults, mut visit: impl FnMut(u64, &Event)) -> Result<Self> {
        let (header, tracks) = midly::parse(bytes).map_err(|cause| {
            Error::malformed(format!("this is not a MIDI file ({})", cause.kind().message())).caused_by(cause)
        })?;
        let declared_tracks = tracks.size_hint().0;
        let mut performance = Performance::default();
        let mut tempi = Vec::new();
        let mut meters = vec![(0, bars::Meter::COMMON_TIME)];
        let (mut track_count, mut event_count, mut tick) = (0, 0, 0);

        for track in tracks.flatten() {
            track_count += 1;
            faults.enter_track(track_count);
            let start = if header.format == Format::Sequential { tick } else { 0 };
            let mut events = Events::new(track.unread(), start);
            while let Some(event) = events.next(faults) {
                event_count += 1;
                visit(events.tick(), &event);
                match event {
                    Event::Tempo(seconds) => tempi.push((events.tick(), seconds)),
                    Event::Meter(meter) => meters.push((events.tick(), meter)),
                    Event::Channel(message) => performance.play(events.tick(), message),
                    Event::Text(..) | Event::Other => {}
                }
                if event_count > MAX_EVENTS {
                    return Err(Error::over_limit(format!("a MIDI file may have {MAX_EVENTS} events at most")));
                }
            }
            tick = events.tick();
            performance.end_track(faults);
            if track_count > MAX_TRACKS {
                return Err(Error::over_limit(format!("a MIDI file may have {MAX_TRACKS} tracks at most")));
            }
        }
        if track_count < declared_tracks {
            faults.enter_track(track_count + 1);
            faults.note(Fault::MissingTrack, 0);
        }

        tempi.sort_by_key(|&(tick, _)| tick);
        // Of several meters on one tick, the last counts.
        meters.reverse();
        meters.sort_by_key(|&(tick, _)| tick);
        meters.dedup_by_key(|&mut (tick, _)| tick);
        Ok(Self { timing: header.timing, performance, tempi, meters })
    }
}

/// The end of the last note, in quarter notes.
fn end_of(notes: &[Note]) -> f64 {
    notes.iter().map(|note| note.end).fold(0.0, f64::max)
}

fn check_length(notes: &[Note], quarters: f64, seconds: f64) -> Result<()> {
    if notes.is_empty() {
        return Err(Error::malformed("the MIDI file has no notes"));
    }
    if quarters > MAX_QUARTERS || seconds > MAX_HOURS * 3600.0 {
        return Err(Error::over_limit(format!(
            "the last note ends after {quarters:.0} quarter notes and {:.1} hours, but the limits are {MAX_QUARTERS} \
             and {MAX_HOURS}; split the file, or remove stray notes at its end",
            seconds / 3600.0
        )));
    }
    if notes.iter().map(|note| note.end - note.start).sum::<f64>() > MAX_SOUNDING_QUARTERS {
        return Err(Error::over_limit(format!(
            "the notes together last over {MAX_SOUNDING_QUARTERS} quarter notes; end those that hang, or split the file"
        )));
    }
    Ok(())
}
