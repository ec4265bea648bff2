//! Audio and MIDI decoding, features, beats and bars for sectio.
