//! The checks that every plugin must pass: valid output, determinism, silence and very short input.
//!
//! ```no_run
//! let failures = sectio::conformance::check(&sectio::registry(), None);
//! assert!(failures.is_empty(), "{failures:#?}");
//! ```

use std::f64::consts::TAU;
use std::path::Path;

use midly::{Format, Header, MetaMessage, MidiMessage, Timing, TrackEvent, TrackEventKind};
use sectio_algorithms::{NO_GROUPING, REFERENCE};
use sectio_core::{
    About, Catalogue, Choice, Error, ErrorKind, Estimate, GridKind, Input, MediaKind, Piece, Registry, Result,
};
use sectio_features::Recording;

use crate::files::{scratch_folder, write_atomic};
use crate::workers::Worker;
use crate::{Media, Music, Pipeline};

const SAMPLE_RATE: u32 = 22_050;
const BEAT_SECONDS: f64 = 0.5;

/// A test piece, which exists as notes and as sound.
#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    seconds: f64,
    loudness: f32,
}

const CASES: [Case; 5] = [
    Case { name: "a piece in three sections", seconds: 48.0, loudness: 0.5 },
    Case { name: "silence", seconds: 24.0, loudness: 0.0 },
    Case { name: "a clip of 8 s", seconds: 8.0, loudness: 0.5 },
    Case { name: "a clip of 1 s", seconds: 1.0, loudness: 0.5 },
    Case { name: "a clip of 10 ms", seconds: 0.01, loudness: 0.5 },
];

/// Checks the plugins with an id, or all of them, with their default parameters. Each line is one failure.
pub fn check(registry: &Registry, id: Option<&str>) -> Vec<String> {
    let mut failures = Vec::new();
    for (case, media) in CASES.into_iter().flat_map(|case| [(case, MediaKind::Audio), (case, MediaKind::Midi)]) {
        let mut fail =
            |plugin: &str, error: Error| failures.push(format!("{plugin}, on {} as {media}: {error}", case.name));
        let bench = match Bench::new(registry, case, media) {
            Ok(bench) => bench,
            Err(error) => return vec![error.to_string()],
        };
        let applies = |about: &&About| {
            id.is_none_or(|id| id == about.id) && about.media.contains(&media) && about.id != REFERENCE
        };
        for about in abouts(&registry.features).filter(applies) {
            bench.check_feature(about).unwrap_or_else(|error| fail(&format!("feature `{}`", about.id), error));
        }
        for sync in GridKind::ALL {
            let applies = |about: &&About| applies(about) && (about.sync.is_some() || sync == GridKind::Frame);
            for about in abouts(&registry.boundaries).filter(applies) {
                bench
                    .check_boundaries(about, sync)
                    .unwrap_or_else(|error| fail(&format!("boundaries `{}` by {sync}", about.id), error));
            }
            for about in abouts(&registry.groupings).filter(applies) {
                bench
                    .check_grouping(about, sync)
                    .unwrap_or_else(|error| fail(&format!("grouping `{}` by {sync}", about.id), error));
            }
        }
    }
    failures
}

pub(crate) fn abouts<T: ?Sized + 'static>(catalogue: &Catalogue<T>) -> impl Iterator<Item = &About> {
    catalogue.iter().map(|entry| entry.about())
}

/// Two copies of a piece that share no work, one analysed on one thread and one on three.
struct Bench<'a> {
    registry: &'a Registry,
    case: Case,
    copies: [(Music, Worker); 2],
    _folder: tempfile::TempDir,
}

impl<'a> Bench<'a> {
    fn new(registry: &'a Registry, case: Case, media: MediaKind) -> Result<Self> {
        let folder = scratch_folder()?;
        let copy = |threads| Ok((case.music(media, folder.path(), registry)?, Worker::new(threads)?));
        Ok(Self { registry, case, copies: [copy(1)?, copy(3)?], _folder: folder })
    }

    fn twice<T: PartialEq + Send>(&self, work: impl Fn(&Music) -> Result<T> + Sync) -> Result<T> {
        let [first, second] = self.copies.each_ref().map(|(music, worker)| worker.run(|| work(music)));
        let first = first?;
        ensure(first == second?, "two runs gave different results")?;
        Ok(first)
    }

    fn check_feature(&self, about: &About) -> Result<()> {
        let frames = self.twice(|music| music.frames(&Choice::new(&about.id)))?;
        let covers_piece = frames.times()[0] < BEAT_SECONDS && (frames.end() - self.case.seconds).abs() < BEAT_SECONDS;
        ensure(covers_piece, "the rows do not cover the piece")
    }

