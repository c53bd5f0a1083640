//! The commands of the `krait` program.

mod after_tick;
mod keys;
mod log;
mod replay;
mod serve;
mod serve_flags;
mod signals;
mod simulate;

use std::io::Write;
use std::path::Path;

use clap::{Parser, Subcommand};
use krait_server::{Preset, ServerError, Settings, SettingsError, SettingsFile};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;

/// An authoritative slither-style game server. Without a command, it serves.
#[derive(Parser)]
#[command(name = "krait", version, propagate_version = true, args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:
  krait                               serve 500 bots on 127.0.0.1:7777
  krait serve --preset lively         a smaller, fuller room that is good to play in
  krait serve --bind 0.0.0.0:7777     open the room to other machines
  krait simulate --snakes 100000      measure the world alone
  krait config > room.toml            start a settings file")]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve_flags::Flags,
}

#[derive(Subcommand)]
enum Command {
    Serve(Box<serve_flags::Flags>),
    Simulate(simulate::Flags),
    /// Print every setting, commented, as a valid file
    #[command(after_help = "Example:\n  krait config > room.toml && krait serve --config room.toml")]
    Config {
        /// The preset whose values to print
        #[arg(long, value_name = "classic|lively", default_value = "classic", value_parser = word::<Preset>)]
        preset: Preset,
    },
    Keygen(keys::KeygenFlags),
    Token(keys::TokenFlags),
    Replay(replay::Flags),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<()> {
        match self.command {
            None => serve::run(self.serve),
            Some(Command::Serve(flags)) => serve::run(*flags),
            Some(Command::Simulate(flags)) => simulate::run(&flags),
            Some(Command::Config { preset }) => {
                Ok(std::io::stdout().write_all(preset.template().as_bytes())?)
            }
            Some(Command::Keygen(flags)) => keys::keygen(&flags),
            Some(Command::Token(flags)) => keys::token(&flags),
            Some(Command::Replay(flags)) => replay::run(&flags),
        }
    }
}

/// Whether an error comes from a bad flag or setting, and not from a failed run.
pub fn is_bad_usage(error: &anyhow::Error) -> bool {
    error.is::<SettingsError>() || matches!(error.downcast_ref(), Some(ServerError::Settings(_)))
}

/// What flags are laid over: a file's settings, and a preset's where that has none.
fn starting_settings(
    config: Option<&Path>,
    preset: Option<Preset>,
) -> Result<(Settings, Option<SettingsFile>), SettingsError> {
    let file = config
        .map(SettingsFile::read)
        .transpose()?
        .map(|file| preset.into_iter().fold(file, SettingsFile::over));
    Ok((file.as_ref().map_or_else(|| preset.unwrap_or_default().settings(), SettingsFile::settings), file))
}

/// Reads a flag's value as the same word would be read in a settings file.
fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(StrDeserializer::new(text))
}

fn write_json(mut out: impl Write, value: &impl Serialize) -> std::io::Result<()> {
    writeln!(out, "{}", serde_json::to_string_pretty(value)?)
}
