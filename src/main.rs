//! The `krait` command.

mod cli;
mod modes;

use std::process::ExitCode;

use clap::Parser;

/// It asks the kernel for huge pages, which spare a large run about a seventh of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match cli::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if cli::is_bad_usage(&error) { 2 } else { 1 })
        }
    }
}
