//! `spmd-plan`: adds specialised entries to each kernel, with the plan that says when each may run.
//!
//! An [`Entry`] of the plan is also the recipe for its code: [`build`] copies the kernel, assumes exactly what the
//! entry requires, and gives each thread the instances that it names. [`search`] tries recipes against [`estimate`].

mod assume;
mod attribute;
mod branches;
mod build;
mod estimate;
mod freedom;
mod ids;
mod jam;
mod search;
mod steps;
mod strides;

pub use attribute::read_plan;
use kopt_dialects::{Function, Op, PassOptions, Result};
use kopt_runtime::plan::Entry;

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
    let planned: Vec<_> = functions.iter().filter_map(|function| function.0.attr(KERNEL)?.text()).collect();
    for &kernel in functions.iter().filter(|&&function| function.is_kernel() && !is_specialised(function)) {
        if planned.contains(&kernel.0.symbol()) {
            continue;
        }
        // Each goes straight after its kernel, so the last comes first.
        for (index, mut entry) in search::entries(kernel, &globals)?.into_iter().enumerate().rev() {
            entry.name = free_name(module, format!("{}__plan{}", kernel.0.symbol(), index + 1));
            add(kernel, &entry, &globals)?;
        }
    }
    Ok(())
}

fn add<'a>(kernel: Function<'a>, entry: &Entry, globals: &Globals<'a>) -> Result<()> {
    let built = build::build(kernel, entry, globals, Detail::Full)?;
    built.into_iter().for_each(|built| attribute::write(built.function, kernel, entry));
    Ok(())
}

fn free_name(module: Op<'_>, mut name: String) -> String {
    while module.body().ops().iter().any(|op| op.symbol() == name) {
        name.push('_');
    }
    name
}
