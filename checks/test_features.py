"""Holds decoding, the audio features and the beats to librosa, and to signals whose answer is known."""

import subprocess

import librosa
import mir_eval
import numpy as np
import pytest
import soundfile

RATE = 22050
RECORDINGS = ["hungarian-dance-5", "lets-go-fishin", "vibe-ace"]


def ffmpeg(*arguments):
    return subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], capture_output=True, check=True).stdout


def wav(path, samples, rate=RATE):
    soundfile.write(path, samples, rate, subtype="FLOAT")
    return path


@pytest.fixture
def features(sectio, tmp_path):
    """The arrays that `sectio features` writes for a file."""

    def run(path, feature, *options):
        sectio("features", path, "--feature", feature, *options, "-o", tmp_path / "features.npz")
        with np.load(tmp_path / "features.npz") as arrays:
            return dict(arrays)

    return run


@pytest.fixture(scope="module", params=RECORDINGS)
def recording(request, shared, tmp_path_factory):
    """A real recording as a file and as the very samples that are in it."""
    samples, _ = librosa.load(shared / "data" / "recordings" / f"{request.param}.ogg", sr=RATE)
    return wav(tmp_path_factory.mktemp("recording") / "samples.wav", samples), samples


def assert_close(ours, librosas):
    assert ours.shape == librosas.T.shape
    assert np.abs(ours - librosas.T).max() <= 1e-3 * np.ptp(librosas)


def assert_correlated(ours, librosas, frames=...):
    assert ours.shape == librosas.T.shape
    assert np.corrcoef(ours[frames].ravel(), librosas.T[frames].ravel())[0, 1] >= 0.98


