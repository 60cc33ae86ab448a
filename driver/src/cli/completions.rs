//! `kopt completions SHELL`.

use clap::{Arg, ArgAction, Command};
use clap_complete::Shell;
use kopt_dialects::Pass;

use crate::pipelines;

/// The options whose value is a pass.
const STEP_OPTIONS: &[&str] = &["start_after", "stop_after", "print_after"];

/// The script for `command`, with what clap is not told otherwise: kopt's passes, as flags and as values.
pub(super) fn script(command: Command, shell: Shell) -> Vec<u8> {
    pipelines::register_passes();
    let names = || pipelines::own_passes().map(Pass::name);
    let flag = |name| Arg::new(name).long(name).help(Pass::summary_of(name)).action(ArgAction::SetTrue);
    let with_values = |option: Arg| {
        if STEP_OPTIONS.contains(&option.get_id().as_str()) {
            option.value_parser(Vec::from_iter(names()))
        } else {
            option
        }
    };
    let mut command = command.mut_args(with_values).args(names().map(flag));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "kopt", &mut script);
    script
}
