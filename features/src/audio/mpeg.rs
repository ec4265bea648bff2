//! Tells the frames of an MP3 from bytes that only look like frames.
//!
//! Symphonia takes any frame header at its word, and a picture in a tag after or amid the sound holds hundreds.

use sectio_core::Result;
use symphonia::core::errors::Error::ResetRequired;

use super::container::explain;

/// So many frames in a row of one other format are no accident.
const CONVINCING_RUN: usize = 8;

/// A frame's MPEG version and layer, its sample rate, and whether it is mono.
type Format = (u8, u8, bool);

#[derive(Default)]
pub(super) struct FrameFilter {
    /// The format of the first frame, which Symphonia does check.
    first: Option<Format>,
    last: Option<Format>,
    run: usize,
}

impl FrameFilter {
    /// Whether the next frame is sound: it and the one before it have the format of the first.
    pub(super) fn accepts(&mut self, frame: &[u8]) -> Result<bool> {
        let &[_, kind, rates, mode, ..] = frame else { return Ok(false) };
        let format = (kind & 0b1_1110, rates & 0b1100, mode >> 6 == 0b11);
        let repeats = self.last.replace(format).is_none_or(|last| last == format);
        self.run = if repeats { self.run + 1 } else { 1 };
        match format == *self.first.get_or_insert(format) {
            false if self.run >= CONVINCING_RUN => Err(explain(ResetRequired)),
            is_usual => Ok(is_usual && repeats),
        }
    }
}
