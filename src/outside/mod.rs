//! Methods that a manifest brings along: other programs, and folders of their results.

mod code;
mod command;
mod estimations;
mod found;
mod process;
mod watchdog;

pub(crate) use self::code::Sources;
pub(crate) use self::command::{Command, PLACEHOLDERS, placeholders};
pub(crate) use self::estimations::Estimations;
pub(crate) use self::found::Found;
