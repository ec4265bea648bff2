//! Annotation formats, the dataset layout and the demo set of sectio.
//!
//! Readers take files as people save them. What is odd but clear in meaning is repaired and listed; what is
//! ambiguous is an error that names the place.

mod annotations;
pub mod demo;
mod layout;
mod msaf;
mod npz;
mod splits;
pub mod synth;
pub mod text;

pub use annotations::{
    AnnotatedLevel, Annotations, Annotator, EstimateFormat, NamedEstimate, check_length, estimate_to_text,
    estimates_to_jams, read_annotations, read_beats,
};
pub use layout::{Dataset, REFERENCE_EXTENSIONS, Track};
pub use msaf::{MsafFeatures, MsafFile};
pub use npz::{read_features, write_npz};
pub use splits::Part;
