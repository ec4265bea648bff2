//! `sectio completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use sectio_core::Result;

use super::{Arguments, Exit, print};

/// Print the script with which a shell completes sectio's commands
#[derive(Args)]
#[command(after_help = "Example:\n  source <(sectio completions bash)")]
pub(super) struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "sectio", &mut script);
        print(script).map(|()| Exit::Done)
    }
}
