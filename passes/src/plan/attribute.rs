//! The plan as attributes of the specialised entries, so that every dump of the IR carries it.

use kopt_dialects::{Attr, Builder, Function, Op, Result, Scalar};
use kopt_runtime::plan::{Entry, Kernel, Plan};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::KERNEL;

/// The entry's JSON, as a dictionary.
const ENTRY: &str = "plan.entry";

pub(super) fn write<'a>(function: Function<'a>, kernel: Function<'a>, entry: &Entry) {
    let builder = Builder::before(function.0);
    let mut json = serde_json::to_value(entry).expect("an entry has only strings and numbers");
    json.as_object_mut().map(|fields| fields.remove("name"));
    function.0.set_attr(KERNEL, builder.string_attr(kernel.0.symbol()));
    function.0.set_attr(ENTRY, to_attr(builder, &json));
}

/// The plan of a module of `spmd` or `simt`.
pub fn read_plan(module: Op<'_>) -> Result<Plan> {
    let functions = Function::all(module);
    let kernel_of = |function: &Function<'_>| function.0.attr(KERNEL).and_then(Attr::text).map(str::to_owned);
    let entry = |function: &Function<'_>| {
        let mut json = function.0.attr(ENTRY).map(to_json).unwrap_or_default();
        json.as_object_mut().map(|fields| fields.insert("name".to_owned(), function.0.symbol().into()));
        serde_json::from_value(json).map_err(|error| function.0.error(format!("'{ENTRY}' is malformed: {error}")))
    };
    let mut entries = FxHashMap::<_, Vec<_>>::default();
    for (function, kernel) in functions.iter().filter_map(|function| Some((function, kernel_of(function)?))) {
        entries.entry(kernel).or_default().push(entry(function)?);
    }
    let kernel = |general: &Function<'_>| {
        Kernel::new(general.0.symbol(), entries.remove(general.0.symbol()).unwrap_or_default())
    };
    let is_general =
        |function: &&Function<'_>| (function.is_kernel() || function.is_simt_kernel()) && kernel_of(function).is_none();
    Ok(Plan::new(functions.iter().filter(is_general).map(kernel).collect()))
}

fn to_attr<'a>(builder: Builder<'a>, json: &Json) -> Attr<'a> {
    match json {
        Json::Bool(truth) => builder.bits_attr(Scalar::BOOL, (*truth).into()),
        Json::String(text) => builder.string_attr(text),
        Json::Array(members) => {
            builder.array_attr(&members.iter().map(|member| to_attr(builder, member)).collect::<Vec<_>>())
        }
        Json::Object(fields) => builder
            .dictionary_attr(&fields.iter().map(|(name, field)| (name, to_attr(builder, field))).collect::<Vec<_>>()),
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
