//! Errors, and repairs of input that was odd but clear in meaning.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The result of anything in sectio that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// The input is not what it claims to be.
    Malformed,
    /// The input is valid, but sectio cannot read it.
    Unsupported,
    /// The input is past a stated limit.
    OverLimit,
    /// The combination has no meaning, such as MFCC of a MIDI file. A run skips it.
    NotApplicable,
    /// A wrong id, parameter, option or manifest.
    Usage,
    /// A method could not give a valid result.
    Failed,
}

/// A cause, with the file and line where they are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    line: Option<usize>,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), file: None, line: None }
    }

    /// See [`ErrorKind::Io`].
    pub fn io(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::new(ErrorKind::Io, cause).in_file(path)
    }

    /// See [`ErrorKind::Malformed`].
    pub fn malformed(message: impl Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    /// See [`ErrorKind::Unsupported`].
    pub fn unsupported(message: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// See [`ErrorKind::OverLimit`].
    pub fn over_limit(message: impl Display) -> Self {
        Self::new(ErrorKind::OverLimit, message)
    }

    /// See [`ErrorKind::NotApplicable`].
    pub fn not_applicable(message: impl Display) -> Self {
        Self::new(ErrorKind::NotApplicable, message)
    }

    /// See [`ErrorKind::Usage`].
    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// See [`ErrorKind::Failed`].
    pub fn failed(message: impl Display) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// Names the file, unless a deeper step already has.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.file.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Names the line (from 1), unless a deeper step already has.
    #[must_use]
    pub fn at_line(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }

    /// Drops the line, for input that the user never saw as lines.
    #[must_use]
    pub fn without_line(self) -> Self {
        Self { line: None, ..self }
    }

    /// Says what was being done, in front of the cause.
    #[must_use]
    pub fn context(mut self, context: impl Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}, line {line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A usage error for a name that is not among `known`, which suggests the nearest one.
pub fn unknown_name<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    const MOST_LISTED: usize = 20;
    let known: Vec<&str> = known.into_iter().collect();
    let lower = name.to_lowercase();
    let likeness = |other: &str| strsim::jaro_winkler(&lower, &other.to_lowercase());
    let hint = match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => "there are none".to_owned(),
        Some(nearest) if known.len() == 1 || known.len() > MOST_LISTED => format!("did you mean `{nearest}`?"),
        Some(nearest) => format!("did you mean `{nearest}`? (known: {})", known.join(", ")),
    };
    Error::usage(format!("unknown {what} `{name}`; {hint}"))
}

/// Something that a reader put right. Whoever opened the file lists it, with the file's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repair {
    /// Where in the file, such as `line 7` or `track 2, 31.5 s`.
    pub place: String,
    /// What was wrong and what was done.
    pub action: String,
}

impl Repair {
    /// A repair at a place.
    pub fn new(place: impl Display, action: impl Display) -> Self {
        Self { place: place.to_string(), action: action.to_string() }
    }
}

impl Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.action)
    }
}

/// What a reader found, and the repairs that it took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repaired<T> {
    /// The content.
    pub value: T,
    /// Empty for a clean file.
    pub repairs: Vec<Repair>,
}
