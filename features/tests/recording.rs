//! Reading audio files. Compressed formats need an encoder, so they are in `checks/test_features.py`.

use std::path::{Path, PathBuf};

use hound::{SampleFormat, WavSpec, WavWriter};
use sectio_core::{Audio, ErrorKind};
use sectio_features::Recording;
use tempfile::tempdir;

/// Writes a file in which only the last channel sounds.
fn write_wav(path: PathBuf, samples: &[f32], sample_rate: u32, channels: u16) -> PathBuf {
    let spec = WavSpec { channels, sample_rate, bits_per_sample: 32, sample_format: SampleFormat::Float };
    let mut writer = WavWriter::create(&path, spec).unwrap();
    for &sample in samples {
        (1..=channels).for_each(|channel| writer.write_sample(if channel == channels { sample } else { 0.0 }).unwrap());
    }
    writer.finalize().unwrap();
    path
}

/// One second with a click in the middle.
fn click(sample_rate: u32) -> Vec<f32> {
    (0..sample_rate).map(|index| f32::from(index == sample_rate / 2)).collect()
}

/// Overwrites the sizes of a WAV file and of its data.
fn state_size(path: &Path, size: u32) {
    let mut bytes = std::fs::read(path).unwrap();
    let data = bytes.windows(4).position(|word| word == b"data").unwrap();
    bytes[4..8].copy_from_slice(&size.saturating_add(data as u32).to_le_bytes());
    bytes[data + 4..data + 8].copy_from_slice(&size.to_le_bytes());
    std::fs::write(path, bytes).unwrap();
}

#[test]
fn a_click_keeps_its_place_at_any_rate() {
    let folder = tempdir().unwrap();
    for (native, channels) in [(8000, 1), (22_050, 2), (44_100, 2), (48_000, 6), (192_000, 8)] {
        let recording = Recording::open(write_wav(folder.path().join("a.mp3"), &click(native), native, channels));
        assert_eq!(recording.duration().unwrap(), 1.0);
        for rate in [8000, 22_050, 44_100] {
            let samples = recording.samples(rate).unwrap();
            let peak = (0..samples.len()).max_by(|&a, &b| samples[a].total_cmp(&samples[b])).unwrap();
            assert_eq!((peak, samples.len()), (rate as usize / 2, rate as usize), "from {native} Hz");
        }
    }
}

#[test]
fn a_file_and_its_samples_give_the_same_signal_in_any_order() {
    let folder = tempdir().unwrap();
    let file = Recording::open(write_wav(folder.path().join("a.wav"), &click(48_000), 48_000, 1));
    let memory = Recording::from_samples(click(48_000), 48_000).unwrap();
    let from_file = [11_025, 22_050, 48_000].map(|rate| file.samples(rate).unwrap());
    let from_memory = [48_000, 22_050, 11_025].map(|rate| memory.samples(rate).unwrap());
    assert!(from_file.iter().eq(from_memory.iter().rev()));
}

#[test]
fn a_file_from_a_pipe_is_read_to_its_end() {
    let folder = tempdir().unwrap();
    for placeholder in [u32::MAX, 0x7fff_f000] {
        let path = write_wav(folder.path().join("a.wav"), &click(8000), 8000, 1);
        state_size(&path, placeholder);
        assert_eq!(Recording::open(path).duration().unwrap(), 1.0);
    }
}

#[test]
fn rf64_ends_where_its_own_size_says() {
    let folder = tempdir().unwrap();
    let path = write_wav(folder.path().join("a.wav"), &click(8000), 8000, 1);
    state_size(&path, u32::MAX);
    let wave = std::fs::read(&path).unwrap();
    let sizes = [0, 32_000, 8000].map(u64::to_le_bytes).concat();
    let rf64 = [b"RF64", &wave[4..12], b"ds64\x1c\0\0\0", &sizes, &[0; 4], &wave[12..], b"JUNK\0\0\0\0"].concat();
    std::fs::write(&path, &rf64).unwrap();
    assert_eq!(Recording::open(&path).duration().unwrap(), 1.0);
    std::fs::write(&path, &rf64[..20_000]).unwrap();
    assert!(Recording::open(&path).duration().unwrap_err().to_string().contains("cut off"));
}

