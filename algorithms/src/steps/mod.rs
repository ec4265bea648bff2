//! The steps from which the methods are built.

pub(crate) mod eigen;
pub(crate) mod filters;
pub(crate) mod kmeans;
pub(crate) mod neighbours;
pub(crate) mod peaks;
pub(crate) mod rows;
pub(crate) mod similarity;
