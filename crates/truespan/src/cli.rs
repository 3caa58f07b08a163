//! The command line, a file a command. It is not part of the library's API.

mod ask;
mod attack;
mod audit;
mod cache;
mod calibrate;
mod check;
mod config;
mod data;
mod draft;
mod flags;
#[cfg(feature = "train")]
mod harden;
mod index;
mod init;
mod predict;
mod print;
mod scan;
mod score;
mod serve;
#[cfg(feature = "train")]
mod train;

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use clap::error::ErrorKind as ClapError;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use truespan_core::options::within;
use truespan_core::terminal::terminal;
use truespan_report::CONFIG_FILE;

use self::config::{Config, in_the_file};
use crate::{Error, ErrorKind, Events, ModelOptions, Result, Spelling};

/// Where every command's notes, warnings and progress go.
static EVENTS: LazyLock<Events> = LazyLock::new(|| terminal(Spelling::Flags));

/// Find answers in documents, and measure how easily the model is fooled.
#[derive(Parser)]
#[command(name = "truespan", version, max_term_width = 100)]
#[command(
    after_help = "Exit codes: 0 done; 1 a gate failed, or check or scan found errors; 2 bad usage or input; 3 the run failed."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: flags::Common,
}

#[derive(Subcommand)]
enum Command {
    /// Find the facts in your documents that look alike or contradict each other
    Scan(scan::Arguments),
    /// Attack a model on your data, score it and write a report
    Audit(audit::Arguments),
    /// Write truespan.toml, and the file that describes your service, from a preset or a curl command
    Init(init::Arguments),
    /// Fine-tune a model to resist attacks, and audit it before and after
    #[cfg(feature = "train")]
    Harden(harden::Arguments),
    /// Fit a model's confidence and its threshold for abstaining
    Calibrate(calibrate::Arguments),
    /// Serve a model over HTTP, on given passages or on your documents, with a page to try it on
    Serve(serve::Arguments),
    /// Answer a question from text, files, folders or standard input
    Ask(ask::Arguments),
    /// Index documents now, with the vectors that a search by meaning needs
    Index(index::Arguments),
    /// Answer every question of a data set, into the official {id: answer} file
    Predict(predict::Arguments),
    /// Score anyone's predictions
    Score(score::Arguments),
    /// Find what is wrong in a data set
    Check(check::Arguments),
    /// Write an adversarial copy of a data set, as SQuAD JSON
    Attack(attack::Arguments),
    /// Have a chat model draft questions about your documents, for you to review
    Draft(draft::Arguments),
    /// Train a model from a TOML recipe
    #[cfg(feature = "train")]
    Train(train::Arguments),
    /// List or download published data sets
    #[command(subcommand)]
    Data(data::Arguments),
    /// List or clear the search indexes, which hold your documents' text
    #[command(subcommand)]
    Cache(cache::Arguments),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// How a command that ran to its end came out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Passed,
    Failed,
}

/// Runs the command line and returns its exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    quieten_caught_panics();
    let typed: Vec<OsString> = arguments.into_iter().collect();
    let outcome = match parse(&typed) {
        Err(error)
            if matches!(
                error.kind(),
                ClapError::DisplayHelp
                    | ClapError::DisplayVersion
                    | ClapError::DisplayHelpOnMissingArgumentOrSubcommand
            ) =>
        {
            let _ = error.print();
            return error.exit_code() as u8;
        }
        parsed => completed(&typed, parsed).and_then(run),
    };
    match outcome {
        Ok(ending) => u8::from(ending == Ending::Failed),
        Err(error) => {
            let code = if matches!(error.kind(), ErrorKind::Network | ErrorKind::System) { 3 } else { 2 };
            EVENTS.note(error.between("error: ", "").message().clone());
            code
        }
    }
}

fn command() -> clap::Command {
    // A subcommand's own copy of a global flag takes the place of the inherited one.
    let general: Vec<_> = Arguments::command().get_arguments().cloned().collect();
    Arguments::command()
        .mut_subcommand("serve", |serve| serve.args(general).mut_args(serve::from_environment))
}

type Parsed = Result<(Arguments, ArgMatches), clap::Error>;

fn parse(words: &[OsString]) -> Parsed {
    let given = command().try_get_matches_from(words)?;
    Ok((Arguments::from_arg_matches(&given)?, given))
}

