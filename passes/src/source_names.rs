//! The source-level names that remarks use.

use kopt_dialects::{Attr, Op, Value, names};

use crate::analysis::address::Root;

/// What a remark calls a parameter.
pub(crate) fn parameter_name(parameter: Value<'_>) -> String {
    let function = parameter.block().and_then(|block| block.parent());
    let facts = function.and_then(|op| op.attr("arg_attrs")?.members().get(parameter.position()).copied());
    let name = facts.and_then(|facts| Attr::among(&facts.entries(), names::NAME)?.text());
    name.map_or_else(|| format!("parameter {}", parameter.position()), |name| format!("`{name}`"))
}

/// What a remark calls the memory that an address points into.
pub(crate) fn memory_name(root: Root<'_>) -> String {
    match root {
        Root::Parameter { value, .. } => parameter_name(value),
        // clang names a kernel's own arrays `kernel.array`.
        Root::Named(name) => {
            format!("`{}`", name.rsplit('.').find(|part| part.parse::<u32>().is_err()).unwrap_or(name))
        }
        Root::Private(_) => "a private array".to_owned(),
        Root::Unknown(_) => "this pointer".to_owned(),
    }
}

/// How a remark points at another operation than its own.
pub(crate) fn at_line(op: Op<'_>) -> String {
    let line = op.location().place().map(|place| place.line).filter(|&line| line > 0);
    line.map(|line| format!(" at line {line}")).unwrap_or_default()
}
