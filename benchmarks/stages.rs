//! Times each stage in process on one thread, and prints the seconds as JSON. `compare.py` puts the peers beside them.
//!
//! `cargo bench --bench stages -- AUDIO ANNOTATIONS.jams`

mod times;

use std::sync::Arc;

use sectio::datasets::read_annotations;
use sectio::evaluation::{Options, Reference, score};
use sectio::features::{Recording, estimate_beats};
use sectio::{
    About, Audio, Choice, Estimate, Features, GridKind, Input, Media, MediaKind, Memo, Music, Piece, Registry, Result,
};
use serde_json::Value;

use self::times::Times;

const SAMPLE_RATE: u32 = 22_050;
/// How many segments a grouping is given for each minute of music.
const SEGMENTS_PER_MINUTE: f64 = 3.0;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [audio, annotations] = &arguments[..] else {
        eprintln!("usage: cargo bench --bench stages -- AUDIO ANNOTATIONS.jams");
        return Ok(());
    };
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .map_err(sectio::Error::failed)?;
    let (registry, mut times) = (sectio::registry(), Times::default());
    let samples = Recording::open(audio).samples(SAMPLE_RATE)?;
    let recording = || Recording::from_samples(samples.to_vec(), SAMPLE_RATE);

    times.measure("beats", recording, |recording| estimate_beats(recording))?;
    for entry in registry.features.iter().filter(|entry| entry.about().media.contains(&MediaKind::Audio)) {
        let feature = registry.features.configure(&Choice::new(&entry.about().id))?;
        times.measure(&format!("feature {}", feature.about.id), recording, |recording| {
            feature.plugin.of_audio(recording)
        })?;
    }
    time_methods(&mut times, &registry, &Music::new(Media::Audio(recording()?), &registry))?;
    time_metrics(&mut times, annotations)?;
    println!("{}", Value::from(times.0));
    Ok(())
}

fn time_methods(times: &mut Times, registry: &Registry, music: &Music) -> Result<()> {
    let (pcp, duration) = (Choice::new("pcp"), music.duration()?);
    let fresh = || Ok(FeaturesGiven { music, memo: Memo::default() });
    let segments = (duration / 60.0 * SEGMENTS_PER_MINUTE).ceil() as u32;
    let even: Vec<f64> = (0..=segments).map(|edge| duration * f64::from(edge) / f64::from(segments)).collect();
    let is_timed = |about: &&About| !about.is_control && about.media.contains(&MediaKind::Audio);
    for about in registry.boundaries.iter().map(|entry| entry.about()).filter(is_timed) {
        let (method, sync) =
            (registry.boundaries.configure(&Choice::new(&about.id))?, about.sync.unwrap_or(GridKind::Frame));
        times.measure(&format!("boundaries {}", about.id), fresh, |piece| {
            method.plugin.boundaries(&Input::new(piece, &pcp, sync, 0)?)
        })?;
    }
    for about in registry.groupings.iter().map(|entry| entry.about()).filter(is_timed) {
        let (method, sync) =
            (registry.groupings.configure(&Choice::new(&about.id))?, about.sync.unwrap_or(GridKind::Frame));
        times.measure(&format!("grouping {}", about.id), fresh, |piece| {
            method.plugin.groups(&Input::new(piece, &pcp, sync, 0)?, &even)
        })?;
    }
    Ok(())
}

fn time_metrics(times: &mut Times, annotations: &str) -> Result<()> {
    let annotators = read_annotations(annotations)?.value.annotators;
    let (truth, found) = (&annotators[0], &annotators[1]);
    let (reference, estimate) = (&truth.levels[0].segments, Estimate::from(found.levels[0].segments.clone()));
    let options = Options::default();
    times.measure("metrics flat", || Ok(()), |()| Ok(score(&reference.into(), &estimate, &options)))?;

    let hierarchy = truth.hierarchy();
    let reference = Reference { hierarchy: hierarchy.as_ref(), ..reference.into() };
    let estimate = Estimate { hierarchy: found.hierarchy(), ..estimate };
    times.measure("metrics hierarchy", || Ok(()), |()| Ok(score(&reference, &estimate, &options)))
}

/// Music that keeps its features and beats from round to round, but nothing that a method fitted.
struct FeaturesGiven<'a> {
    music: &'a Music,
    memo: Memo,
}

impl Piece for FeaturesGiven<'_> {
    fn media(&self) -> MediaKind {
        self.music.media()
    }

    fn duration(&self) -> Result<f64> {
        self.music.duration()
    }

    fn beats(&self) -> Result<Arc<Vec<f64>>> {
        self.music.beats()
    }

    fn bars(&self) -> Result<Arc<Vec<f64>>> {
        self.music.bars()
    }

    fn frames(&self, feature: &Choice) -> Result<Arc<Features>> {
        self.music.frames(feature)
    }

    fn known_bars(&self) -> Vec<f64> {
        self.music.known_bars()
    }

    fn audio(&self) -> Result<&dyn Audio> {
        self.music.audio()
    }

    fn memo(&self) -> &Memo {
        &self.memo
    }
}
