//! The command line. It is public only for the binary's sake.

mod arguments;
mod compiling;
mod completions;
mod depfile;
mod doctor;
mod dumps;
mod expectations;
mod file_error;
mod files;
mod launch_arguments;
mod output;
mod passes;
mod printing;
mod process;
mod progress;
mod remarks;
mod render;
mod reproducer;
mod results;
mod run;
mod trial;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use self::arguments::Command;
pub use self::process::Hosted;
use crate::{Diagnostic, Source, launch::Failure};

/// Why a command ends without success.
enum Stop {
    /// The cause has been printed.
    Reported,
    Failed(Failure),
}

/// Runs `kopt` in an interpreter's process, which it may end. A process can do so once.
pub fn main_hosted(hosted: Hosted) -> ExitCode {
    assert!(process::HOSTED.set(hosted).is_ok(), "the command has run in this process already");
    main()
}

/// Runs `kopt` with the process's arguments.
pub fn main() -> ExitCode {
    // A panic is caught, and reported as an internal error.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    kopt_frontends::clang::catch_crashes();
    let outcome = std::panic::catch_unwind(|| trial::run().unwrap_or_else(command));
    match outcome.unwrap_or_else(|payload| Err(Diagnostic::from_panic("the command", &*payload).into())) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Stop::Reported) => {}
        Err(Stop::Failed(Failure::Fault(diagnostic))) => report(&render::render(&diagnostic, None)),
        Err(Stop::Failed(Failure::Usage(message))) => {
            report(&format!("kopt: error: {message}\n"));
            return ExitCode::from(2);
        }
    }
    ExitCode::FAILURE
}

fn command() -> Result<(), Stop> {
    match Command::read() {
        Command::Completions { shell } => Ok(output::write(None, &completions::script(Command::definition(), shell))?),
        Command::Compile(arguments) if arguments.list_passes => Ok(output::write(None, passes::list().as_bytes())?),
        Command::Compile(arguments) => compiling::compile(&arguments),
        Command::Run { compile, launch } => run::run(&compile, &launch),
        Command::Check { compile, launch } => run::check(&compile, &launch),
        Command::Doctor(tools) => doctor::examine(&tools),
    }
}

/// Writes to standard error. If that is closed there is nobody to tell.
fn report(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

impl Stop {
    /// Reports a fault now, while the input is at hand to quote.
    fn with_source(self, source: &Source) -> Self {
        let Self::Failed(Failure::Fault(diagnostic)) = self else { return self };
        report(&render::render(&diagnostic, Some(source)));
        Self::Reported
    }
}

impl<F: Into<Failure>> From<F> for Stop {
    fn from(failure: F) -> Self {
        Self::Failed(failure.into())
    }
}
