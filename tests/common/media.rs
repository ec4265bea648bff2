//! Small audio, MIDI and feature files, as bytes.

use std::io::Cursor;

use ndarray::Array2;

/// MIDI events, each with its tick.
pub type Events = Vec<(u32, Vec<u8>)>;

/// A MIDI file of format 1.
pub fn midi(ticks_per_quarter: u16, tracks: &[Events]) -> Vec<u8> {
    let count = u16::try_from(tracks.len()).unwrap();
    let mut bytes = [&b"MThd\0\0\0\x06\0\x01"[..], &count.to_be_bytes(), &ticks_per_quarter.to_be_bytes()].concat();
    for mut events in tracks.iter().cloned() {
        events.sort_by_key(|event| event.0);
        let (mut body, mut now) = (Vec::new(), 0);
        for (tick, event) in events {
            let delta = tick - std::mem::replace(&mut now, tick);
            let leading = [21, 14, 7].into_iter().filter(|bits| delta >> bits > 0);
            body.extend(leading.map(|bits| (delta >> bits) as u8 | 0x80).chain([delta as u8 & 0x7F]).chain(event));
        }
        body.extend([0, 0xFF, 0x2F, 0]);
        bytes.extend([b"MTrk", &(body.len() as u32).to_be_bytes(), &body[..]].concat());
    }
    bytes
}

pub fn note(channel: u8, key: u8, start: u32, end: u32) -> Events {
    vec![(start, vec![0x90 | channel, key, 90]), (end, vec![0x80 | channel, key, 0])]
}

/// 96 quarter notes in the form ABA.
pub fn tune(channel: u8, ticks_per_quarter: u16) -> Events {
    let key = |beat: u32| [[36, 40, 43, 48], [42, 46, 49, 51]][beat as usize / 32 % 2][beat as usize % 4];
    let tick = |beat: u32| beat * u32::from(ticks_per_quarter);
    (0..96).flat_map(|beat| note(channel, key(beat), tick(beat), tick(beat + 1))).collect()
}

/// A 16-bit mono WAV file of a function of time.
pub fn wav(seconds: u32, sample_rate: u32, mut wave: impl FnMut(f64) -> f64) -> Vec<u8> {
    let spec =
        hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format: hound::SampleFormat::Int };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
    for index in 0..seconds * sample_rate {
        writer.write_sample((wave(f64::from(index) / f64::from(sample_rate)) * 32_000.0) as i16).unwrap();
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

/// An .npz file with a row for each time, which changes at every eighth.
pub fn npz(times: &[f64], dimensions: usize) -> Vec<u8> {
    let rows = Array2::from_shape_fn((times.len(), dimensions), |(row, column)| ((row / 8 + column) % 3) as f32);
    let mut bytes = Vec::new();
    sectio::datasets::write_npz(&mut bytes, rows.view(), &[("times", times)]).unwrap();
    bytes
}
