//! What General MIDI says of a note.

pub(crate) const DRUM_KINDS: usize = 6;

/// From 0: kicks, snares, time-keeping cymbals, crashes, toms and all else.
pub(crate) fn drum_kind(pitch: u8) -> usize {
    match pitch {
        35 | 36 => 0,
        37..=40 => 1,
        42 | 44 | 46 | 51 | 53 | 59 => 2,
        49 | 52 | 55 | 57 => 3,
        41 | 43 | 45 | 47 | 48 | 50 => 4,
        _ => 5,
    }
}
