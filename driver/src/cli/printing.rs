//! The IR and the time of each step, on standard error.

use std::time::Duration;

use kopt_dialects::Op;

use super::report;
use crate::{Step, steps::StepName};

#[derive(clap::Args)]
#[command(next_help_heading = "Printing on standard error")]
pub(super) struct PrintArguments {
    /// Print the IR after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print the IR only after passes that changed it
    #[arg(long, alias = "mlir-print-ir-after-change")]
    print_changed: bool,
    /// Print the IR only after these passes, given by name or as NN-name
    #[arg(long, alias = "mlir-print-ir-after", value_name = "PASS", value_delimiter = ',')]
    pub print_after: Vec<String>,
    /// Print only this kernel, and its specialised entries
    #[arg(long, value_name = "NAME")]
    print_kernel: Option<String>,
    /// Print each step's time
    #[arg(long)]
    mlir_timing: bool,
}

pub(super) struct Printer<'p> {
    arguments: &'p PrintArguments,
    locations: bool,
    last_text: String,
    has_seen_kernel: bool,
    times: Vec<(String, Duration)>,
}

impl PrintArguments {
    pub fn needs_steps(&self) -> bool {
        self.prints_ir() || self.mlir_timing
    }

    fn prints_ir(&self) -> bool {
        self.mlir_print_ir_after_all
            || self.print_changed
            || !self.print_after.is_empty()
            || self.print_kernel.is_some()
    }
}

/// Whether a function is this kernel, perhaps as `MODULE__KERNEL`, or an entry that a plan made of it.
fn is_of_kernel(function: Op<'_>, kernel: &str) -> bool {
    function.name().ends_with(".func") && {
        let name = function.symbol();
        let general = name.rsplit_once("__plan").map_or(name, |(general, _)| general);
        name == kernel || general.strip_suffix(kernel).is_some_and(|module| module.is_empty() || module.ends_with("__"))
    }
}

impl<'p> Printer<'p> {
    pub fn new(arguments: &'p PrintArguments, locations: bool) -> Self {
        Self { arguments, locations, last_text: String::new(), has_seen_kernel: false, times: Vec::new() }
    }

    pub fn observe(&mut self, step: &Step<'_>) {
        let arguments = self.arguments;
        self.times.extend(arguments.mlir_timing.then(|| (step.label(), step.time())));
        let is_named = arguments.print_after.iter().any(|name| StepName::new(name).fits(step.number(), step.name()));
        let is_wanted = is_named || arguments.print_after.is_empty() && step.name() != "input";
        if !arguments.prints_ir() || !is_wanted && !arguments.print_changed {
            return;
        }
        let Some(text) = step.with_module(|module| self.print(module)).or(is_named.then(|| step.print(true))) else {
            return;
        };
        if is_wanted && !text.is_empty() && !(arguments.print_changed && text == self.last_text) {
            report(&format!("// -----// IR Dump After {} ({}) //----- //\n{text}\n", step.name(), step.label()));
        }
        self.last_text = text;
    }

    fn print(&mut self, module: Op<'_>) -> String {
        let Some(kernel) = &self.arguments.print_kernel else { return module.print(self.locations) };
        let functions = module.walk().into_iter().filter(|op| is_of_kernel(*op, kernel));
        let text: String = functions.map(|function| function.print(self.locations) + "\n").collect();
        self.has_seen_kernel |= !text.is_empty();
        text
    }

    pub fn finish(self) {
        if let Some(kernel) = self.arguments.print_kernel.as_ref().filter(|_| !self.has_seen_kernel) {
            report(&format!("kopt: warning: there is no kernel '{kernel}' to print\n"));
        }
        if self.times.is_empty() {
            return;
        }
        let total = self.times.iter().map(|(_, time)| *time).sum::<Duration>();
        let row = |(name, time): (String, Duration)| {
            format!("{:10.3} ms ({:5.1}%)  {name}\n", time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 100.0)
        };
        let rows: String = self.times.into_iter().chain([("Total".to_owned(), total)]).map(row).collect();
        report(&format!("===--- Execution time report ---===\n{rows}"));
    }
}
