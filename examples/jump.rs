//! The `sectio` command with one more boundary method.
use schemars::JsonSchema;
use sectio::{About, Boundaries, BoundaryMethod, Input, Plugin, Result};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Method {
    /// By how much a change must exceed those around it.
    margin: f32,
}

impl Plugin for Method {
    fn about() -> About {
        About::new("jump", "Cuts where the feature changes most within eight steps")
    }
}

impl BoundaryMethod for Method {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        let rows = input.rows()?;
        let change = |step: usize| (&rows.row(step) - &rows.row(step - 1)).abs().sum();
        let is_peak = |&at: &usize| (at - 8..=at + 8).all(|near| near == at || change(near) + self.margin < change(at));
        Ok(input.grid().cuts_at((9..rows.nrows().saturating_sub(8)).filter(is_peak)).into())
    }
}

fn main() -> std::process::ExitCode {
    sectio::cli::main(sectio::registry().add_boundaries::<Method>(), std::env::args_os()).into()
}