def sounding_frames(samples, rate):
    """The frames before a closing digital silence, in which librosa scales its rounding errors up to a full chroma."""
    return slice(np.flatnonzero(samples)[-1] * rate // RATE // 512)


def test_mel_and_mfcc_equal_librosas(features, recording):
    path, samples = recording
    mel = librosa.feature.melspectrogram(y=samples)
    assert_close(features(path, "mel")["features"], mel)
    assert_close(features(path, "log_mel")["features"], librosa.power_to_db(mel))
    assert_close(features(path, "mfcc")["features"], librosa.feature.mfcc(y=samples, n_mfcc=14))


def test_mel_follows_its_parameters(features, recording):
    path, samples = recording
    ours = features(path, "log_mel:bands=80,n_fft=3000,hop=441,fmin=80,fmax=8000")
    mel = librosa.feature.melspectrogram(y=samples, n_mels=80, n_fft=3000, hop_length=441, fmin=80, fmax=8000)
    assert_close(ours["features"], librosa.power_to_db(mel))
    assert ours["times"] == pytest.approx(librosa.times_like(mel, hop_length=441))


def test_cqt_and_chroma_follow_librosas(features, recording):
    path, samples = recording
    cqt, ours = np.abs(librosa.cqt(samples)), features(path, "cqt")["features"]
    assert_correlated(ours, librosa.amplitude_to_db(cqt))
    assert_correlated(librosa.db_to_amplitude(ours), cqt)
    assert librosa.db_to_amplitude(ours).sum() == pytest.approx(cqt.sum(), rel=0.02)

    chroma = librosa.feature.chroma_cqt(y=samples, tuning=0)
    sounding = sounding_frames(samples, RATE)
    assert_correlated(features(path, "pcp")["features"], chroma, sounding)
    assert_correlated(features(path, "tonnetz")["features"], librosa.feature.tonnetz(chroma=chroma), sounding)


@pytest.mark.parametrize(("feature", "window"), [("tempogram", 192), ("tempogram:window=385", 385)])
def test_the_tempogram_equals_librosas(features, recording, feature, window):
    path, samples = recording
    assert_close(features(path, feature)["features"], librosa.feature.tempogram(y=samples, win_length=window))


def test_the_settings_of_the_2016_paper(features, recording, tmp_path):
    samples = librosa.resample(recording[1], orig_sr=RATE, target_sr=11025)
    path, common = wav(tmp_path / "slow.wav", samples, 11025), {"y": samples, "sr": 11025, "hop_length": 512}
    assert_close(
        features(path, "mfcc:sample_rate=11025,n_fft=2048,hop=512,coefficients=14")["features"],
        librosa.feature.mfcc(**common, n_fft=2048, n_mfcc=14),
    )
    # These two start from the file at the full rate, so they check the resampling too.
    assert_correlated(
        features(recording[0], "cqt:sample_rate=11025,hop=512,fmin=27.5,bins=87")["features"],
        librosa.amplitude_to_db(np.abs(librosa.cqt(**common, fmin=27.5, n_bins=87))),
    )
    assert_correlated(
        features(recording[0], "pcp:sample_rate=11025,hop=512,fmin=27.5,octaves=7")["features"],
        librosa.feature.chroma_cqt(**common, fmin=27.5, n_octaves=7, tuning=0),
        sounding_frames(recording[1], 11025),
    )


def test_ellis_agrees_with_librosa(features, recording):
    path, samples = recording
    _, beats = librosa.beat.beat_track(y=samples, units="time")
    assert mir_eval.beat.f_measure(beats, features(path, "pcp", "--sync", "beat", "--beats", "ellis")["beats"]) >= 0.9


def test_silence_in_front_leaves_the_default_beats(features, recording, tmp_path):
    path, samples = recording
    beats = features(path, "pcp", "--sync", "beat")["beats"]
    late = features(wav(tmp_path / "late.wav", np.pad(samples, (10 * RATE, 0))), "pcp", "--sync", "beat")["beats"]
    assert mir_eval.beat.f_measure(beats + 10, late) >= 0.9


@pytest.mark.parametrize("octave", range(1, 8))
def test_any_a_is_pitch_class_a(features, tmp_path, octave):
    path = wav(tmp_path / "a.wav", librosa.tone(27.5 * 2**octave, sr=44100, duration=4) / 2, 44100)
    assert features(path, "pcp")["features"].mean(axis=0).argmax() == 9


def test_a_change_is_reported_at_its_beat(features, tmp_path):
    chords = [
        sum(librosa.tone(librosa.midi_to_hz(root + step), duration=32) for step in (0, 4, 7)) for root in (60, 66)
    ]
    clicks = librosa.clicks(times=np.arange(0, 64, 0.5), click_duration=0.02, length=64 * RATE)
    ours = features(wav(tmp_path / "change.wav", (np.concatenate(chords) + 4 * clicks) / 8), "pcp", "--sync", "beat")
    change = np.linalg.norm(np.diff(ours["features"], axis=0), axis=1).argmax() + 1
    assert ours["times"][change] == pytest.approx(32.0, abs=0.07)


# Decoding

CLICKS = [1.0, 13.0, 29.0]
FINE_FRAMES = "mel:n_fft=64,hop=16,bands=1"


@pytest.fixture(scope="module")
def clicks(tmp_path_factory):
    """Half a minute of a faint hum with three clicks, which is long enough to be decoded in several parts."""
    times = np.arange(30 * 48000) / 48000
    sound = 0.01 * np.sin(2 * np.pi * 220 * times)
    for click in CLICKS:
        sound += 0.8 * np.exp(-(((times - click) / 0.0005) ** 2)) * np.cos(2 * np.pi * 2000 * (times - click))
    return wav(tmp_path_factory.mktemp("clicks") / "clicks.wav", sound, 48000)


def assert_clicks_in_place(ours):
    times, power = ours["times"], ours["features"][:, 0]
    for click in CLICKS:
        assert times[np.where(np.abs(times - click) < 0.5, power, 0).argmax()] == pytest.approx(click, abs=0.005)
    assert times[-1] == pytest.approx(30.0, abs=0.1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", "-ar 8000"),
        ("a.wav", "-ar 192000 -ac 2 -c:a pcm_s24le"),
        ("a.wav", "-ar 44101 -c:a pcm_u8"),
        ("a.wav", "-ar 96000 -ac 8 -c:a pcm_f32le"),
        ("a.wav", "-ar 96000 -ac 2 -rf64 always"),
        ("a.flac", "-ar 44100 -ac 2"),
        ("a.flac", "-ar 88200 -ac 6"),
        ("a.aiff", "-ar 44100 -ac 2"),
        ("a.caf", "-ar 44100"),
        ("a.mp3", "-ar 44100 -ac 2"),
        ("a.mp3", "-ar 8000"),
        ("a.mp3", "-ar 22050 -q:a 4"),
        ("a.mp3", "-ar 44100 -write_xing 0"),
        ("a.mp3", "-ar 44100 -q:a 0 -write_xing 0"),
        ("a.ogg", "-ar 44100 -ac 2 -c:a libvorbis"),
        ("a.ogg", "-ar 8000 -c:a libvorbis"),
        ("a.ogg", "-ar 48000 -ac 6 -c:a libvorbis"),
        ("a.m4a", "-ar 44100 -ac 2"),
        ("a.m4a", "-ar 8000"),
        ("a.m4a", "-ar 96000 -movflags faststart"),
        ("a.m4a", "-ar 44100 -movflags frag_keyframe+empty_moov"),
        ("a.m4a", "-ar 44100 -ac 6 -c:a alac"),
        ("a.aac", "-ar 44100"),
        ("a.mka", "-ar 44100 -c:a flac"),
        ("really-mp3.wav", "-f mp3"),
        ("really-m4a.mp3", "-f ipod"),
        ("really-flac.ogg", "-f flac"),
    ],
)
def test_a_click_keeps_its_place(features, clicks, tmp_path, name, options):
    ffmpeg("-i", clicks, *options.split(), tmp_path / name)
    assert_clicks_in_place(features(tmp_path / name, FINE_FRAMES))


