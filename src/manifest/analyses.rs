//! `[[analyses]]` and `[report]`

use sectio_core::{Result, unknown_name};
use sectio_evaluation::COLUMNS;

use super::node::{Node, optional};
use super::plain;
use crate::report::{Analysis, ReportSettings};
use crate::run::KEY_COLUMNS;

/// `swept` are the columns of the swept parameters.
pub(super) fn read(table: Node, swept: &[String]) -> Result<Analysis> {
    let [response, factors, only, name, design, ss_type] =
        table.fields(["response", "factors", "only", "name", "design", "ss_type"])?;
    let mut analysis = Analysis {
        response: metrics(table.require(response, "response")?)?,
        name: optional(name)?,
        design: optional(design)?.unwrap_or_default(),
        ss_type: optional(ss_type)?.unwrap_or_default(),
        ..Analysis::default()
    };

    let columns = || KEY_COLUMNS.into_iter().chain(swept.iter().map(String::as_str));
    let check_column = |node: Node, name: &str| match columns().find(|&column| column == name) {
        Some(_) => Ok(()),
        None if name == "metric" => Err(node.error("`metric` is a factor only where `response` lists several metrics")),
        None => Err(node.blame(unknown_name("factor", name, columns()))),
    };
    for node in table.require(factors, "factors")?.items()? {
        let name: String = node.read()?;
        if !analysis.is_made_of_responses(&name) {
            check_column(node, &name)?;
        }
        analysis.factors.push(name);
    }
    for node in only.map_or(Ok(Vec::new()), |only| only.entries())? {
        check_column(node, node.key)?;
        let levels = node.items()?.iter().map(|level| Ok(plain(&level.read()?))).collect::<Result<_>>()?;
        analysis.only.insert(node.key.to_owned(), levels);
    }
    analysis.check().map_err(|error| table.blame(error))?;
    Ok(analysis)
}

/// `None` for a table that sets nothing.
pub(super) fn report_settings(table: Node) -> Result<Option<ReportSettings>> {
    let [Some(list)] = table.fields(["metrics"])? else { return Ok(None) };
    let metrics = metrics(list)?;
    match (1..metrics.len()).find(|&index| metrics[..index].contains(&metrics[index])) {
        Some(twice) => Err(list.error(format!("`{}` is given twice", metrics[twice]))),
        None => Ok(Some(ReportSettings { metrics })),
    }
}

fn metrics(list: Node) -> Result<Vec<String>> {
    let known: Vec<(&str, String)> = COLUMNS.iter().map(|&column| (column, column.to_owned())).collect();
    list.items()?.iter().map(|node| node.one_of(&known)).collect()
}
