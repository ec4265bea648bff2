//! The `sectio` command.

fn main() -> std::process::ExitCode {
    sectio::cli::main(&sectio::registry(), std::env::args_os()).into()
}