def with_cover(sound, path):
    cover = path.with_name("cover.png")
    ffmpeg("-f", "lavfi", "-i", "nullsrc=s=1200x1200,geq=random(1)*255", "-frames:v", 1, cover)
    ffmpeg("-i", cover, "-i", sound, "-map", 0, "-map", 1, "-c:v", "copy", "-disposition:v", "attached_pic", path)
    return path


@pytest.mark.parametrize("extension", ["mp3", "flac", "m4a"])
def test_cover_art_is_passed_over(features, clicks, tmp_path, extension):
    assert_clicks_in_place(features(with_cover(clicks, tmp_path / f"a.{extension}"), FINE_FRAMES))


@pytest.mark.parametrize("container", ["wav", "aiff", "flac", "mp3", "ogg"])
def test_a_file_from_a_pipe_has_no_length_but_is_read(features, clicks, tmp_path, container):
    path = tmp_path / f"piped.{container}"
    path.write_bytes(ffmpeg("-i", clicks, "-f", container, "-"))
    assert_clicks_in_place(features(path, FINE_FRAMES))


def test_joined_mp3s_are_read_past_the_first_header(features, clicks, tmp_path):
    (tmp_path / "twice.mp3").write_bytes(2 * with_cover(clicks, tmp_path / "a.mp3").read_bytes())
    assert features(tmp_path / "twice.mp3", "mel")["times"][-1] == pytest.approx(60, abs=0.2)


@pytest.mark.parametrize("extension", ["mp3", "ogg", "flac"])
def test_decoding_in_parts_leaves_no_seams(features, shared, tmp_path, extension):
    encoded, decoded = tmp_path / f"a.{extension}", tmp_path / "decoded.wav"
    ffmpeg("-i", shared / "data" / "recordings" / "vibe-ace.ogg", "-ar", 44100, "-b:a", "64k", encoded)
    ffmpeg("-i", encoded, "-c:a", "pcm_f32le", decoded)
    ours, ffmpegs = (features(path, "log_mel")["features"][:2600] for path in (encoded, decoded))
    assert np.abs(ours - ffmpegs).max() < 0.1


@pytest.fixture
def refusal(program, tmp_path):
    """What `sectio features` says of a file that it cannot read."""

    def run(path):
        command = [program, "features", path, "--feature", "mel", "-o", tmp_path / "features.npz"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 1
        assert path.name in done.stderr
        return done.stderr

    return run


@pytest.mark.parametrize(
    "encoding", ["wav", "wav -rf64 always", "flac", "aiff", "mp3", "mp3 -write_xing 0", "ogg", "m4a", "aac"]
)
def test_a_cut_off_file_is_refused(refusal, clicks, tmp_path, encoding):
    extension, *options = encoding.split()
    path = tmp_path / f"a.{extension}"
    ffmpeg("-i", clicks, *options, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "cut off" in refusal(path)


def test_joined_mp3s_of_two_rates_are_refused(refusal, clicks, tmp_path):
    path = tmp_path / "joined.mp3"
    path.write_bytes(b"".join(ffmpeg("-i", clicks, "-ar", rate, "-f", "mp3", "-") for rate in (44100, 48000)))
    assert "format changes" in refusal(path)


@pytest.mark.parametrize(
    ("name", "codec", "named"),
    [("a.opus", "libopus", "Opus"), ("a.webm", "libopus", "Opus"), ("a.mp4", "ac3", "AC-3"), ("a.wma", "wmav2", "WMA")],
)
def test_an_unsupported_codec_is_named_with_the_way_out(refusal, clicks, tmp_path, name, codec, named):
    ffmpeg("-i", clicks, "-t", 1, "-c:a", codec, tmp_path / name)
    message = refusal(tmp_path / name)
    assert named in message
    assert "ffmpeg -i" in message
