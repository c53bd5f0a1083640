//! `krait-duel train`: trains the network of `best` by seeded self-play.

mod learner;
mod self_play;
mod training;

use crate::referee::progress_bar;
use clap::value_parser;
use krait_tactics::Network;
use std::io::Write;

/// Train the network of `best` by seeded self-play
#[derive(clap::Args)]
#[command(after_help = "Examples:
  krait-duel train --games 2000 > new.in
  krait-duel train --resume --games 10000 --nodes 400 --seed 7 > new.in

It prints the weights. To adopt them, replace tactics/src/network_weights.in and build again.")]
pub struct Args {
    /// Games to learn from
    #[arg(long, default_value_t = 4000)]
    games: u32,
    /// Nodes a move
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u64).range(1..))]
    nodes: u64,
    /// Decides every game, and so the result
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Go on from the built-in network, in place of a random one
    #[arg(long)]
    resume: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let progress = progress_bar(args.games.into());
    let start = args.resume.then(Network::built_in);
    let network = training::train(start.as_ref(), args.games, args.nodes, args.seed, || progress.inc(1));
    progress.finish_and_clear();

    let mut out = std::io::stdout();
    writeln!(out, "// Written by `krait-duel train`. A line for each unit.\n[")?;
    for unit in network.0 {
        writeln!(out, "    {unit:?},")?;
    }
    Ok(writeln!(out, "]")?)
}
