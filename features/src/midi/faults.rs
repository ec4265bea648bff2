//! What was wrong with a file, listed once for each kind.

use std::collections::BTreeMap;

use sectio_core::Repair;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    DataByte,
    Key,
    Meter,
    Tempo,
    NoNoteOff,
    BrokenTrack,
    MissingTrack,
}

impl Fault {
    fn action(self) -> &'static str {
        match self {
            Self::DataByte => "a data byte over 127 was read as 127",
            Self::Key => "an impossible key signature was ignored",
            Self::Meter => "an impossible meter was ignored",
            Self::Tempo => "an impossible tempo was ignored",
            Self::NoNoteOff => "a note without a note-off lasts until its key is struck again or its track's notes end",
            Self::BrokenTrack => "the track is cut off or damaged here, and was read this far",
            Self::MissingTrack => "the file ends before this track, and was read this far",
        }
    }
}

struct FirstSeen {
    track: usize,
    tick: u64,
    count: usize,
}

#[derive(Default)]
pub(super) struct Faults {
    track: usize,
    seen: BTreeMap<Fault, FirstSeen>,
}

impl Faults {
    pub(super) fn enter_track(&mut self, number: usize) {
        self.track = number;
    }

    pub(super) fn note(&mut self, fault: Fault, tick: u64) {
        self.seen.entry(fault).or_insert(FirstSeen { track: self.track, tick, count: 0 }).count += 1;
    }

    pub(super) fn into_repairs(self, seconds: impl Fn(u64) -> f64) -> Vec<Repair> {
        let repair = |(fault, FirstSeen { track, tick, count }): (Fault, FirstSeen)| {
            let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            Repair::new(format!("track {track}, {:.1} s{others}", seconds(tick)), fault.action())
        };
        self.seen.into_iter().map(repair).collect()
    }
}
