//! Reports every cause for which a module is refused, each with its kernel and the user's own line.

use kopt_dialects::{Builder, Diagnostic, Function, Op, PassContext, Place, Severity};
use rustc_hash::FxHashSet;

use crate::{UNTRANSLATED_KERNEL, opencl};

/// On an operation that was inlined from another file: the line and column of the outermost call.
const CALL_SITE: &str = "kopt.call_site";

/// The causes that are reported for one function.
const MAX_CAUSES: usize = 20;

/// Keeps the outermost call of an operation that may be refused, before its location is simplified.
pub(super) fn record_call_site(op: Op<'_>) -> Option<()> {
    ["llvm.call", "llvm.call_intrinsic", "llvm.inline_asm", "llvm.mlir.addressof"].contains(&op.name()).then_some(())?;
    let (inner, outer) = (op.location().place()?, op.location().outermost()?.place()?);
    let site = [outer.line, outer.column].map(|number| number as i64);
    (inner.file != outer.file).then(|| op.set_attr(CALL_SITE, Builder::before(op).i64s_attr(&site)))
}

/// A reason to refuse a function.
pub(super) struct Cause {
    error: Diagnostic,
    call_site: Vec<i64>,
}

impl Cause {
    pub fn at(op: Op<'_>, error: Diagnostic) -> Self {
        Self { error, call_site: op.integers(CALL_SITE) }
    }
}

/// The errors that have been reported. The instances of a template share theirs.
#[derive(Default)]
pub(super) struct Refusals(FxHashSet<(Option<Place>, String)>);

impl Refusals {
    /// With `is_alone`, the module has no other function to tell this one from.
    pub fn report(&mut self, function: Function<'_>, causes: Vec<Cause>, is_alone: bool, cx: &PassContext<'_>) {
        let mut own = FxHashSet::default();
        let distinct = causes.into_iter().filter(|it| own.insert((it.error.place.clone(), it.error.message.clone())));
        for Cause { mut error, call_site } in distinct.take(MAX_CAUSES) {
            let role = if function.0.attr(UNTRANSLATED_KERNEL).is_some() { "kernel" } else { "function" };
            let mut note = function.0.error(format!("in the {role} '{}'", opencl::source_name(function.0.symbol())));
            note.severity = Severity::Note;
            if let (Some(place), &[line, column]) = (&mut note.place, &call_site[..]) {
                (place.line, place.column) = (line as usize, column as usize);
            }
            error.function.clone_from(&note.function);
            if self.0.insert((error.place.clone(), error.message.clone())) {
                cx.report(error);
            }
            if !is_alone || !call_site.is_empty() {
                cx.report(note);
            }
        }
    }
}
