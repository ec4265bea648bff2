//! One annotated track, as a trainable method is given it.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, ErrorKind, Input, Key, Piece, Reference, Result, Score};

/// What a track is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Split {
    /// The model is fitted on it.
    Training,
    /// Settings or an epoch are chosen by it.
    Validation,
}

/// A piece with its references.
pub struct TrainingTrack<'a> {
    /// The name of its dataset in the manifest.
    pub dataset: &'a str,
    /// What it is used for. Only training tracks should be augmented.
    pub split: Split,
    /// One for each chosen annotator and level, and at least one.
    ///
    /// A method that [learns from beats](crate::AboutTraining::learns_from_beats) may get none. Its piece has the annotated beats and bars instead.
    pub references: &'a [Reference<'a>],
    /// The manifest's seed.
    pub seed: u64,
    /// The program that opened the track.
    pub host: &'a dyn TrackHost,
}

impl TrainingTrack<'_> {
    /// The piece, for its notes, its sound or its features.
    pub fn piece(&self) -> &dyn Piece {
        self.host.piece()
    }

    /// The piece with the feature and the time grid that the method gets in a run.
    pub fn input(&self) -> Result<Input<'_>> {
        self.host.maker().input_of(self.piece())
    }

    /// The result of a stage, which comes from the cache if an earlier training computed it.
    pub fn cached<S: TrainingStage>(&self, stage: &S) -> Result<S::Output> {
        let not_cacheable = |cause| Error::from_cause(ErrorKind::Failed, cause).context("this cannot be cached");
        let key = Key::of(&(std::any::type_name::<S>(), stage))?;
        let compute = |piece: &dyn Piece, maker: &dyn PieceMaker| {
            postcard::to_stdvec(&stage.compute(piece, maker)?).map_err(not_cacheable)
        };
        postcard::from_bytes(&self.host.cached(key, &compute)?).map_err(not_cacheable)
    }
}

/// Slow work on one track that is worth caching, such as data augmentation.
///
/// The cache key is made of the stage's own fields, the piece with its beats, and the chosen feature. `compute` is
/// given nothing else, so it cannot read anything that the key lacks.
pub trait TrainingStage: Serialize {
    /// What is kept.
    type Output: Serialize + DeserializeOwned;

    /// Does the work.
    fn compute(&self, piece: &dyn Piece, maker: &dyn PieceMaker) -> Result<Self::Output>;
}

/// Makes pieces of augmented music, whose features and beats are then computed like any other's.
pub trait PieceMaker {
    /// A piece of mono sound.
    fn piece_of_samples(&self, samples: Vec<f32>, sample_rate: u32) -> Result<Box<dyn Piece>>;

    /// A piece of notes.
    fn piece_of_score(&self, score: Score) -> Box<dyn Piece>;

    /// Any piece, with the feature and the time grid that the method gets in a run.
    fn input_of<'a>(&'a self, piece: &'a dyn Piece) -> Result<Input<'a>>;
}

/// The program's side of a [`TrainingTrack`]. A method has no need to call it.
pub trait TrackHost {
    /// The track's music.
    fn piece(&self) -> &dyn Piece;

    /// What makes its input, and is handed to its stages.
    fn maker(&self) -> &dyn PieceMaker;

    /// The bytes that `compute` gives for this track. `stage` stands for all else that they depend on.
    fn cached(&self, stage: Key, compute: &ComputeBytes) -> Result<Arc<Vec<u8>>>;
}

/// [`TrainingStage::compute`], with its output encoded.
pub type ComputeBytes<'a> = dyn Fn(&dyn Piece, &dyn PieceMaker) -> Result<Vec<u8>> + 'a;
