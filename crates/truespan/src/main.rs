//! The `truespan` command.

fn main() -> std::process::ExitCode {
    truespan::cli::main(std::env::args_os()).into()
}
