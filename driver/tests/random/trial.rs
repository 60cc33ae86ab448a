//! Checks one case as `kopt check` does, and makes a small file of one that fails.

use std::{fs, path::Path};

use kopt::{
    Language, Options, Source,
    check::{Choice, Failure, Report, Request, check},
};
use kopt_runtime::host::Value;

use crate::{
    dice::{self, Dice, Record},
    kernel::{self, Case},
};

pub fn options(case: &Case) -> Options {
    let mut options = Options::default();
    options.chip = Some(case.chip.parse().unwrap());
    options.fp = case.fp.map(|mode| mode.parse().unwrap());
    options.plan = case.is_planned;
    options
}

/// `passes` run in place of the optimiser.
pub fn run(case: &Case, passes: Option<&str>) -> Result<Report, String> {
    attempt(case, passes, false, Choice::default())
}

/// Compares only the input, the `simt` and the PTX, unless they differ.
pub fn run_quickly(case: &Case) -> Result<Report, String> {
    attempt(case, None, true, Choice::default()).map_err(|message| run(case, None).err().unwrap_or(message))
}

/// Checks each entry that fits the launch, whichever the plan would choose. Returns the remarks that describe them.
pub fn run_each_entry(case: &Case, skips_passes: bool) -> Result<Vec<String>, String> {
    run_entries_with(case, "", skips_passes)
}

/// The same for the entries whose remarks have these words.
pub fn run_entries_with(case: &Case, words: &str, skips_passes: bool) -> Result<Vec<String>, String> {
    let mut options = options(case);
    (options.pipeline, options.remarks) = (kopt::Pipeline::SpmdOpt, true);
    let compilation = kopt::compile(&Source::text(&*case.text, Language::Mlir), &options);
    let plan = compilation.plan.ok_or_else(|| format!("there is no plan: {:?}", compilation.diagnostics))?;
    let mut remarks = Vec::new();
    for entry in &plan.kernels[0].entries {
        let messages = compilation.remarks.iter().map(|remark| remark.message.as_str());
        let own: String = messages.filter(|message| message.contains(&format!("as `{}`", entry.name))).collect();
        if !own.contains(words) {
            continue;
        }
        match attempt(case, None, skips_passes, Choice::Named(entry.name.clone())) {
            Err(message) if message.contains("does not fit this launch") => continue,
            outcome => outcome?,
        };
        remarks.push(own);
    }
    Ok(remarks)
}

fn attempt(case: &Case, passes: Option<&str>, skips_passes: bool, choice: Choice) -> Result<Report, String> {
    let mut options = options(case);
    if passes.is_some() {
        (options.pipeline, options.plan) = (kopt::Pipeline::Import, false);
    }
    let values = case.arguments.iter().enumerate().map(|(position, word)| Value::parse(Path::new(word), position));
    let request = Request {
        grid: case.grid,
        block: Some(case.block),
        values: values.collect(),
        choice,
        skips_passes,
        allows_non_finite: true,
        ..Request::default()
    };
    let report = check(&Source::text(&*case.text, Language::Mlir), &options, passes, request);
    let report =
        report.map_err(|(Failure::Usage(message) | Failure::Fault(kopt::Diagnostic { message, .. }))| message)?;
    match report.notes.iter().find(|note| note.contains("depends on the order")) {
        Some(race) => Err(format!("the generator wrote a race: {race}")),
        None => Ok(report),
    }
}

/// The words of a failure that stay the same while its kernel shrinks.
pub fn kind(message: &str) -> String {
    let first = message.split([':', '\n']).next().unwrap_or_default();
    first.chars().filter(|letter| !letter.is_ascii_digit()).collect()
}

/// The smallest case found that fails in the same way.
pub fn shrink(record: Record, message: &str, passes: Option<&str>, budget: usize) -> Case {
    let choices = dice::shrink(record, budget, |choices| {
        let (case, dice) = kernel::generate(Dice::scripted(choices));
        run(&case, passes).is_err_and(|other| kind(&other) == kind(message)).then_some(dice.record)
    });
    kernel::generate(Dice::scripted(choices)).0
}

/// Writes the case as a FileCheck test.
pub fn save(case: &Case, message: &str, path: &Path) {
    let comments: String = message.lines().map(|line| format!("// {line}\n")).collect();
    fs::write(path, comments + &case.as_test()).unwrap();
}
