//! OpenCL C's built-in functions, which clang leaves as calls with mangled names.

mod conversions;
mod geometry;
mod integers;
mod mangling;
mod memory;
mod reals;
mod relations;
mod work_items;

use kopt_dialects::{Attr, Builder, Flags, Kind, Op, Result, Ty, Value, Values};
pub(crate) use mangling::{source_name, type_named};

/// A call to a built-in.
struct Call<'a> {
    builder: Builder<'a>,
    /// The name in the source.
    name: &'a str,
    arguments: Values<'a>,
    /// Whether the first argument, or what it points to, is unsigned. LLVM's types do not say.
    unsigned: bool,
    flags: Flags,
}

/// The groups of built-ins that return a value. Each gives nothing for a name that is not its own.
const FUNCTIONS: [for<'a> fn(&Call<'a>, Ty) -> Option<Value<'a>>; 7] = [
    work_items::function,
    memory::function,
    reals::function,
    integers::function,
    relations::function,
    conversions::function,
    geometry::function,
];

/// Translates a call to a function that has no body.
pub(crate) fn call<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    arguments: &[Value<'a>],
    results: &[Ty],
) -> Result<Values<'a>> {
    let symbol = op.attr("callee").and_then(Attr::text).ok_or_else(|| op.error("indirect calls are not supported"))?;
    let translated = mangling::demangle(symbol).and_then(|(name, unsigned)| {
        let call = Call { builder, name, arguments: arguments.into(), unsigned, flags: op.flags() };
        match *results {
            [] => memory::procedure(&call).map(|()| Values::new()),
            [ty] => FUNCTIONS.iter().find_map(|group| group(&call, ty)).map(|value| [value].into_iter().collect()),
            _ => None,
        }
    });
    translated
        .ok_or_else(|| op.error(format!("'{}' has no body, and is not a supported built-in", source_name(symbol))))
}

impl<'a> Call<'a> {
    /// The arguments, with scalars repeated to the shape of `ty`, as in `fmin(float4, float)`.
    fn spread(&self, ty: Ty) -> Values<'a> {
        let spread = |&value: &Value<'a>| self.splat(value, ty);
        self.arguments.iter().map(spread).collect()
    }

    fn splat(&self, value: Value<'a>, shape: Ty) -> Value<'a> {
        if value.ty().lanes.is_some() {
            value
        } else {
            self.builder.convert(Kind::Broadcast, value, shape.of(value.scalar()))
        }
    }

    /// An operation with the call's fast-math flags.
    fn apply(&self, kind: Kind, operands: &[Value<'a>]) -> Value<'a> {
        self.builder.flagged(kind, operands, self.flags)
    }

    /// Chooses by the signedness of the first argument.
    fn by_sign<T>(&self, signed: T, unsigned: T) -> T {
        if self.unsigned { unsigned } else { signed }
    }
}
