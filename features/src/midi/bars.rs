//! Beats and bar lines from the meter events, and whether the music follows them.

use std::f64::consts::TAU;

use midly::Timing;
use sectio_core::{Error, Note, Result, Rhythm, Score, TempoMap};

const MAX_BARS: usize = 100_000;
/// With fewer onsets, no test of their timing is made, and the file's bars are trusted.
const MIN_ONSETS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Meter {
    pub count: u8,
    /// The denominator of the time signature, of which `count` is the numerator.
    pub unit: u8,
}

impl Meter {
    pub(super) const COMMON_TIME: Self = Self { count: 4, unit: 4 };

    /// The beats in a bar, and the quarter notes in a beat. Compound meters beat in threes.
    fn beats(self) -> (usize, f64) {
        let is_compound = self.unit >= 8 && self.count > 3 && self.count.is_multiple_of(3);
        let units = if is_compound { 3 } else { 1 };
        (usize::from(self.count / units), f64::from(units) * 4.0 / f64::from(self.unit))
    }
}

/// The written beats and bars before `end`, which is given in quarter notes. Every meter event starts a bar.
pub(super) fn written(meters: &[(u64, Meter)], ticks_per_quarter: f64, end: f64, tempo: &TempoMap) -> Result<Rhythm> {
    let starts = meters.iter().map(|&(tick, _)| tick as f64 / ticks_per_quarter);
    let ends = starts.clone().skip(1).chain([end]);
    let mut rhythm = Rhythm::default();
    for ((from, to), (_, meter)) in starts.zip(ends).zip(meters) {
        let (beats_per_bar, beat) = meter.beats();
        // The 1e-7 keeps a rounding error from adding a beat just before the next meter event.
        let beats = ((to.min(end) - from) / beat - 1e-7).ceil() as usize;
        for count in 0..beats {
            let time = tempo.seconds(from + count as f64 * beat);
            rhythm.beats.push(time);
            if count % beats_per_bar == 0 {
                rhythm.bars.push(time);
            }
        }
        if rhythm.bars.len() > MAX_BARS {
            return Err(Error::over_limit(format!("a MIDI file may have {MAX_BARS} bars at most")));
        }
    }
    Ok(rhythm)
}

/// The reason why the written bars cannot be those of the music, if there is one.
pub(super) fn reason_to_distrust(timing: Timing, meters: &[(u64, Meter)], notes: &[Note]) -> Option<&'static str> {
    let is_throughout = |count| meters.iter().all(|(_, meter)| *meter == Meter { count, unit: 4 });
    let onsets = onsets(notes);
    if matches!(timing, Timing::Timecode(..)) {
        Some("it is timed in SMPTE frames")
    } else if is_throughout(1) {
        Some("its meter is 1/4 throughout")
    } else if onsets.len() < MIN_ONSETS {
        None
    } else if is_throughout(2) && is_beside_the_grid(&onsets) {
        Some("its meter is 2/4 throughout and its onsets lie beside the beats")
    } else if ignores_the_grid(&onsets) {
        Some("its onsets do not follow its tempo, as in a recorded performance")
    } else {
        None
    }
}

/// Beats at the written tempo, shifted to fall on the notes. This serves a file whose tempo is right and whose meter
/// is wrong. `None` if the notes do not keep that tempo.
pub fn beats_at_written_tempo(score: &Score) -> Option<Vec<f64>> {
    /// How closely the onsets must keep to a grid of sixteenths, where 1 is exact.
    const MIN_RESULTANT_LENGTH: f64 = 0.5;
    /// The fraction of the notes that must start on the beat. At a wrong tempo, each sixteenth would get a quarter.
    const MIN_WEIGHT_ON_BEAT: f64 = 1.0 / 3.0;

    let onsets = onsets(&score.notes);
    let (phase, resultant_length) = mean_phase(&onsets, 4.0);
    // Long notes weigh more, since they tend to fall on beats.
    let mut weights = [0.0; 4];
    for note in &score.notes {
        weights[(4.0 * note.start - phase).round().rem_euclid(4.0) as usize] += (note.end - note.start).min(4.0).sqrt();
    }
    let heaviest = (0..4).max_by(|&a, &b| weights[a].total_cmp(&weights[b]))?;
    let has_beat =
        resultant_length > MIN_RESULTANT_LENGTH && weights[heaviest] > MIN_WEIGHT_ON_BEAT * weights.iter().sum::<f64>();
    let first = ((heaviest as f64 + phase) / 4.0).rem_euclid(1.0);
    let beats =
        (0..).map(|beat| score.tempo.seconds(first + f64::from(beat))).take_while(|&time| time < score.duration);
    (onsets.len() >= MIN_ONSETS && has_beat).then(|| beats.collect())
}

/// The onset times in quarter notes. The notes of a chord count as one.
fn onsets(notes: &[Note]) -> Vec<f64> {
    const CHORD_SPREAD: f64 = 0.06;
    let mut onsets: Vec<f64> = notes.iter().map(|note| note.start).collect();
    onsets.dedup_by(|later, earlier| *later - *earlier < CHORD_SPREAD);
    onsets
}

/// The circular mean of the onsets' phases, on a grid of `division` steps to a quarter note.
///
/// It gives the mean phase, from -0.5 to 0.5 of a step, and the mean resultant length, which is 1 if all phases agree.
fn mean_phase(onsets: &[f64], division: f64) -> (f64, f64) {
    let phases = onsets.iter().map(|onset| (TAU * (onset * division).fract()).sin_cos());
    let (sines, cosines) = phases.fold((0.0, 0.0), |sums, (sine, cosine)| (sums.0 + sine, sums.1 + cosine));
    (f64::atan2(sines, cosines) / TAU, f64::hypot(sines, cosines) / onsets.len() as f64)
}

/// Whether onsets keep the tempo, but at a steady distance from the sixteenths, as in POP909's original files.
///
/// A player who is merely a little late still puts more onsets near the beat than anywhere else.
fn is_beside_the_grid(onsets: &[f64]) -> bool {
    const NEAR: f64 = 1.0 / 16.0;
    let (phase, resultant_length) = mean_phase(onsets, 4.0);
    let near = |place: f64| onsets.iter().filter(|onset| (*onset - place + NEAR).rem_euclid(1.0) < 2.0 * NEAR).count();
    let favours_the_beat = (1..8).all(|eighth| near(0.0) > near(f64::from(eighth) / 8.0));
    phase.abs() > 0.08 && resultant_length > 0.6 && !favours_the_beat
}

/// Whether the onsets' phases are uniform under every usual division of the quarter note, by Rayleigh's test.
fn ignores_the_grid(onsets: &[f64]) -> bool {
    const DIVISIONS: [f64; 7] = [4.0, 2.0, 1.0, 3.0, 6.0, 8.0, 12.0];
    /// The critical value of Rayleigh's statistic, for p = e⁻⁹.
    const SIGNIFICANT: f64 = 9.0;
    /// A floor on the effect size. In a long performance, one passage that happens to match the tempo is significant.
    const MIN_RESULTANT_LENGTH: f64 = 0.08;

    let needed = (SIGNIFICANT / onsets.len() as f64).sqrt().max(MIN_RESULTANT_LENGTH);
    DIVISIONS.into_iter().all(|division| mean_phase(onsets, division).1 < needed)
}
