//! Methods that a manifest brings along: other programs, and folders of their results.

mod code;
mod command;
mod estimations;
mod found;
mod process;

pub(crate) use self::code::code_of;
pub(crate) use self::command::{Command, PLACEHOLDERS, placeholders};
pub(crate) use self::estimations::Estimations;
pub(crate) use self::found::Found;
