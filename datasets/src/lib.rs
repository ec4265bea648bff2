//! Annotation formats, the dataset layout and the demo set of sectio.
