//! The `nonvol` command.

fn main() -> std::process::ExitCode {
    nonvol::cli::main(std::env::args_os()).into()
}
