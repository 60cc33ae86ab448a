//! The search's outcome in words, for remarks. Each time is modelled.

use kopt_dialects::{Axis, Candidate, Comparison, Function, Keyword, Remark};
use kopt_runtime::plan::{
    limits::CLEAR_GAIN,
    time::{Bound, Bounds},
};

use super::{
    recipe::{Assumption, Recipe},
    search::{Outcome, Scenario},
    steps::STEPS,
    trial::Trial,
};
use crate::source_names::parameter_name;

/// Makes the remarks on a kernel's entries, each of which comes with its name.
pub(super) fn outcome(kernel: Function<'_>, outcome: &Outcome, entries: &[(&Trial, String)]) {
    if !Remark::is_wanted() {
        return;
    }
    let (bench, stated) = (&outcome.bench, kernel.block_size().map(|sides| sides.map(|side| side as u32)));
    let large = |trial| bench.time(trial, stated, &Scenario::LARGE);
    if let Some(time) = large(None) {
        kernel.0.remark("time", || {
            format!("by the model, {} bounds the general entry in a large launch", subject(time.largest()))
        });
    }
    for (trial, name) in entries {
        kernel.0.remark("coarsening", || entry(kernel, name, &trial.recipe));
        kernel.0.remark("time", || format!("by the model, `{name}` {}", gain(outcome, trial)));
    }
    kernel.0.compared(comparison(kernel, outcome, entries));
    let times = entries.iter().map(|(trial, _)| Some(*trial)).chain([None]).filter_map(large);
    let fastest = times.min_by(|one, other| one.cycles().total_cmp(&other.cycles()));
    if let Some((bound, cure)) = fastest.and_then(|time| Some((time.largest(), cure(time.largest())?))) {
        kernel.0.missed("time", || format!("by the model, {} still bounds the fastest entry; {cure}", subject(bound)));
    }
}

/// Every candidate in every scenario, for the report.
fn comparison(kernel: Function<'_>, outcome: &Outcome, entries: &[(&Trial, String)]) -> Comparison {
    // The scenarios have the block of the likeliest entry.
    let stated = kernel.block_size().map(|sides| sides.map(|side| side as u32));
    let block = stated.or_else(|| entries.first()?.0.recipe.block);
    let candidate = |trial: Option<&Trial>, entry: Option<&str>| {
        let is_for_block =
            trial.is_none_or(|it| it.recipe.block.is_none() || block.is_none() || it.recipe.block == block);
        let time = |scenario| outcome.bench.time(trial, block, scenario).filter(|_| is_for_block);
        let figures = |time: Bounds<f64>| ((1e3 * time.microseconds()) as u64, subject(time.largest()));
        Candidate {
            entry: entry.map(str::to_owned),
            changes: trial.map(|trial| changes(&trial.recipe)).unwrap_or_default(),
            conditions: trial.map(|trial| conditions(kernel, &trial.recipe)).unwrap_or_default(),
            times: Scenario::ALL.iter().map(|scenario| time(scenario).map(figures)).collect(),
        }
    };
    let named = entries.iter().map(|(trial, name)| candidate(Some(trial), Some(name)));
    let lost = outcome.losers.iter().map(|trial| candidate(Some(trial), None));
    let candidates: Vec<_> = [candidate(None, Some(kernel.0.symbol()))].into_iter().chain(named).chain(lost).collect();
    let launch = |(number, scenario): (usize, &Scenario)| {
        let cycles = |position: usize| {
            let trial = position.checked_sub(1).map(|entry| entries[entry].0);
            let time = candidates[position].times[number].and(outcome.bench.time(trial, block, scenario));
            time.map_or(f64::INFINITY, |time| time.cycles())
        };
        let chosen = (1..=entries.len())
            .fold(0, |best, next| if cycles(next) < CLEAR_GAIN * cycles(best) { next } else { best });
        (scenario.name, scenario.description(), chosen)
    };
    Comparison { launches: Scenario::ALL.iter().enumerate().map(launch).collect(), candidates }
}

/// A trial's time in a large launch, and in the scenario that suits it best if that is another.
fn gain(outcome: &Outcome, trial: &Trial) -> String {
    let (bench, block) = (&outcome.bench, trial.recipe.block);
    let compare = |scenario: &Scenario| {
        let (own, general) = (bench.time(Some(trial), block, scenario)?, bench.time(None, block, scenario)?);
        Some((own.cycles() / general.cycles(), own.largest(), scenario.name))
    };
    let all: Vec<_> = Scenario::ALL.iter().filter(|scenario| scenario.is_regular()).filter_map(compare).collect();
    let Some(&(ratio, bound, name)) = all.first() else { return "suits no usual launch".to_owned() };
    let text = format!("takes {ratio:.2} of the general entry's time in {name}, bound by {}", subject(bound));
    match all.iter().min_by(|one, other| one.0.total_cmp(&other.0)).filter(|best| best.0 < 0.8 * ratio) {
        Some((ratio, _, name)) => format!("{text}, and {ratio:.2} in {name}"),
        None => text,
    }
}