    fn check_boundaries(&self, about: &About, sync: GridKind) -> Result<()> {
        let pipeline = self.pipeline(&about.id, NO_GROUPING, sync)?;
        // Called directly, because a pipeline would spare it the short and the silent pieces.
        let found =
            self.twice(|music| pipeline.boundaries.plugin.boundaries(&Input::new(music, &pipeline.feature, sync, 0)?))?;
        let estimate = Estimate::assemble(0.0, self.copies[0].0.duration()?, found, None)?;
        let is_invented = self.case.loudness == 0.0 && !about.is_control && !estimate.sections.cuts().is_empty();
        ensure(!is_invented, "it found boundaries where nothing happens")
    }

    fn check_grouping(&self, about: &About, sync: GridKind) -> Result<()> {
        let pipeline = self.pipeline(REFERENCE, &about.id, sync)?;
        // One segment; then some off the grid, with a sliver and an end after the music's.
        for shares in [&[0.0, 1.0][..], &[0.0, 0.001, 0.33, 0.67, 1.0, 1.05]] {
            let given =
                sectio_core::Segmentation::unlabelled(shares.iter().map(|share| share * self.case.seconds).collect())?;
            match self.twice(|music| pipeline.analyse_within(music, &given)) {
                // A command need not label its sections.
                Err(error) if error.kind() == ErrorKind::NotApplicable && !about.code.is_compiled() => {}
                result => drop(result?),
            }
        }
        Ok(())
    }

    fn pipeline(&self, boundaries: &str, grouping: &str, sync: GridKind) -> Result<Pipeline> {
        let pipeline =
            Pipeline::new(self.registry, &Choice::new("pcp"), &Choice::new(boundaries), &Choice::new(grouping))?;
        Ok(Pipeline { sync: Some(sync), ..pipeline })
    }
}

fn ensure(holds: bool, complaint: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::failed(complaint)) }
}

impl Case {
    /// A note on every beat, from one chord in the outer sections and another in the middle one.
    fn pitch(beat: usize) -> u8 {
        [[48, 60, 64, 67], [54, 66, 70, 73]][beat / 32 % 2][beat % 4]
    }

    /// The MIDI is a file in `folder`, since a command can be given nothing else.
    fn music(self, kind: MediaKind, folder: &Path, registry: &Registry) -> Result<Music> {
        if kind == MediaKind::Midi {
            let file = folder.join("case.mid");
            write_atomic(&file, self.midi())?;
            return Ok(Music::new(Media::open(&file)?.value, registry).with_file(&file));
        }
        let sample = |index: usize| {
            let time = index as f64 / f64::from(SAMPLE_RATE);
            let hertz = 440.0 * ((f64::from(Self::pitch((time / BEAT_SECONDS) as usize)) - 69.0) / 12.0).exp2();
            let age = time % BEAT_SECONDS;
            self.loudness * ((TAU * hertz * age).sin() * (-8.0 * age).exp()) as f32
        };
        let samples = (0..(self.seconds * f64::from(SAMPLE_RATE)) as usize).map(sample).collect();
        Ok(Music::new(Media::Audio(Recording::from_samples(samples, SAMPLE_RATE)?), registry))
    }

    fn midi(self) -> Vec<u8> {
        // A tick is a millisecond.
        let (beat, end) = ((BEAT_SECONDS * 1e3) as u32, (self.seconds * 1e3) as u32);
        let event = |delta: u32, message| TrackEvent {
            delta: delta.into(),
            kind: TrackEventKind::Midi { channel: 0.into(), message },
        };
        let mut track = vec![event(
            0,
            MidiMessage::Controller { controller: 7.into(), value: ((self.loudness * 127.0) as u8).into() },
        )];
        for (count, start) in (0..end).step_by(beat as usize).enumerate() {
            let (key, vel) = (Self::pitch(count).into(), 127.into());
            track.extend([
                event(0, MidiMessage::NoteOn { key, vel }),
                event(beat.min(end - start), MidiMessage::NoteOff { key, vel }),
            ]);
        }
        track.push(TrackEvent { delta: 0.into(), kind: TrackEventKind::Meta(MetaMessage::EndOfTrack) });
        let (header, mut bytes) =
            (Header::new(Format::SingleTrack, Timing::Metrical((beat as u16).into())), Vec::new());
        midly::write_std(&header, [&track], &mut bytes).expect("writing to memory cannot fail");
        bytes
    }
}
