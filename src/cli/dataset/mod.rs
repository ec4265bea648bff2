//! `sectio dataset`

use clap::Subcommand;
use sectio_core::Result;

use super::Exit;

/// Import, check and study datasets
#[derive(Subcommand)]
pub(super) enum Dataset {}

impl Dataset {
    pub fn execute(self) -> Result<Exit> {
        match self {}
    }
}
