//! The command and the library from end to end. These tests are one program, because each takes long to link.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod conformance;
mod examples;
mod inputs;
mod manifest;
mod outside;
mod plugins;
mod report;
mod resume;
mod run;
mod shards;
mod shipped;
mod stale;
mod stats;
mod tactus;
mod train;
mod trainable;
