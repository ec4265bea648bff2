//! What a manifest asks to have tested.

use sectio_evaluation::stats::{Design, SumOfSquares};
use serde::{Deserialize, Serialize};

/// One analysis of variance, with its interaction plot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Analysis {
    /// A metric's column.
    pub response: String,
    /// Columns that say which score a row holds. The first gives the plot's lines, the second its
    /// horizontal axis, and the rest its panels.
    pub factors: Vec<String>,
    /// The name of its files. Left out, it is made of the response and the factors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Repeated measures, unless given.
    #[serde(default)]
    pub design: Design,
    /// Type 2, unless given.
    #[serde(default)]
    pub ss_type: SumOfSquares,
}

impl Analysis {
    /// Such as `hr3_f by boundaries × feature`.
    pub fn title(&self) -> String {
        format!("{} by {}", self.response, self.factors.join(" × "))
    }

    pub(super) fn file_name(&self) -> String {
        let given = self.name.clone().filter(|name| !name.is_empty());
        given.unwrap_or_else(|| format!("{}-by-{}", self.response, self.factors.join("-")))
    }
}