/// The arguments, with those of `truespan.toml` for an audit. Whether they are refused or not, an earlier
/// report in that audit's folder first says that this one did not finish.
fn completed(typed: &[OsString], parsed: Parsed) -> Result<Arguments> {
    let (mut parsed, given) = match parsed {
        Ok((arguments, given)) => (Ok(arguments), Some(given)),
        Err(error) => (Err(Error::usage(one_line(&error))), leniently(typed.to_vec())),
    };
    let Some(flags) = given.as_ref().and_then(|given| given.subcommand_matches("audit")) else {
        return parsed;
    };
    // A broken link is no absent file: it is read, and refused.
    let is_absent = Path::new(CONFIG_FILE).symlink_metadata().is_err();
    if flags.get_flag("no_config") || is_absent {
        if let Some(file) = config::in_a_parent().filter(|_| !flags.get_flag("no_config")) {
            EVENTS.warn(format!(
                "{} and its gates do not apply here; run the audit in its folder",
                file.display()
            ));
        }
        return audit::outdate_report(flags).and(parsed);
    }
    let mut built = command();
    built.build();
    let Config { words, keys, fault } =
        built.find_subcommand("audit").map(|audit| Config::read(audit, flags)).unwrap_or_default();
    // The file's words go first, since of two opposite flags the last wins.
    let after_name = typed.iter().skip(1).position(|word| word == "audit").map_or(typed.len(), |at| at + 2);
    let whole = [&typed[..after_name], &words, &typed[after_name..]].concat();
    if let Some(fault) = fault {
        parsed = parsed.and(Err(fault));
    } else if parsed.is_ok() {
        parsed = parse(&whole).map(|(arguments, _)| arguments).map_err(|error| in_the_file(one_line(&error)));
    }
    let given = leniently(whole);
    audit::outdate_report(
        given.as_ref().and_then(|given| given.subcommand_matches("audit")).unwrap_or(flags),
    )?;
    // The keys alone are named, since a value such as a URL can hold a secret.
    let taken = if keys.is_empty() { "nothing".into() } else { keys.join(", ") };
    parsed.inspect(|_| EVENTS.note(format!("read {CONFIG_FILE}, and took from it: {taken}")))
}

/// What a refused command line says without the flags that are unknown, if any text may be a value.
fn leniently(mut arguments: Vec<OsString>) -> Option<ArgMatches> {
    let any_text = |flag: clap::Arg| match flag.get_action().takes_values() {
        true => flag.value_parser(clap::value_parser!(OsString)),
        false => flag,
    };
    let lenient = command()
        .mut_args(any_text)
        .mut_subcommand("audit", |audit| audit.mut_args(any_text).args_override_self(true));
    loop {
        let error = match lenient.clone().try_get_matches_from(&arguments) {
            Ok(given) => return Some(given),
            Err(error) => error,
        };
        let named = error.get(clap::error::ContextKind::InvalidArg)?.to_string();
        let name = named.split([' ', '=']).next()?;
        arguments.remove(
            arguments.iter().rposition(|word| word.to_string_lossy().split('=').next() == Some(name))?,
        );
    }
}

fn run(Arguments { command, common }: Arguments) -> Result<Ending> {
    within("threads", common.threads, ModelOptions::THREADS)?;
    if let Some(threads) = common.threads {
        // This fails only if the pool is already running, in a program that embeds the command.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    }
    match command {
        Command::Audit(arguments) => audit::run(&arguments, &common),
        Command::Scan(arguments) => scan::run(&arguments, &common),
        Command::Init(arguments) => init::run(&arguments, &common),
        Command::Ask(arguments) => ask::run(&arguments, &common),
        Command::Index(arguments) => index::run(&arguments, &common),
        Command::Predict(arguments) => predict::run(&arguments, &common),
        Command::Score(arguments) => score::run(&arguments, &common),
        Command::Check(arguments) => check::run(&arguments, &common),
        Command::Attack(arguments) => attack::run(&arguments, &common),
        #[cfg(feature = "train")]
        Command::Harden(arguments) => harden::run(&arguments, &common),
        #[cfg(feature = "train")]
        Command::Train(arguments) => train::run(&arguments, &common),
        Command::Draft(arguments) => draft::run(&arguments, &common),
        Command::Calibrate(arguments) => calibrate::run(&arguments, &common),
        Command::Serve(arguments) => serve::run(&arguments, &common),
        Command::Data(arguments) => data::run(&arguments, &common),
        Command::Cache(arguments) => cache::run(&arguments, &common),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut self::command(), "truespan", &mut script);
            print::line(String::from_utf8_lossy(&script).trim_end()).map(|()| Ending::Passed)
        }
    }
}

fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let cause = text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let words: Vec<_> = cause.flat_map(str::split_whitespace).skip(1).collect();
    format!("{}; see --help", words.join(" "))
}

/// The loader reports a panic of a binary format's parser as the damaged file that it means.
fn quieten_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !truespan_core::panics::is_catching_panics() {
            report(panic);
        }
    }));
}
