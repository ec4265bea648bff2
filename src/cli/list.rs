//! `sectio list`

use std::fmt::{self, Display};

use clap::Args;
use sectio_core::{About, Catalogue, Parameter, Registry, Result};
use sectio_evaluation::COLUMNS;
use serde::Serialize;

use super::{Exit, print, print_json};

/// Show the features, methods and metrics, with their parameters
#[derive(Args)]
#[command(after_help = "Example:\n  sectio list --json")]
pub(super) struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing<'a> {
    features: Vec<Listed<'a>>,
    boundaries: Vec<Listed<'a>>,
    grouping: Vec<Listed<'a>>,
    metrics: &'a [&'a str],
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    about: &'a About,
    parameters: &'a [Parameter],
}

impl List {
    pub fn execute(self, registry: &Registry) -> Result<Exit> {
        let listing = Listing {
            features: listed(&registry.features),
            boundaries: listed(&registry.boundaries),
            grouping: listed(&registry.groupings),
            metrics: COLUMNS,
        };
        if self.json { print_json(&listing) } else { print(listing.to_string()) }.map(|()| Exit::Done)
    }
}

fn listed<T: ?Sized + 'static>(catalogue: &Catalogue<T>) -> Vec<Listed<'_>> {
    catalogue.iter().map(|entry| Listed { about: entry.about(), parameters: entry.parameters() }).collect()
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (heading, plugins) in
            [("Features", &self.features), ("Boundaries", &self.boundaries), ("Grouping", &self.grouping)]
        {
            writeln!(f, "{heading}\n")?;
            plugins.iter().try_for_each(|plugin| writeln!(f, "{plugin}"))?;
        }
        writeln!(f, "Metrics\n")?;
        self.metrics.chunks(8).try_for_each(|line| writeln!(f, "  {}", line.join(" ")))
    }
}

impl Display for Listed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let media: Vec<&str> = self.about.media.iter().map(|kind| kind.as_str()).collect();
        writeln!(f, "  {:<10} {} [{}]", self.about.id, self.about.summary, media.join(", "))?;
        if let Some(citation) = &self.about.citation {
            writeln!(f, "{:13}{citation}", "")?;
        }
        for parameter in self.parameters {
            let setting = format!("{} = {}", parameter.name, crate::manifest::plain(&parameter.default));
            let range = parameter.range().map(|range| format!(" ({range})")).unwrap_or_default();
            writeln!(f, "{:13}{setting:<21} {}{range}", "", parameter.description)?;
        }
        Ok(())
    }
}
