//! Another program as a method. It is handed files in a scratch folder, and gives back JAMS or `.lab`.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sectio_core::{
    About, Boundaries, BoundaryMethod, Code, GroupingMethod, Groups, Input, MediaFile, MediaKind, Parameters, Registry,
    Result, Segmentation,
};
use sectio_datasets::{EstimateFormat, estimate_to_text, read_annotations, write_npz};
use serde::Serialize;
use serde_json::Value;

use super::{Found, process};
use crate::cache::Key;
use crate::files::{scratch_folder, write_atomic};

/// What may stand in braces, besides a parameter.
pub(crate) const PLACEHOLDERS: [&str; 7] = ["media", "audio", "midi", "features", "boundaries", "output", "seed"];

#[derive(Serialize)]
pub(crate) struct Command {
    pub id: String,
    /// As written, with placeholders.
    #[serde(rename = "command")]
    pub words: Vec<String>,
    /// The file that the first word names.
    #[serde(skip)]
    pub program: PathBuf,
    /// Where it runs.
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(rename = "parameters")]
    pub defaults: Parameters,
    #[serde(skip)]
    pub time_limit: Duration,
    pub code: Code,
}

/// The names in braces. Braces around anything else, as in JSON or an awk program, are text.
pub(crate) fn placeholders(word: &str) -> impl Iterator<Item = &str> {
    let is_name =
        |name: &&str| name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    word.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).filter(is_name)
}

impl Command {
    pub fn uses(&self, placeholder: &str) -> bool {
        self.words.iter().flat_map(|word| placeholders(word)).any(|name| name == placeholder)
    }

    /// Adds it as a grouping and, unless it must be given boundaries, as a boundary method.
    pub fn register(self: &Arc<Self>, registry: &mut Registry) {
        let command = Arc::clone(self);
        let call = move |values: &Parameters| Arc::new(Call { command: Arc::clone(&command), values: values.clone() });
        if !self.uses("boundaries") {
            let call = call.clone();
            registry.boundaries.add_declared(self.about(), self.defaults.clone(), move |values| call(values));
        }
        registry.groupings.add_declared(self.about(), self.defaults.clone(), move |values| call(values));
    }

    fn about(&self) -> About {
        let about = About { code: self.code.clone(), ..About::new(&self.id, self.words.join(" ")) };
        let about = match () {
            () if self.uses("audio") => about.for_media(&[MediaKind::Audio]),
            () if self.uses("midi") => about.for_media(&[MediaKind::Midi]),
            () if self.uses("media") => about.for_media(&[MediaKind::Audio, MediaKind::Midi]),
            () => about,
        };
        if self.uses("features") { about } else { about.without_grid() }
    }
}

/// What `--dry-run` prints.
impl Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, program, folder, words, time_limit, .. } = self;
        write!(f, "{id}: {program:?} with {:?}, in {folder:?}, for up to {} s", &words[1..], time_limit.as_secs_f64())?;
        if self.code == Code::Unknown {
            f.write_str("; never cached, since it names no script and no `depends`")?;
        }
        Ok(())
    }
}

/// A command with a value for each parameter.
struct Call {
    command: Arc<Command>,
    values: Parameters,
}

impl BoundaryMethod for Call {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        self.found(input, &[])?.boundaries(input)
    }
}

impl GroupingMethod for Call {
    fn groups(&self, input: &Input, boundaries: &[f64]) -> Result<Groups> {
        self.found(input, if self.command.uses("boundaries") { boundaries } else { &[] })?.groups(input, boundaries)
    }
}

impl Call {
    /// One run serves for boundaries and groups, and for every feature unless it reads one.
    fn found(&self, input: &Input, boundaries: &[f64]) -> Result<Arc<Found>> {
        let (key, run) = ((&self.command.id, &self.values, boundaries), || self.run(input, boundaries));
        if self.command.uses("features") { input.shared(key, run) } else { input.piece().memo().get(key, run) }
    }

    fn run(&self, input: &Input, boundaries: &[f64]) -> Result<Found> {
        let (Command { words, program, folder, time_limit, .. }, scratch) = (&*self.command, scratch_folder()?);
        let [output, printed, errors] = ["sections", "stdout", "stderr"].map(|name| scratch.path().join(name));
        let fill = |word: &String| {
            let (mut filled, mut rest) = (String::new(), word.as_str());
            for name in placeholders(word) {
                let (before, after) = rest.split_once(&format!("{{{name}}}")).expect("it was found there");
                let value = match name {
                    "output" => output.to_string_lossy().into_owned(),
                    _ => self.value(name, input, boundaries, scratch.path())?,
                };
                (filled, rest) = (filled + before + &value, after);
            }
            Ok(filled + rest)
        };
        let arguments: Vec<String> = words[1..].iter().map(fill).collect::<Result<_>>()?;
        process::run(
            std::process::Command::new(program).args(arguments).current_dir(folder),
            *time_limit,
            &printed,
            &errors,
        )?;

        let (result, what) =
            if self.command.uses("output") { (output, "{output}") } else { (printed, "standard output") };
        let read = read_annotations(&result).and_then(|read| Ok(Found::new(read.value.one("estimate", None)?)));
        read.map_err(|cause| {
            let cause = cause.to_string().replace(&*result.to_string_lossy(), what);
            process::quoting(&errors, format!("the command gave no sections ({cause})"))
        })
    }

    /// What a placeholder stands for. A file is written for it.
    fn value(&self, name: &str, input: &Input, boundaries: &[f64], scratch: &Path) -> Result<String> {
        let MediaFile { extension, bytes } = match name {
            // Many libraries refuse a seed of more than 31 bits.
            "seed" => return Ok((input.seed(&self.command.id) >> 33).to_string()),
            "media" | "audio" | "midi" => input.piece().file()?,
            "features" => {
                let (grid, mut bytes) = (input.grid(), Vec::new());
                let vectors = [("times", &grid.edges()[..grid.steps()]), ("duration", &[grid.duration()])];
                write_npz(&mut bytes, input.rows()?.view(), &vectors)?;
                MediaFile { extension: "npz".to_owned(), bytes }
            }
            "boundaries" => {
                let text =
                    estimate_to_text(EstimateFormat::Lab, &Segmentation::unlabelled(boundaries.to_vec())?.into());
                MediaFile { extension: "lab".to_owned(), bytes: text.into() }
            }
            _ => {
                return Ok(self.values[name]
                    .as_str()
                    .map_or_else(|| Value::to_string(&self.values[name]), str::to_owned));
            }
        };
        // Named by content: a track's name could give its answer away, and tools keep caches of their own by name.
        let path = scratch.join(&Key::of_bytes(&bytes).to_string()[..16]).with_extension(extension);
        write_atomic(&path, bytes).map(|()| path.to_string_lossy().into_owned())
    }
}
