//! The `kopt` command.

fn main() -> std::process::ExitCode {
    kopt::cli::main()
}
