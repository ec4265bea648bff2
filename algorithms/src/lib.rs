//! The boundary and grouping methods of sectio.
