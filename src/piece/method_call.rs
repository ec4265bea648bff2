//! The stages in which a boundary method or a grouping method runs.

use std::sync::Arc;

use sectio_core::{
    About, Boundaries, BoundaryMethod, Choice, Code, Configured, Error, ErrorKind, Estimate, GridKind, GroupingMethod,
    Groups, Input, Piece, Result,
};
use serde::{Deserialize, Serialize};

use super::stage::Stage;
use super::{Music, NoSections};

/// A method with all that it is handed besides the music. Pipelines that make equal calls share one result.
#[derive(Serialize)]
#[serde(bound = "")]
pub(super) struct MethodCall<'a, T: ?Sized> {
    pub method: &'a Configured<T>,
    /// `None` for a method that does not read the chosen feature.
    pub feature: Option<&'a Choice>,
    /// `None` for a method that uses no time grid.
    pub sync: Option<GridKind>,
    pub seed: u64,
}

/// A method's result, and the time grid on which it was found.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OnGrid<T> {
    pub value: T,
    pub grid: Option<GridKind>,
}

/// A method's boundaries, or why it was not asked for any.
pub(super) type BoundariesOrNone = std::result::Result<Boundaries, NoSections>;

impl<T: ?Sized> MethodCall<'_, T> {
    fn on_input<V>(&self, music: &Music, call: impl FnOnce(&Input) -> Result<V>) -> Result<OnGrid<V>> {
        let seed = seed_for(music, self.seed)?;
        let for_model = music.for_model_of(self.method)?;
        let input = Input::new(
            for_model.as_deref().unwrap_or(music),
            self.feature,
            self.sync.unwrap_or(GridKind::Frame),
            seed,
        )?;
        Ok(OnGrid { value: call(&input)?, grid: self.sync.map(|_| input.grid().kind()) })
    }

    fn is_code_known(&self) -> bool {
        self.method.about.code != Code::Unknown
    }
}

impl MethodCall<'_, dyn BoundaryMethod> {
    pub fn boundaries(&self, music: &Music) -> Result<Arc<OnGrid<BoundariesOrNone>>> {
        run(music, &self.method.about, self)
    }
}

impl Stage<Music> for MethodCall<'_, dyn BoundaryMethod> {
    type Output = OnGrid<BoundariesOrNone>;

    fn compute(&self, music: &Music) -> Result<Self::Output> {
        self.on_input(music, |input| {
            // A method without a time grid is a control or another program, and always runs.
            if self.sync.is_some()
                && let Some(reason) = NoSections::of(music, self.feature)?
            {
                return Ok(Err(reason));
            }
            let found = self.method.plugin.boundaries(input)?;
            Estimate::assemble(0.0, music.duration()?, found.clone(), None).map_err(invalid_result)?;
            Ok(Ok(found))
        })
    }

    fn is_cacheable(&self) -> bool {
        self.is_code_known()
    }
}

impl MethodCall<'_, dyn GroupingMethod> {
    /// `boundaries` include the start and the end.
    pub fn groups(&self, music: &Music, boundaries: &[f64]) -> Result<Arc<OnGrid<Groups>>> {
        run(music, &self.method.about, &Grouping { call: self, boundaries })
    }
}

#[derive(Serialize)]
struct Grouping<'a> {
    call: &'a MethodCall<'a, dyn GroupingMethod>,
    boundaries: &'a [f64],
}

impl Stage<Music> for Grouping<'_> {
    type Output = OnGrid<Groups>;

    fn compute(&self, music: &Music) -> Result<Self::Output> {
        let &[start, ref cuts @ .., end] = self.boundaries else { unreachable!("there is a start and an end") };
        self.call.on_input(music, |input| {
            let groups = self.call.method.plugin.groups(input, self.boundaries)?;
            Estimate::assemble(start, end, cuts.to_vec().into(), Some(groups.clone())).map_err(invalid_result)?;
            Ok(groups)
        })
    }

    fn is_cacheable(&self) -> bool {
        self.call.is_code_known()
    }
}

fn run<S: Stage<Music>>(music: &Music, method: &About, stage: &S) -> Result<Arc<S::Output>> {
    method.check_media(music.media())?;
    music.run(stage).map_err(|error| error.context(&method.id))
}

/// The seed of a method's input on one piece.
pub(crate) fn seed_for(piece: &dyn Piece, seed: u64) -> Result<u64> {
    // The piece's length varies the seed. Unlike a hash, it does not change with tags, markers or the container.
    Ok(seed ^ ((piece.duration()? * 1e3).round() as u64).rotate_left(32))
}

/// What a plugin returned breaks a rule. That is its own failure, and not a fault of the input.
pub(super) fn invalid_result(fault: Error) -> Error {
    fault.with_kind(ErrorKind::Failed).context("the result is not valid")
}
