//! The command line: global flags, dispatch and exit codes.

mod completions;
mod convert;
mod data;
mod estimate;
mod evaluate;
mod export;
mod flags;
mod fresh_folder;
mod generate;
mod loss;
mod output;
mod overwrite;
mod parse;
mod predict;
mod reproduce;
mod rouge;
mod signals;
mod slides;
mod tokens;
mod train;

use std::panic::catch_unwind;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use paperdeck_model::BackendKind;

use crate::wrong_call::WrongCall;

/// Fine-tunes long-document summarisers and turns scientific papers into slides
#[derive(Parser)]
#[command(
    name = "paperdeck",
    version,
    after_help = "Example: paperdeck slides paper.pdf -o talk.pptx\nTo try training: paperdeck train quick"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Where the networks run
    #[arg(
        long,
        global = true,
        default_value = "flex",
        help_heading = "Global options"
    )]
    backend: Backend,
    /// How many threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print only results, warnings and errors
    #[arg(long, short, global = true, help_heading = "Global options")]
    quiet: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Backend {
    /// The CPU, with paperdeck's own kernels
    Flex,
    /// The CPU, with plain tensor operations: much slower, and a check on the kernels
    Ndarray,
    /// NVIDIA GPUs, in a build with `--features cuda`
    Cuda,
    /// GPUs through Vulkan or Metal, in a build with `--features wgpu`
    Wgpu,
}

#[derive(Subcommand)]
enum Command {
    Slides(slides::Args),
    Parse(parse::Args),
    /// Import, collect or build a dataset, or describe one
    #[command(
        subcommand,
        after_help = "Example: paperdeck data import sciduet -o sciduet"
    )]
    Data(data::Command),
    Convert(convert::Args),
    Train(train::Args),
    Export(export::Args),
    Generate(generate::Args),
    Loss(loss::Args),
    Tokens(tokens::Args),
    Predict(predict::Args),
    Evaluate(evaluate::Args),
    Rouge(rouge::Args),
    Reproduce(reproduce::Args),
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    output::start_logging(cli.quiet);
    let result = match cli.backend {
        // burn reports a failing GPU by panicking, and the panic's own message has been printed.
        Backend::Cuda | Backend::Wgpu => catch_unwind(|| run(cli)).unwrap_or_else(|_| {
            bail!("the GPU backend failed; check the device's memory and driver, or use --backend flex")
        }),
        Backend::Flex | Backend::Ndarray => run(cli),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<output::ReaderGone>() => ExitCode::SUCCESS,
        Err(error) => {
            log::error!("{error:#}");
            ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    let threads = cli.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()?;
    let backend = match cli.backend {
        Backend::Flex => BackendKind::Flex,
        Backend::Ndarray => BackendKind::NdArray,
        Backend::Cuda => BackendKind::Cuda,
        Backend::Wgpu => BackendKind::Wgpu,
    };
    match cli.command {
        Command::Slides(args) => args.run(backend),
        Command::Parse(args) => args.run(),
        Command::Data(command) => command.run(),
        Command::Convert(args) => args.run(),
        Command::Train(args) => args.run(backend),
        Command::Export(args) => args.run(),
        Command::Generate(args) => args.run(backend),
        Command::Loss(args) => args.run(backend),
        Command::Tokens(args) => args.run(),
        Command::Predict(args) => args.run(backend),
        Command::Evaluate(args) => args.run(),
        Command::Rouge(args) => args.run(),
        Command::Reproduce(args) => args.run(backend),
        Command::Completions(args) => args.run(Cli::command()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        let mut commands = vec![Cli::command()];
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().map(ToString::to_string);
            let line = help.as_deref().and_then(|it| it.lines().next());
            let call = line.and_then(|it| Some(&it[it.find("paperdeck ")?..]));
            let call = call.unwrap_or_else(|| panic!("{} has no example", command.get_name()));
            assert!(call.contains(command.get_name()), "{call}");
            assert!(
                Cli::try_parse_from(call.trim_end_matches(')').split(' ')).is_ok(),
                "{call}"
            );
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
