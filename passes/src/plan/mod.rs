//! `spmd-plan`: adds specialised entries to each kernel, with the plan that says when each may run.
//!
//! An [`Entry`] of the plan is also the recipe for its code: [`build`] copies the kernel, assumes exactly what the
//! entry requires, and gives each thread the instances that it names. [`search`] tries recipes against [`estimate`].

mod assume;
mod attribute;
mod branches;
mod build;
mod describe;
mod estimate;
mod freedom;
mod ids;
mod jam;
mod search;
mod steps;

pub use attribute::read_plan;
use kopt_dialects::{Function, Op, PassOptions, Remark, Result};
use kopt_runtime::plan::Entry;
use rustc_hash::FxHashSet;

use self::build::Detail;
use crate::analysis::known::Globals;

/// On a specialised entry: the name of its kernel.
const KERNEL: &str = "plan.kernel";

/// Why something was not done, at the operation that stands in the way.
#[derive(Clone, Copy)]
struct Obstacle<'a> {
    op: Op<'a>,
    reason: &'static str,
}

/// Whether `function` is a specialised entry of another kernel.
pub(crate) fn is_specialised(function: Function<'_>) -> bool {
    function.0.attr(KERNEL).is_some()
}

pub(crate) fn run(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    let (globals, functions) = (Globals::of(module), Function::all_spmd(module));
    let mut taken = module.body().ops().iter().map(|op| op.symbol().to_owned()).collect();
    let planned: FxHashSet<_> = functions.iter().filter_map(|function| function.0.attr(KERNEL)?.text()).collect();
    for &kernel in functions.iter().filter(|&&function| function.is_kernel() && !is_specialised(function)) {
        if planned.contains(&kernel.0.symbol()) {
            continue;
        }
        let mut entries = search::entries(kernel, &globals)?;
        for (entry, number) in entries.iter_mut().zip(1..) {
            entry.name = free_name(&mut taken, format!("{}__plan{number}", kernel.0.symbol()));
            kernel.0.remark("coarsening", || describe::entry(kernel, entry));
        }
        // Each goes straight after its kernel, so the last comes first.
        Remark::muted(|| entries.iter().rev().try_for_each(|entry| add(kernel, entry, &globals)))?;
    }
    Ok(())
}

fn add<'a>(kernel: Function<'a>, entry: &Entry, globals: &Globals<'a>) -> Result<()> {
    let built = build::build(kernel, entry, globals, Detail::Full)?;
    built.into_iter().for_each(|built| attribute::write(built.function, kernel, entry));
    Ok(())
}

fn free_name(taken: &mut FxHashSet<String>, mut name: String) -> String {
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}
