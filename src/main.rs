//! sectio
fn main() {}
