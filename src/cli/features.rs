//! `sectio features`

use std::io::Cursor;
use std::path::PathBuf;

use clap::Args;
use sectio_core::{Choice, GridKind, Input, Piece, Registry, Result};
use sectio_datasets::write_npz;

use super::Exit;
use super::options::{BeatsFile, Jobs, check_extension, check_not_input, parse_choice};
use crate::files::write_atomic;
use crate::workers::Worker;

/// Compute a feature of an audio or MIDI file
#[derive(Args)]
#[command(after_help = "Example:\n  sectio features song.mp3 --feature mel:bands=80 --sync beat -o song.npz")]
pub(super) struct Features {
    /// An audio or MIDI file
    file: PathBuf,
    /// The feature, as ID or ID:NAME=VALUE,... (see `sectio list`)
    #[arg(long, value_name = "ID", default_value = "pcp", value_parser = parse_choice)]
    feature: Choice,
    /// Average the rows over each beat or bar, and add the arrays `beats` and `bars`
    #[arg(long, value_name = "frame|beat|bar", default_value = "frame")]
    sync: GridKind,
    #[command(flatten)]
    beats: BeatsFile,
    #[command(flatten)]
    jobs: Jobs,
    /// The .npz file to write, with `features` (rows × dimensions) and `times` (the start of each row)
    #[arg(short, long, value_name = "OUT.npz")]
    output: PathBuf,
}

impl Features {
    pub fn execute(self, registry: &Registry) -> Result<Exit> {
        let feature = registry.features.configure(&self.feature)?.choice;
        check_extension("-o", &self.output, &["npz"])?;
        check_not_input(&self.output, [&self.file])?;
        let archive = Worker::new(self.jobs.count())?
            .run(|| self.archive(&self.beats.open(&self.file, &feature, registry)?, &feature));
        write_atomic(&self.output, archive.map_err(|error| error.in_file(&self.file))?)?;
        Ok(Exit::Done)
    }

    fn archive(&self, piece: &dyn Piece, feature: &Choice) -> Result<Vec<u8>> {
        let mut archive = Cursor::new(Vec::new());
        if self.sync == GridKind::Frame {
            let frames = piece.frames(feature)?;
            write_npz(&mut archive, frames.values(), &[("times", frames.times())])?;
            return Ok(archive.into_inner());
        }
        let input = Input::new(piece, feature, self.sync, 0)?;
        let grid = input.grid();
        if grid.kind() != self.sync {
            eprintln!("note: {}: {}", self.file.display(), grid.kind().fall_back_note());
        }
        let (beats, bars) = (piece.beats()?, (self.sync == GridKind::Bar).then(|| piece.bars()).transpose()?);
        let mut vectors = vec![("times", &grid.edges()[..grid.steps()]), ("beats", &beats)];
        vectors.extend(bars.as_ref().map(|bars| ("bars", bars.as_slice())));
        write_npz(&mut archive, input.rows()?.view(), &vectors)?;
        Ok(archive.into_inner())
    }
}