fn subject(bound: Bound) -> &'static str {
    match bound {
        Bound::Issue => "instruction issue",
        Bound::L1 => "L1 and shared-memory bandwidth",
        Bound::L2 => "L2 bandwidth",
        Bound::Atomic => "the rate of atomics",
        Bound::Launch => "the rate at which blocks start",
        Bound::Latency => "memory latency",
        _ => "DRAM bandwidth",
    }
}

/// What the source could do about a bound. Arithmetic and DRAM are the work itself.
fn cure(bound: Bound) -> Option<&'static str> {
    Some(match bound {
        Bound::L1 => "use each loaded value for more results, and let consecutive ids along x use consecutive elements",
        Bound::L2 => "let a warp read and write whole sectors, and a block reuse what it reads",
        Bound::Atomic => "leave an atomic's result unused and bound its index, so that a block can combine them",
        Bound::Launch => "give each block more work, in static shared memory if it needs any",
        Bound::Latency => "start more loads before the first is used, and keep stores out of their way with `restrict`",
        _ => return None,
    })
}

/// What a recipe does to the launch and the code.
fn changes(recipe: &Recipe) -> String {
    let count = |[x, y, _]: [u32; 3]| if y == 1 { x.to_string() } else { format!("{x} by {y}") };
    let (layout, mut parts) = (recipe.layout, Vec::new());
    parts.extend((layout.instances != [1; 3]).then(|| format!("{} instances a thread", count(layout.instances))));
    parts.extend((layout.groups != [1; 3]).then(|| format!("{} work-groups a block", count(layout.groups))));
    parts.extend(
        (layout.axes[0] != 0).then(|| format!("warps along {}", Axis::ALL[usize::from(layout.axes[0])].word())),
    );
    parts.extend(STEPS.iter().filter(|step| recipe.setting(step).is_some()).map(|step| step.effect.to_owned()));
    if parts.is_empty() { "only its assumptions".to_owned() } else { parts.join(" and ") }
}

fn conditions(kernel: Function<'_>, recipe: &Recipe) -> String {
    let name = |parameter: usize| parameter_name(kernel.body().arguments()[parameter]);
    let condition = |&assumption: &Assumption| match assumption {
        Assumption::Aligned { parameter, bytes } => format!("{} is aligned to {bytes} bytes", name(parameter)),
        Assumption::Multiple { parameter, of } => format!("{} is a multiple of {of}", name(parameter)),
        Assumption::Equal { parameter, value } => format!("{} is {value}", name(parameter)),
        Assumption::AtMost { parameter, value } => format!("{} is at most {value}", name(parameter)),
        Assumption::Thin { axis } => format!("the block has one thread along {}", Axis::ALL[usize::from(axis)].word()),
        Assumption::Matrix { rows, columns } => format!("the launch covers {} times {}", name(rows), name(columns)),
        Assumption::Covers { parameter, .. } => format!("the launch covers {}", name(parameter)),
        Assumption::Padded { parameter, bytes } => format!("{} has a multiple of {bytes} bytes", name(parameter)),
        Assumption::Positive { parameter } => format!("{} is positive", name(parameter)),
        Assumption::WholeWarps => "the block's rows are whole warps".to_owned(),
        Assumption::Disjoint { .. } => "written buffers overlap no other".to_owned(),
    };
    let block = recipe.block.map(|[x, y, z]| format!("the block is {x} by {y} by {z}"));
    let mut conditions: Vec<_> = block.into_iter().chain(recipe.assumptions.iter().map(condition)).collect();
    conditions.dedup();
    conditions.join(", ")
}

fn entry(kernel: Function<'_>, entry: &str, recipe: &Recipe) -> String {
    let conditions = conditions(kernel, recipe);
    let verb = if recipe.layout.instances != [1; 3] { "coarsened" } else { "specialised" };
    let is_plain = recipe.layout.load() == 1.0 && recipe.layout.axes[0] == 0 && recipe.settings.is_empty();
    let text = if is_plain {
        format!("{verb} as `{entry}`")
    } else {
        format!("{verb} as `{entry}`, with {}", changes(recipe))
    };
    if conditions.is_empty() { text } else { format!("{text}, for when {conditions}") }
}
