//! `sectio plugin`

mod check;
mod new;

use clap::Subcommand;
use sectio_core::{Registry, Result};

use super::Exit;

/// The file of a plugin in Python, within its folder.
const PYTHON_FILE: &str = "plugin.py";

/// Start and check a method of your own
#[derive(Subcommand)]
pub(super) enum Plugin {
    New(new::New),
    Check(check::Check),
}

impl Plugin {
    pub fn execute(self, registry: &Registry) -> Result<Exit> {
        match self {
            Self::New(new) => new.execute(registry),
            Self::Check(check) => check.execute(registry),
        }
    }
}
