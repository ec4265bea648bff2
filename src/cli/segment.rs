//! `sectio segment`

use std::collections::HashMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use sectio_algorithms::{REFERENCE, formnet};
use sectio_core::{Choice, Error, Estimate, GridKind, Registry, Result};
use sectio_datasets::{EstimateFormat, NamedEstimate, estimate_to_text, estimates_to_jams};

use super::options::{BeatsFile, Jobs, check_extension};
use super::{Exit, print};
use crate::files::{check_not_input, has_extension, write_atomic};
use crate::{Analysed, Pipeline, plot, sonify, workers};

const EXAMPLES: &str = "Examples:
  sectio segment song.mp3
  sectio segment song.mid --boundaries formnet:grain=1 --plot song.png
  sectio segment song.flac --boundaries foote:kernel=32 --grouping fmc2d
  sectio segment album/*.flac -o sections/";

/// Find the sections of audio or MIDI files
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Segment {
    /// Audio, MIDI or .npz feature files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Boundary method, as ID or ID:NAME=VALUE,... (see `sectio list`)
    #[arg(long, value_name = "ID", default_value = formnet::ID)]
    boundaries: Choice,
    /// Grouping method
    #[arg(long, value_name = "ID", default_value = formnet::ID)]
    grouping: Choice,
    /// Feature for the methods that read one, and for the plot [default: pcp]
    #[arg(long, value_name = "ID")]
    feature: Option<Choice>,
    /// Time grid [default: the one that each method was designed for]
    #[arg(long, value_name = "frame|beat|bar")]
    sync: Option<GridKind>,
    #[command(flatten)]
    beats: BeatsFile,
    #[command(flatten)]
    jobs: Jobs,
    /// Also write a .jams, .lab, .csv or .json file, or a folder with one file for each input
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Format of the files in an output folder
    #[arg(long, value_enum, default_value = "jams", requires = "output")]
    format: Format,
    /// Print names such as verse and chorus in a fourth column [default: only in a terminal]
    #[arg(long)]
    names: bool,
    /// Draw the self-similarity matrix with the sections, as .svg or .png
    #[arg(long, value_name = "OUT")]
    plot: Option<PathBuf>,
    /// Write the music with a click at each boundary, as .wav
    #[arg(long, value_name = "OUT")]
    sonify: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Jams,
    Lab,
    Csv,
    Json,
}

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Jams => "jams",
            Self::Lab => "lab",
            Self::Csv => "csv",
            Self::Json => "json",
        }
    }
}

/// An input file, and where its result is saved.
struct Job<'a> {
    file: &'a Path,
    output: Option<(PathBuf, Format)>,
}

impl Segment {
    pub fn execute(self, registry: &Registry) -> Result<Exit> {
        let feature = self.feature.clone().unwrap_or_else(|| Choice::new("pcp"));
        let pipeline =
            Pipeline { sync: self.sync, ..Pipeline::new(registry, &feature, &self.boundaries, &self.grouping)? };
        if self.feature.is_some() && !pipeline.reads_feature() && self.plot.is_none() {
            eprintln!("note: neither method reads --feature; one that does is --boundaries sf");
        }
        self.check()?;
        let results = workers::map(&self.plan_jobs()?, self.jobs.count(), |job, worker| {
            Ok(worker.run(|| self.segment(job, &pipeline, registry)).map_err(|error| error.in_file(job.file)))
        })?;
        let shows_names = self.names || std::io::stdout().is_terminal();
        let lines = |estimate| {
            estimate_to_text(if shows_names { EstimateFormat::NamedLab } else { EstimateFormat::Lab }, estimate)
        };
        for (file, result) in self.files.iter().zip(&results) {
            match result {
                Ok(estimate) if self.files.len() > 1 => print(format!("# {}\n{}", file.display(), lines(estimate)))?,
                Ok(estimate) => print(lines(estimate))?,
                Err(error) => eprintln!("error: {error}"),
            }
        }
        Ok(Exit::failed_if(results.iter().any(Result::is_err)))
    }

    fn check(&self) -> Result<()> {
        if self.boundaries.id == REFERENCE {
            return Err(Error::usage("`reference` boundaries come from a dataset's annotations: use `sectio run`"));
        }
        for (option, path) in [("--plot", &self.plot), ("--sonify", &self.sonify), ("--beats", &self.beats.beats)] {
            if path.is_some() && self.files.len() > 1 {
                return Err(Error::usage(format!("{option} goes with one file, not {}", self.files.len())));
            }
        }
        if let Some(sound) = &self.sonify {
            check_extension("--sonify", sound, &["wav"])?;
            check_not_input(sound, &self.files)?;
        }
        self.plot.iter().try_for_each(|plot| check_extension("--plot", plot, &["svg", "png"]))
    }

    fn plan_jobs(&self) -> Result<Vec<Job<'_>>> {
        let mut sources = HashMap::new();
        let mut jobs = Vec::new();
        for file in &self.files {
            let output = self.output.as_ref().map(|output| self.output_for(file, output)).transpose()?;
            if let Some((path, _)) = &output {
                check_not_input(path, [file].into_iter().chain(&self.beats.beats))?;
                // Without case, as some file systems compare names.
                if let Some(other) = sources.insert(path.to_string_lossy().to_lowercase(), file) {
                    let message = format!("both {} and {} would be saved here", other.display(), file.display());
                    return Err(Error::usage(message + "; give each its own name in an output folder").in_file(path));
                }
            }
            jobs.push(Job { file, output });
        }
        Ok(jobs)
    }

    fn output_for(&self, file: &Path, output: &Path) -> Result<(PathBuf, Format)> {
        if output.is_dir()
            || output.extension().is_none()
            || output.to_string_lossy().ends_with(std::path::is_separator)
        {
            let name = Path::new(file.file_name().unwrap_or_default()).with_extension(self.format.extension());
            return Ok((output.join(name), self.format));
        }
        let formats = Format::value_variants();
        check_extension("-o", output, &formats.iter().map(|format| format.extension()).collect::<Vec<_>>())?;
        let format = formats.iter().find(|format| has_extension(output, &[format.extension()]));
        Ok((output.to_owned(), *format.unwrap_or(&self.format)))
    }

    fn segment(&self, job: &Job, pipeline: &Pipeline, registry: &Registry) -> Result<Estimate> {
        let music = self.beats.open(job.file, &pipeline.feature, registry)?;
        let analysed = pipeline.analyse(&music)?;
        if let Some(note) = pipeline.fall_back_note(&analysed) {
            eprintln!("note: {}: {note}", job.file.display());
        }
        let title = job.file.file_stem().unwrap_or_default().to_string_lossy();
        if let Some((path, format)) = &job.output {
            write_atomic(path, to_text(*format, &title, pipeline, &analysed))?;
        }
        if let Some(path) = &self.plot {
            plot(path, &title, &music, pipeline, &analysed)?;
        }
        if let Some(path) = &self.sonify {
            write_atomic(path, sonify(&music, &analysed.estimate.sections)?)?;
        }
        Ok(analysed.estimate)
    }
}

fn to_text(format: Format, title: &str, pipeline: &Pipeline, Analysed { estimate, grid }: &Analysed) -> String {
    match format {
        Format::Lab => estimate_to_text(EstimateFormat::Lab, estimate),
        Format::Csv => estimate_to_text(EstimateFormat::Csv, estimate),
        Format::Json => estimate_to_text(EstimateFormat::Json, estimate),
        Format::Jams => {
            let sandbox = pipeline.describe(*grid);
            estimates_to_jams(title, estimate.sections.end(), &[NamedEstimate { name: "sectio", sandbox, estimate }])
        }
    }
}
