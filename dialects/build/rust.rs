//! Writes the Rust view of the definitions, as calls of the macros in `src/kind.rs`, `keywords.rs` and `ops.rs`.

use std::collections::BTreeMap;

use heck::{ToShoutySnakeCase, ToSnakeCase};

use crate::records::{Argument, Form, Keyword, Operation};

fn join(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join("\n")
}

/// The `spmd` operation that has the same record as this one of `simt`, in a multiclass of both.
fn spmd_twin<'o>(op: &Operation, all: &'o [Operation]) -> Option<&'o Operation> {
    let kind = op.kind.strip_prefix("Simt")?;
    all.iter().find(|other| other.kind == kind && other.arguments == op.arguments && other.summary == op.summary)
}

pub fn kinds(ops: &[Operation], traits: &[(String, String)]) -> String {
    let cases = join(ops.iter().map(|op| format!("{} {:?},", op.kind, op.name)));
    let traits = traits.iter().map(|(method, summary)| {
        let kinds = join(ops.iter().filter(|op| op.traits.contains(method)).map(|op| op.kind.clone()));
        format!("#[doc = \"{summary}.\"] {method} [{kinds}]")
    });
    let twins = ops.iter().filter_map(|op| Some(format!("{} {}", spmd_twin(op, ops)?.kind, op.kind)));
    format!("kinds! {{ cases {{ {cases} }} traits {{ {} }} twins {{ {} }} }}", join(traits), join(twins))
}

pub fn keywords(keywords: &[Keyword]) -> String {
    join(keywords.iter().map(|Keyword { name, attribute, meaning, bits, cases }| {
        let cases = join(cases.iter().map(|(case, word)| format!("{case} {word:?},")));
        format!("keyword! {{ #[doc = \"{meaning}.\"] {name} in {attribute:?}: {bits} {{ {cases} }} }}")
    }))
}

pub fn views(ops: &[Operation], keywords: &[Keyword]) -> String {
    let mut views = BTreeMap::<&str, Vec<&Operation>>::new();
    for op in ops {
        for view in op.shared_views.iter().chain([&spmd_twin(op, ops).unwrap_or(op).kind]) {
            views.entry(view).or_default().push(op);
        }
    }
    join(views.into_iter().map(|(name, ops)| {
        let is_shared = |argument: &&Argument| ops.iter().all(|op| op.arguments.contains(argument));
        let accessors = join(ops[0].arguments.iter().filter(is_shared).map(|it| accessor(it, keywords)));
        let names: Vec<_> = ops.iter().map(|op| format!("`{}`", op.name)).collect();
        let kinds = join(ops.iter().map(|op| op.kind.clone()));
        format!("view! {{ #[doc = {:?}] {name} [{kinds}] {{ {accessors} }} }}", names.join(", "))
    }))
}

fn accessor(Argument { name, form }: &Argument, keywords: &[Keyword]) -> String {
    let method = format!("r#{}", name.to_snake_case());
    let (storage, value, is_optional) = match form {
        Form::Operand(position) => return format!("operand!({method}, {position});"),
        Form::OptionalOperand(position) => return format!("operand!({method}, {position}?);"),
        Form::Variadic(position) => return format!("operand!({method}, {position}..);"),
        Form::Attribute { storage, value, is_optional } => (storage.trim(), value, *is_optional),
    };
    let is_named = |keyword: &&Keyword| {
        value.contains(&format!("::kopt::{}", keyword.name)) || value.ends_with(&format!("CmpI{}", keyword.name))
    };
    let ty = match (keywords.iter().find(is_named), storage.trim_start_matches("::mlir::")) {
        (Some(keyword), _) => &keyword.name,
        (_, "UnitAttr") => "bool",
        (_, "StringAttr") if name != "sym_name" => "&'a [u8]",
        (_, "StringAttr" | "FlatSymbolRefAttr") => "&'a str",
        (_, "DenseI64ArrayAttr") => "Vec<i64>",
        (_, "IntegerAttr" | "arith::CmpFPredicateAttr" | "arith::RoundingModeAttr") => "u64",
        _ => "Attr<'a>",
    };
    let ty = if is_optional && ty != "bool" { &format!("Option<{ty}>") } else { ty };
    format!("attribute!({method}, {}, {name:?}, {ty});", name.to_shouty_snake_case())
}
