//! The transformations that turn a copy of a kernel into an entry. Each is a file here, and a line in [`STEPS`].
//!
//! After each, the draft must give its kernel's results when launched with `state.layout`. `kopt check` tests that.

mod atomics;
mod batch;
mod coarsen;
mod fold;
mod gaps;
mod keep_rows;
mod launch_bounds;
pub(super) mod limits;
mod memory;
mod merge;
mod registers;
mod regroup;
mod rows;
mod stage;
mod tensor;
mod threads;
mod trees;

use kopt_dialects::{Op, Pass, PassContext, Remark, Result};

pub(super) use self::coarsen::can_coarsen_lanes;
use super::{
    attribute,
    draft::{Draft, Failure, Obstacle},
    recipe::Recipe,
    search::Survey,
};

pub(super) static STEPS: &[&Transformation] = &[
    &fold::STEP,
    &trees::STEP,
    &memory::PROMOTE,
    &tensor::FLATTEN,
    &regroup::STEP,
    &tensor::STEP,
    &keep_rows::STEP,
    &stage::OPERANDS,
    &stage::TRANSPOSES,
    &rows::TEAM,
    &rows::STAGED,
    &atomics::COUNTERS,
    &coarsen::LANES,
    &coarsen::STEP,
    &merge::STEP,
    &atomics::STEP,
    &limits::STEP,
    &launch_bounds::STEP,
    &memory::WIDEN,
    &memory::FORWARD,
    &gaps::STEP,
    &batch::STEP,
    &registers::STEP,
];

/// The steps that only apply the assumptions, and leave the launch as it is.
pub(super) static SPECIALISATION: &[&Transformation] = &[&fold::STEP];

/// The steps up to where each thread still runs one instance, in its new work-group.
pub(super) static PREPARATION: &[&Transformation] = &[&fold::STEP, &memory::PROMOTE, &tensor::FLATTEN, &regroup::STEP];

type Apply = for<'a> fn(&mut Draft<'a>, &PassContext<'a>) -> Result<(), Failure<'a>>;

type Propose = for<'a> fn(&Survey<'a, '_>) -> Result<Vec<Recipe>>;

pub(super) struct Transformation {
    pub pass: Pass,
    apply: Apply,
    /// For a step that is not in every recipe: the recipes with it that are worth a trial.
    pub propose: Option<Propose>,
    /// For remarks: what an entry with its setting has, as in "with deep batches of loads".
    pub effect: &'static str,
}

impl Transformation {
    const fn new(name: &'static str, summary: &'static str, apply: Apply) -> Self {
        Self { pass: Pass::new(name, summary, run), apply, propose: None, effect: "" }
    }

    const fn proposed_by(self, propose: Propose, effect: &'static str) -> Self {
        Self { propose: Some(propose), effect, ..self }
    }
}

/// Each step relies on those before it, so its pass also runs any of them that are left.
fn run<'a>(module: Op<'a>, cx: &PassContext<'a>) -> Result<()> {
    let position = STEPS.iter().position(|step| step.pass == *cx.pass()).expect("each step is listed");
    advance_all(module, cx, &STEPS[..=position]).map(drop)
}

/// Applies those of `steps` that have not yet run on the draft.
pub(super) fn advance<'a>(
    draft: &mut Draft<'a>,
    cx: &PassContext<'a>,
    steps: &[&Transformation],
) -> Result<(), Failure<'a>> {
    for step in steps {
        if !draft.state.done.iter().any(|name| name == step.pass.name()) {
            (step.apply)(draft, cx)?;
            draft.state.done.push(step.pass.name().to_owned());
        }
    }
    Ok(())
}

/// Applies these steps to each of the module's drafts. A draft on which a step is blocked is erased.
pub(super) fn advance_all<'a>(
    module: Op<'a>,
    cx: &PassContext<'a>,
    steps: &[&Transformation],
) -> Result<Vec<Draft<'a>>> {
    let mut advanced = Vec::new();
    for mut draft in attribute::drafts(module)? {
        // The remarks on its kernel say the same, at the same lines.
        match Remark::muted(|| advance(&mut draft, cx, steps)) {
            Ok(()) => advanced.push(draft),
            Err(Failure::Blocked(Obstacle { op, reason })) => {
                op.missed("coarsening", || format!("`{}` is dropped: {reason}", draft.function.0.symbol()));
                draft.erase();
            }
            Err(Failure::Error(error)) => return Err(error),
        }
    }
    advanced.iter().for_each(attribute::save);
    Ok(advanced)
}
