//! Where a piece's beats and bars come from: its MIDI file, the user, or a beat tracker.

use std::path::Path;
use std::sync::Arc;

use sectio_core::{
    BeatTracker, Choice, Configured, Error, MediaKind, Piece, Registry, Repaired, Result, Rhythm, unknown_name,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::method_call::invalid_result;
use super::stage::Stage;
use super::{Media, Music, read_rhythm};

/// The id of the tracker that is used unless another is named.
pub(crate) const DEFAULT_TRACKER: &str = sectio_algorithms::tactus::ID;

/// Where beats and bars come from.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub enum Beats {
    /// A MIDI file's own where it has them, and otherwise those of the default tracker.
    #[default]
    Found,
    /// Those of this tracker, even where a MIDI file has its own.
    Tracked(Configured<dyn BeatTracker>),
    /// These. If they have no bars, those are a MIDI file's own, or else the default tracker finds them.
    Given(Rhythm),
    /// These and no others: a method that needs more is skipped.
    Only(Rhythm),
}

impl Beats {
    /// The beats that a user names: a file, or else a tracker as `id` or `id:name=value`.
    pub fn named(name: &Path, registry: &Registry) -> Result<Repaired<Self>> {
        let choice = name.to_str().filter(|_| !name.exists()).and_then(|text| text.parse::<Choice>().ok());
        match choice {
            Some(choice) if registry.trackers.get(&choice.id).is_ok() => {
                Ok(Repaired { value: Self::Tracked(registry.trackers.configure(&choice)?), repairs: Vec::new() })
            }
            Some(choice) if !choice.id.contains(['.', '/', '\\']) => {
                let trackers = registry.trackers.abouts().map(|about| about.id.as_str());
                Err(unknown_name("file or beat tracker", &choice.id, trackers))
            }
            _ => read_rhythm(name).map(|read| Repaired { value: Self::Given(read.value), repairs: read.repairs }),
        }
    }

    pub(super) fn tracker(&self) -> Option<&Configured<dyn BeatTracker>> {
        if let Self::Tracked(tracker) = self { Some(tracker) } else { None }
    }

    /// What is stored beside an estimate, unless these are the default beats.
    pub(super) fn describe(&self) -> Option<Value> {
        match self {
            Self::Found => None,
            Self::Tracked(tracker) => Some(json!(tracker.choice)),
            Self::Given(_) => Some(json!({ "id": "given" })),
            Self::Only(_) => Some(json!({ "id": "reference" })),
        }
    }
}

impl Music {
    pub(super) fn find_beats(&self) -> Result<Arc<Vec<f64>>> {
        let beats = match (self.source_of_beats()?, self.written_rhythm()) {
            (Beats::Only(rhythm), _) => required(&rhythm.beats, "beats")?,
            (Beats::Given(rhythm), _) | (Beats::Found, Some(rhythm)) => rhythm.beats.clone(),
            (Beats::Found, None) if self.media() == MediaKind::Features => return self.content.stored_beats(),
            (Beats::Found | Beats::Tracked(_), _) => self.run(&Tracking)?.beats.clone(),
        };
        Ok(Arc::new(beats))
    }

    pub(super) fn find_bars(&self) -> Result<Arc<Vec<f64>>> {
        let known = self.given_or_written_bars();
        match self.source_of_beats()? {
            Beats::Only(rhythm) => required(&rhythm.bars, "bars").map(Arc::new),
            Beats::Tracked(_) => self.run(&BarFinding),
            // Without audio or MIDI, the default tracker has nothing to find bars in.
            _ if !known.is_empty() || self.media() == MediaKind::Features => Ok(Arc::new(known.to_vec())),
            _ => self.run(&BarFinding),
        }
    }

    /// The bar lines that were not estimated. A piece whose beats are tracked on request has none.
    pub(super) fn given_or_written_bars(&self) -> &[f64] {
        match &self.settings.beats {
            Some(Beats::Given(rhythm) | Beats::Only(rhythm)) if !rhythm.bars.is_empty() => &rhythm.bars,
            Some(Beats::Tracked(_)) => &[],
            _ => self.written_rhythm().map_or(&[], |written| &written.bars),
        }
    }

    /// The id of the tracker whose beats a method gets, unless they are given or written or the user named the tracker.
    pub(super) fn tracker_for<T: ?Sized>(&self, method: &Configured<T>) -> Option<String> {
        let is_tracked = self.uses_default_tracker() && matches!(self.settings.beats, Some(Beats::Found));
        let for_model = self.for_model_of(method).ok().flatten();
        let tracker = for_model.as_deref().unwrap_or(self).settings.trackers.first();
        tracker.filter(|_| is_tracked && method.about.sync.is_some()).map(|tracker| tracker.about.id.clone())
    }

    /// Whether the default tracker gives its beats, or the bars among given beats.
    pub(super) fn uses_default_tracker(&self) -> bool {
        let lacks_some = matches!(self.settings.beats, Some(Beats::Found | Beats::Given(_)));
        lacks_some && self.media() != MediaKind::Features && self.written_rhythm().is_none()
    }

    fn written_rhythm(&self) -> Option<&Rhythm> {
        if let Media::Midi(score) = self.content.media() { score.rhythm.as_ref() } else { None }
    }

    fn source_of_beats(&self) -> Result<&Beats> {
        self.settings.beats.as_ref().ok_or_else(|| Error::failed("a beat tracker cannot ask for beats or bars"))
    }

    /// Calls the chosen tracker, or else the default one, on the piece without its beats.
    fn call_tracker(&self, call: impl FnOnce(&dyn BeatTracker, &dyn Piece) -> Result<Rhythm>) -> Result<Rhythm> {
        let tracker = self.source_of_beats()?.tracker().or(self.settings.trackers.first());
        let Configured { about, plugin, .. } =
            tracker.ok_or_else(|| Error::not_applicable("the registry has no default beat tracker"))?;
        about.check_media(self.media())?;
        let rhythm = call(&**plugin, &self.without_beats()).map_err(|error| error.context(&about.id))?;
        rhythm.check().map_err(|fault| invalid_result(fault).context(&about.id))?;
        Ok(rhythm)
    }
}

/// The tracker's beats, with its bars if it finds both at once.
#[derive(Serialize)]
struct Tracking;

impl Stage<Music> for Tracking {
    type Output = Rhythm;

    fn compute(&self, music: &Music) -> Result<Rhythm> {
        music.call_tracker(|tracker, piece| tracker.track(piece))
    }
}

/// The tracker's bars, among its own beats or among given ones.
#[derive(Serialize)]
struct BarFinding;

impl Stage<Music> for BarFinding {
    type Output = Vec<f64>;

    fn compute(&self, music: &Music) -> Result<Vec<f64>> {
        let Rhythm { beats, bars } = match music.source_of_beats()? {
            Beats::Given(given) => given.clone(),
            _ => Rhythm::clone(&*music.run(&Tracking)?),
        };
        if !bars.is_empty() {
            return Ok(bars);
        }
        let found = music
            .call_tracker(|tracker, piece| Ok(Rhythm { bars: tracker.find_bars(piece, &beats)?, beats: Vec::new() }))?;
        Ok(found.bars)
    }
}

fn required(times: &[f64], what: &str) -> Result<Vec<f64>> {
    if times.is_empty() {
        return Err(Error::not_applicable(format!("neither the reference nor a MIDI file gives {what}")));
    }
    Ok(times.to_vec())
}
