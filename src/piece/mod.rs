//! One piece of music: opening it, the stages of its analysis, the cache, and the pipeline from music to sections.

mod beats;
mod cache;
mod content;
pub(crate) mod embeddings;
mod extract;
mod hashed;
mod imported;
mod method_call;
mod music;
mod no_sections;
mod open;
mod pipeline;
mod sonify;
mod sources;
mod stage;
mod stored;

pub use self::beats::Beats;
pub(crate) use self::beats::DEFAULT_TRACKER;
pub use self::cache::{Cache, CacheUse};
pub use self::content::Media;
pub use self::extract::extract;
pub(crate) use self::hashed::{Hashed, MediaFiles, PieceFiles};
pub(crate) use self::imported::ImportedEstimate;
pub(crate) use self::method_call::seed_for;
pub use self::music::Music;
pub use self::no_sections::NoSections;
pub use self::open::read_rhythm;
pub(crate) use self::pipeline::Given;
pub use self::pipeline::{Analysed, Pipeline};
pub use self::sonify::sonify;
pub use self::sources::{BoundarySource, GroupingSource};
pub(crate) use self::sources::{NO_GROUPING, REFERENCE, reserved_ids};
pub(crate) use self::stage::Stage;
pub(crate) use self::stored::LengthSource;
pub use self::stored::StoredFeatures;
