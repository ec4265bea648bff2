//! Audio and MIDI decoding, features, beats and bars for sectio.
//!
//! A [`Recording`] gives samples, from which come a mel and a constant-Q spectrogram. Every audio feature, the beats
//! and the bars are made from those two, which a recording computes once and keeps.

mod audio;
mod cqt;
mod mel;
mod mfcc;
pub mod midi;
mod pcp;
mod pianoroll;
mod rhythm;
mod spectrum;
mod steady;
mod tempogram;
mod tonnetz;

use sectio_core::Registry;

pub use audio::Recording;
pub use rhythm::{
    BarDecoder, FRAMES_PER_SECOND, LOWEST_KEY, estimate_bars, estimate_beats, estimate_rhythm, keys_by_frame,
};
pub use steady::{is_one_chord, is_steady_sound};

/// Adds the beat tracker `ellis` and the built-in features.
pub fn register(registry: &mut Registry) {
    registry.add_tracker::<rhythm::Ellis>();
    registry.add_feature::<pcp::Pcp>();
    registry.add_feature::<mfcc::Mfcc>();
    registry.add_feature::<tonnetz::Tonnetz>();
    registry.add_feature::<cqt::Cqt>();
    registry.add_feature::<tempogram::Tempogram>();
    registry.add_feature::<mel::Mel>();
    registry.add_feature::<mel::LogMel>();
    registry.add_feature::<pianoroll::PianoRoll>();
}
