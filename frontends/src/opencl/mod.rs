//! OpenCL C's built-in functions, which clang leaves as calls with mangled names.

mod atomics;
mod conversions;
mod dot_products;
mod geometry;
mod integers;
pub(crate) mod library;
mod mangling;
mod memory;
mod reals;
mod relations;
mod scopes;
mod shuffles;
mod work_items;

use kopt_dialects::{Builder, Flags, Kind, NewOp, Ty, Value, Values, names};
pub use mangling::source_name;
pub(crate) use mangling::type_named;

/// A call to a built-in.
struct Call<'a> {
    builder: Builder<'a>,
    /// The name in the source.
    name: &'a str,
    arguments: Values<'a>,
    /// Whether the first argument, or what it points to, is unsigned. LLVM's types do not say.
    unsigned: bool,
    /// The type of the first argument, or of what it points to.
    first: Option<Ty>,
    flags: Flags,
    /// Whether every lane joins its cross-lane operation, from whichever iteration.
    all_join: bool,
}

/// What the code around a call says of it.
pub(crate) struct Context {
    pub flags: Flags,
    /// Every lane joins its cross-lane operation, from whichever iteration.
    pub all_join: bool,
    /// It may become an instruction that only a GPU has.
    pub is_native: bool,
}

/// The groups of built-ins that return a value. Each gives nothing for a name that is not its own.
const FUNCTIONS: [for<'a> fn(&Call<'a>, Ty) -> Option<Value<'a>>; 8] = [
    work_items::function,
    memory::function,
    reals::function,
    integers::function,
    relations::function,
    conversions::function,
    geometry::function,
    shuffles::function,
];

/// Translates a call, if `symbol` is a built-in's.
pub(crate) fn call<'a>(
    builder: Builder<'a>,
    symbol: &'a str,
    arguments: &[Value<'a>],
    results: &[Ty],
    Context { flags, all_join, is_native }: Context,
) -> Option<Values<'a>> {
    if let (&[pointer], &[ty]) = (arguments, results)
        && let Some(narrowed) = memory::narrow(builder, symbol, pointer, ty)
    {
        return Some([narrowed].into_iter().collect());
    }
    let mangling::Signature { name, first, unsigned } = mangling::demangle(symbol)?;
    // LLVM IR can declare a built-in's name with any types.
    let is_opencl = |ty: Ty| matches!(ty.scalar.bits(), 1 | 8 | 16 | 32 | 64) && ty.count() <= 16;
    if !arguments.iter().map(|argument| argument.ty()).chain(results.iter().copied()).all(is_opencl) {
        return None;
    }
    let call = Call { builder, name, arguments: arguments.into(), unsigned, first, flags, all_join };
    if let Some(sum) = dot_products::function(&call, symbol, is_native) {
        return Some([sum].into_iter().collect());
    }
    atomics::call(&call, results.first().copied()).or_else(|| match *results {
        [] => memory::procedure(&call).map(|()| Values::new()),
        [ty] => FUNCTIONS.iter().find_map(|group| group(&call, ty)).map(|value| [value].into_iter().collect()),
        _ => None,
    })
}

/// Whether a type or built-in is one of those for images and samplers.
pub(crate) fn is_for_images(name: &str) -> bool {
    let is_type = name.strip_prefix("image").is_some_and(|rest| rest.get(1..2) == Some("d") && rest.ends_with("_t"));
    let prefixes = ["read_image", "write_image", "get_image_", "__translate_sampler_initializer"];
    is_type || name == "sampler_t" || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

impl<'a> Call<'a> {
    /// The arguments, with scalars repeated to the shape of `ty`, as in `fmin(float4, float)`.
    fn spread(&self, ty: Ty) -> Values<'a> {
        let spread = |&value: &Value<'a>| self.splat(value, ty);
        self.arguments.iter().map(spread).collect()
    }

    fn splat(&self, value: Value<'a>, shape: Ty) -> Value<'a> {
        if value.ty().length.is_some() {
            value
        } else {
            self.builder.convert(Kind::Broadcast, value, shape.of(value.scalar()))
        }
    }

    /// An operation with the call's fast-math flags.
    fn apply(&self, kind: Kind, operands: &[Value<'a>]) -> Value<'a> {
        self.builder.flagged(kind, operands, self.flags)
    }

    /// Starts a cross-lane operation.
    fn across_lanes(&self, kind: Kind, operands: &[Value<'a>]) -> NewOp<'a> {
        self.builder.op(kind, operands).marked(names::ALL_JOIN, self.all_join)
    }

    /// Chooses by the signedness of the first argument.
    fn by_sign<T>(&self, signed: T, unsigned: T) -> T {
        if self.unsigned { unsigned } else { signed }
    }
}
