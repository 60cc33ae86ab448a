//! The plan and the drafts as attributes, so that every dump of the IR carries them.

use kopt_dialects::{Attr, Builder, Diagnostic, Function, Op, Result, Scalar};
use kopt_runtime::plan::{Entry, Kernel, Plan, time::Work};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{
    draft::{Detail, Draft, State},
    shared,
};

/// On a specialised entry: the name of its kernel.
const KERNEL: &str = "plan.kernel";

/// On a specialised entry: its JSON in the plan, as a dictionary.
const ENTRY: &str = "plan.entry";

/// On a kernel that was searched, and on each of its entries: its [`Work`].
const WORK: &str = "plan.work";

/// On an entry that is not finished: its [`State`].
const DRAFT: &str = "plan.draft";

/// The name of the kernel that `function` is a specialised entry of.
pub(super) fn kernel_of<'a>(function: Function<'a>) -> Option<&'a str> {
    function.0.attr(KERNEL).and_then(Attr::text)
}

fn json(value: &impl serde::Serialize) -> Json {
    serde_json::to_value(value).expect("it has only strings and numbers")
}

/// Records how the draft can be launched now, and what is left to do.
pub(super) fn save(draft: &Draft<'_>) {
    let (op, builder) = (draft.function.0, Builder::before(draft.function.0));
    let mut entry = draft.recipe().entry("", draft.state.layout);
    entry.stages = !shared::owned_by(draft.function).is_empty();
    let mut entry = json(&entry);
    let is_default = |name: &str, field: &Json| {
        matches!((name, &*field.to_string()), ("groups", "[1,1,1]") | ("team", "1") | ("stages", "false"))
    };
    entry
        .as_object_mut()
        .expect("an entry is an object")
        .retain(|name, field| name != "name" && !is_default(name, field));
    op.set_attr(KERNEL, builder.string_attr(draft.kernel.0.symbol()));
    op.set_attr(ENTRY, to_attr(builder, &entry));
    op.set_attr(DRAFT, to_attr(builder, &json(&draft.state)));
}

pub(super) fn save_work(function: Function<'_>, work: &Work) {
    let mut work = json(work);
    for term in work["terms"].as_array_mut().into_iter().flatten().filter_map(Json::as_object_mut) {
        term.retain(|_, field| *field != 0 && field.as_array().is_none_or(|members| !members.is_empty()));
    }
    function.0.set_attr(WORK, to_attr(Builder::before(function.0), &work));
}

/// Makes a draft a finished entry.
pub(super) fn seal(draft: &Draft<'_>) {
    draft.function.0.remove_attr(DRAFT);
}

/// The entries of a module that are not finished.
pub(super) fn drafts<'a>(module: Op<'a>) -> Result<Vec<Draft<'a>>> {
    let functions = Function::all_spmd(module);
    let by_name: FxHashMap<_, _> = functions.iter().map(|&function| (function.0.symbol(), function)).collect();
    let load = |(function, state): (Function<'a>, Attr<'a>)| {
        let kernel = kernel_of(function).and_then(|name| by_name.get(name).copied());
        let state = serde_json::from_value(to_json(state)).ok().filter(is_well_formed);
        let (kernel, state) = kernel.zip(state).ok_or_else(|| function.0.error(format!("'{DRAFT}' is malformed")))?;
        Ok(Draft { kernel, function, state, detail: Detail::Full, fallbacks: 0 })
    };
    functions.iter().filter_map(|&function| Some((function, function.0.attr(DRAFT)?))).map(load).collect()
}

/// A dump may have been edited.
fn is_well_formed(state: &State) -> bool {
    let layout = state.recipe.layout;
    [0, 1, 2].iter().all(|axis| layout.axes.contains(axis))
        && layout.instances.iter().chain(&layout.groups).all(|count| [1, 2, 4, 8, 16, 32].contains(count))
        && layout.tile.iter().flatten().chain([&layout.team]).all(|side| side.is_power_of_two() && *side <= 1 << 14)
}

/// The plan of a module of `spmd` or `simt`.
pub fn read_plan<'a>(module: Op<'a>) -> Result<Plan> {
    let functions = Function::all(module);
    let work = |function: &Function<'_>| {
        let work = function.0.attr(WORK).map(|work| serde_json::from_value::<Work>(to_json(work))).transpose();
        work.map_err(|error| function.0.error(format!("'{WORK}' is malformed: {error}")))
    };
    let entry = |function: &Function<'_>| {
        let mut json = function.0.attr(ENTRY).map(to_json).unwrap_or_default();
        json.as_object_mut().map(|fields| fields.insert("name".to_owned(), function.0.symbol().into()));
        let entry = serde_json::from_value(json);
        let mut entry: Entry = entry.map_err(|error| function.0.error(format!("'{ENTRY}' is malformed: {error}")))?;
        entry.work = work(function)?;
        Ok::<_, Diagnostic>(entry)
    };
    let mut entries = FxHashMap::<_, Vec<_>>::default();
    for (function, kernel) in functions.iter().filter_map(|function| Some((function, kernel_of(*function)?))) {
        entries.entry(kernel).or_default().push(entry(function)?);
    }
    let kernel = |general: &Function<'a>| {
        let mut kernel = Kernel::new(general.0.symbol(), entries.remove(general.0.symbol()).unwrap_or_default());
        kernel.work = work(general)?;
        Ok(kernel)
    };
    let is_general = |function: &&Function<'_>| {
        (function.is_kernel() || function.is_simt_kernel()) && kernel_of(**function).is_none()
    };
    Ok(Plan::new(functions.iter().filter(is_general).map(kernel).collect::<Result<_>>()?))
}

/// The plan that a module will have once its entries are finished. [`read_plan`] says how to launch them until then.
pub fn read_intended_plan(module: Op<'_>) -> Result<Plan> {
    let (mut plan, drafts) = (read_plan(module)?, drafts(module)?);
    for entry in plan.kernels.iter_mut().flat_map(|kernel| &mut kernel.entries) {
        if let Some(draft) = drafts.iter().find(|draft| draft.function.0.symbol() == entry.name) {
            let work = entry.work.take();
            *entry = draft.recipe().entry(&entry.name, draft.recipe().layout);
            entry.work = work;
        }
    }
    Ok(plan)
}

fn to_attr<'a>(builder: Builder<'a>, json: &Json) -> Attr<'a> {
    match json {
        Json::Bool(truth) => builder.bits_attr(Scalar::BOOL, (*truth).into()),
        Json::String(text) => builder.string_attr(text),
        Json::Array(members) => {
            builder.array_attr(&members.iter().map(|member| to_attr(builder, member)).collect::<Vec<_>>())
        }
        Json::Object(fields) => {
            let given = fields.iter().filter(|(_, field)| !field.is_null());
            builder.dictionary_attr(&given.map(|(name, field)| (name, to_attr(builder, field))).collect::<Vec<_>>())
        }
        Json::Null | Json::Number(_) => builder.number_attr(json.as_i64().expect("a plan's numbers fit an i64") as u64),
    }
}

fn to_json(attr: Attr<'_>) -> Json {
    match (attr.bits(), attr.text(), attr.entries()) {
        (Some(bits), ..) => attr.to_string().parse::<bool>().map_or((bits as i64).into(), Json::from),
        (_, Some(text), _) => text.into(),
        (_, _, fields) if !fields.is_empty() => {
            fields.into_iter().map(|(name, field)| (name, to_json(field))).collect()
        }
        _ => attr.members().into_iter().map(to_json).collect(),
    }
}