#[test]
fn aiff_from_a_pipe_is_read_to_its_end() {
    let folder = tempdir().unwrap();
    let mono_at_8_khz = b"AIFFCOMM\0\0\0\x12\0\x01\0\0\0\0\0\x10\x40\x0b\xfa\0\0\0\0\0\0\0";
    for placeholder in [0u32, 0x7f00_0050].map(u32::to_be_bytes) {
        let aiff = [&b"FORM"[..], &placeholder, mono_at_8_khz, b"SSND", &placeholder, &[0; 8 + 16_000]].concat();
        std::fs::write(folder.path().join("a.aiff"), aiff).unwrap();
        assert_eq!(Recording::open(folder.path().join("a.aiff")).duration().unwrap(), 1.0);
    }
}

#[test]
fn an_mp3_without_a_length_may_not_stop_in_mid_frame() {
    let folder = tempdir().unwrap();
    let silent_frame = [&[0xFF, 0xFB, 0x94, 0xC0][..], &[0; 380]].concat();
    let (whole, tag) = (silent_frame.repeat(50), [&b"TAG"[..], &[0; 125]].concat());
    let cut = &whole[..whole.len() - 300];
    for (bytes, is_read) in [(whole.clone(), true), (cut.to_vec(), false), ([cut, &tag].concat(), true)] {
        std::fs::write(folder.path().join("a.mp3"), bytes).unwrap();
        match Recording::open(folder.path().join("a.mp3")).duration() {
            Ok(_) => assert!(is_read),
            Err(error) => assert!(!is_read && error.to_string().contains("cut off"), "{error}"),
        }
    }
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_cause() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let whole = std::fs::read(write_wav(at("whole.wav"), &click(8000), 8000, 1)).unwrap();
    std::fs::write(at("empty.wav"), "").unwrap();
    std::fs::write(at("text.mp3"), "<html>Not found</html>\n".repeat(99)).unwrap();
    std::fs::write(at("half.wav"), &whole[..whole.len() / 2]).unwrap();
    std::fs::write(at("header.wav"), &whole[..30]).unwrap();
    write_wav(at("none.wav"), &[], 8000, 1);
    write_wav(at("nan.wav"), &[vec![0.0; 4000], vec![f32::NAN]].concat(), 8000, 1);
    write_wav(at("slow.wav"), &click(10), 10, 1);

    for (name, cause) in [
        ("missing.wav", "os error 2"),
        ("empty.wav", "is empty"),
        ("text.mp3", "not in a known audio format"),
        ("half.wav", "cut off"),
        ("header.wav", "cut off"),
        ("none.wav", "no sound"),
        ("nan.wav", "0.500 s is NaN"),
        ("slow.wav", "10 Hz"),
    ] {
        let message = Recording::open(at(name)).duration().unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
}

#[test]
fn over_four_hours_are_refused() {
    let folder = tempdir().unwrap();
    let path = write_wav(folder.path().join("long.wav"), &[], 1000, 1);
    let size = 5 * 3600 * 1000 * 4;
    state_size(&path, size);
    std::fs::File::options().write(true).open(&path).unwrap().set_len(u64::from(size) + 100).unwrap();
    let error = Recording::open(path).duration().unwrap_err();
    assert!(error.kind() == ErrorKind::OverLimit && error.to_string().contains("4 hours"), "{error}");
}

#[test]
fn samples_in_memory_are_checked_too() {
    for (samples, rate) in [(vec![], 8000), (vec![f32::INFINITY], 8000), (vec![0.0], 0)] {
        assert!(Recording::from_samples(samples, rate).is_err());
    }
}
