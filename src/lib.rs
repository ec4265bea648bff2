//! sectio
