//! Launch plans: specialised entries for each kernel, and when each may run.
//!
//! `plan-search` tries [`recipe`]s against [`estimate`], and starts a [`draft`] for each that is profitable. Each of
//! [`steps`] is then a pass over the drafts, and `spmd-plan` finishes them. Run alone, it does all of that. A trial
//! takes the same steps, on a sketch that is then erased.

mod assume;
mod attribute;
mod blocks;
mod contraction;
mod describe;
mod draft;
mod estimate;
mod freedom;
mod guards;
mod matrix;
mod recipe;
mod search;
mod shared;
mod slice;
mod steps;
mod trial;

pub use attribute::{read_intended_plan, read_plan};
use kopt_dialects::{Builder, Function, Op, Pass, PassContext, Result};
use rustc_hash::FxHashSet;

use self::{
    draft::{Detail, Draft},
    steps::STEPS,
};

/// On the module, from the search until the entries are finished.
const SEARCHED: &str = "plan.searched";

static SEARCH: Pass = Pass::new("plan-search", "Choose each kernel's entries, and copy the kernel for each", search);
static FINISH: Pass = Pass::new("spmd-plan", "Add specialised and coarsened entries, and their launch plan", finish);

/// The passes that make a plan, in order.
pub fn passes() -> impl Iterator<Item = &'static Pass> {
    [&SEARCH].into_iter().chain(STEPS.iter().map(|step| &step.pass)).chain([&FINISH])
}

/// Whether `function` comes from the source, and is not a specialised entry.
pub fn is_general(function: Function<'_>) -> bool {
    attribute::kernel_of(function).is_none()
}

fn search<'a>(module: Op<'a>, cx: &PassContext<'a>) -> Result<()> {
    if module.attr(SEARCHED).is_some() {
        return Ok(());
    }
    module.set_attr(SEARCHED, Builder::at_end(module.body(), module.location()).unit_attr());
    let functions = Function::all_spmd(module);
    let mut taken = module.body().ops().iter().map(|op| op.symbol().to_owned()).collect();
    let planned: FxHashSet<_> = functions.iter().filter_map(|&function| attribute::kernel_of(function)).collect();
    let is_unplanned = |it: &Function<'a>| it.is_kernel() && is_general(*it) && !planned.contains(it.0.symbol());
    for kernel in functions.into_iter().filter(is_unplanned) {
        let Some(outcome) = search::run(kernel, cx)? else { continue };
        let name = |number| free_name(&mut taken, format!("{}__plan{number}", kernel.0.symbol()));
        let entries: Vec<_> = outcome.entries.iter().zip((1..).map(name)).collect();
        describe::outcome(kernel, &outcome, &entries);
        attribute::save_work(kernel, &outcome.work);
        // Each goes straight after its kernel, so the last comes first.
        for (trial, name) in entries.iter().rev() {
            let draft = Draft::new(kernel, name, &trial.recipe, Detail::Full)?;
            attribute::save(&draft);
            attribute::save_work(draft.function, &trial.estimate.work);
        }
    }
    Ok(())
}

fn free_name(taken: &mut FxHashSet<String>, mut name: String) -> String {
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

fn finish<'a>(module: Op<'a>, cx: &PassContext<'a>) -> Result<()> {
    search(module, cx)?;
    steps::advance_all(module, cx, STEPS)?.iter().for_each(attribute::seal);
    module.remove_attr(SEARCHED);
    Ok(())
}
