//! Music structure analysis: finds the sections of a piece in audio or MIDI, and compares the methods that do so.
//!
//! A [`Pipeline`] analyses one piece of [`Music`]:
//!
//! ```no_run
//! use sectio::{Choice, Media, Music, Pipeline};
//!
//! let registry = sectio::registry();
//! let music = Music::new(Media::open("song.mp3".as_ref())?.value, &registry);
//! let foote = Choice::new("foote").with("kernel", 32);
//! let pipeline = Pipeline::new(&registry, &Choice::new("mfcc"), &foote, &Choice::new("fmc2d"))?;
//! for section in pipeline.analyse(&music)?.estimate.sections.segments() {
//!     println!("{:.2} {}", section.start, section.label);
//! }
//! # Ok::<(), sectio::Error>(())
//! ```
//!
//! A [`Plan`] runs a manifest's whole grid:
//!
//! ```no_run
//! let plan = sectio::Plan::from_file("experiments/quickstart.toml", &sectio::registry())?;
//! println!("{}", plan.run(&Default::default())?.report);
//! # Ok::<(), sectio::Error>(())
//! ```

// `say!` stands in for `eprintln!`, which panics where standard error is closed.
#![deny(clippy::print_stderr)]

mod cache;
pub mod cli;
mod compare;
pub mod conformance;
mod csv_text;
mod extract;
pub mod figures;
mod files;
mod manifest;
mod music;
mod open;
mod outside;
mod overwrite;
mod pipeline;
mod plan;
mod plot;
mod program;
mod progress;
mod references;
pub mod report;
mod run;
mod sonify;
mod stages;
mod stored;
mod train;
mod workers;

pub use ndarray;
pub use sectio_core::*;
pub use {
    sectio_algorithms as algorithms, sectio_datasets as datasets, sectio_evaluation as evaluation,
    sectio_features as features,
};

pub use cache::{Cache, CacheUse};
pub use compare::compare;
pub use extract::extract;
pub use music::{Beats, Media, Music};
pub use open::read_rhythm;
pub use overwrite::check_named_output;
pub use pipeline::{Analysed, Pipeline};
pub use plan::Plan;
pub use plot::plot;
pub use program::Program;
pub use references::read_reference;
pub use run::{Outcome, Problem, RunOptions, Shard, Status};
pub use sonify::sonify;
pub use stored::StoredFeatures;
pub use train::{Trained, Training};
pub use workers::{Stop, in_background, with_threads};

/// Every built-in feature and method. Add your own to it.
pub fn registry() -> Registry {
    let mut registry = Registry::empty();
    features::register(&mut registry);
    algorithms::register(&mut registry);
    registry
}
