//! `scores.csv`, read back as a table.

use std::path::Path;

use sectio_core::{Error, Result};
use sectio_datasets::text::{from_spreadsheet_safe, read_text};
use sectio_evaluation::COLUMNS;
use sectio_evaluation::stats::{Column, Factor, Rows, Table};

/// The columns that say what a cell runs. Swept parameters follow them as `boundaries.kernel`.
pub const AXES: [&str; 4] = ["feature", "sync", "boundaries", "grouping"];
const OTHER_KEYS: [&str; 5] = ["dataset", "track", "annotator", "level", "cell"];

pub struct Scores {
    pub table: Table,
}

impl Scores {
    pub fn read(path: &Path) -> Result<Self> {
        let table = parse(&read_text(path)?).map_err(|error| error.in_file(path))?;
        match AXES.iter().chain(&OTHER_KEYS).find(|key| table.factor(key).is_err()) {
            Some(key) => Err(Error::malformed(format!("the column `{key}` is missing")).in_file(path)),
            None => Ok(Self { table }),
        }
    }

    /// One of the columns that every `scores.csv` has.
    pub fn key(&self, name: &str) -> &Factor {
        self.table.factor(name).expect("the key columns were checked on reading")
    }

    /// The columns of swept parameters.
    pub fn swept(&self) -> impl Iterator<Item = &Factor> {
        let is_swept = |name: &str| name.split_once('.').is_some_and(|(axis, _)| AXES.contains(&axis));
        self.table.factors().iter().filter(move |factor| is_swept(factor.name()))
    }

    /// The grid that most of the rows used. A track without a steady beat falls back to frames.
    pub fn usual_sync(&self, rows: &Rows) -> &str {
        let sync = self.key("sync");
        rows.split(&[sync]).iter().rev().max_by_key(|rows| rows.len()).map_or("", |rows| rows.level(sync))
    }

    /// A column as a factor of an analysis.
    ///
    /// The variants of a swept method become levels of their own, such as `foote (kernel=32)`, but
    /// for the parameters that are among the analysis's `factors`. `sync` is each cell's usual grid.
    pub fn condition(&self, name: &str, factors: &[String]) -> Result<Factor> {
        let column = self.table.factor(name)?;
        if !AXES.contains(&name) {
            return Ok(column.clone());
        }
        let cells = self.table.rows().split(&[self.key("cell")]);
        Ok(self.key("cell").derive(name, |cell| {
            let rows = &cells[cell];
            if name == "sync" {
                return self.usual_sync(rows).to_owned();
            }
            let setting = |swept: &Factor| {
                let parameter = swept.name().strip_prefix(name)?.strip_prefix('.')?;
                let is_shown = !rows.level(swept).is_empty() && !factors.iter().any(|factor| factor == swept.name());
                is_shown.then(|| format!("{parameter}={}", rows.level(swept)))
            };
            match self.swept().filter_map(setting).collect::<Vec<_>>() {
                settings if settings.is_empty() => rows.level(column).to_owned(),
                settings => format!("{} ({})", rows.level(column), settings.join(", ")),
            }
        }))
    }
}

fn parse(text: &str) -> Result<Table> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let (mut factors, mut columns) = (Vec::new(), Vec::new());
    for (position, name) in reader.headers().map_err(Error::malformed)?.iter().enumerate() {
        if COLUMNS.contains(&name) {
            columns.push((position, Column::new(name)));
        } else {
            factors.push((position, Factor::new(name)));
        }
    }
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record).map_err(Error::malformed)? {
        for (position, factor) in &mut factors {
            factor.push(from_spreadsheet_safe(&record[*position]));
        }
        for (position, column) in &mut columns {
            let field = &record[*position];
            let value = (!field.is_empty()).then(|| field.parse()).transpose().map_err(|_| {
                let line = record.position().map_or(0, |position| position.line() as usize);
                Error::malformed(format!("`{}` is `{field}`, which is not a number", column.name())).at_line(line)
            })?;
            column.push(value);
        }
    }
    Ok(Table::new(
        factors.into_iter().map(|(_, factor)| factor).collect(),
        columns.into_iter().map(|(_, column)| column).collect(),
    ))
}
