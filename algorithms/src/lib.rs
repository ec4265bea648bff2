//! The boundary and grouping methods of sectio.
//!
//! Each method is one file, built from the shared `steps`. [`register`] offers them all under their ids.

mod cbm;
mod controls;
mod fmc2d;
mod foote;
mod scluster;
mod sf;
mod steps;
#[cfg(test)]
mod testing;

pub use controls::{NO_GROUPING, REFERENCE};
use sectio_core::Registry;
pub use steps::similarity::self_similarity;

/// Adds every built-in boundary and grouping method.
pub fn register(registry: &mut Registry) {
    registry
        .add_boundaries::<foote::Foote>()
        .add_boundaries::<sf::StructuralFeatures>()
        .add_boundaries::<scluster::SpectralClustering>()
        .add_boundaries::<cbm::BlockMatching>()
        .add_boundaries::<controls::Uniform>()
        .add_boundaries::<controls::Reference>()
        .add_grouping::<fmc2d::FourierMagnitudes>()
        .add_grouping::<scluster::SpectralClustering>()
        .add_grouping::<controls::NoGrouping>();
}
