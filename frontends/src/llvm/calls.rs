//! Calls: of built-ins, of functions that stay functions, and of those that another module defines.

use kopt_dialects::{
    Attr, Builder, Function, Kind, Op, Result, Scalar, Space, Translate, Ty, Type, Value, Values,
    llvm::{NEVER, ROUNDED_TRUNCATION},
    names, ops,
};

use super::{
    Importer, convergence,
    copies::{Contents, Fill},
    declarations, functions,
    inlining::EXTERNAL,
    layout::{self, Layout},
    parameters,
    prepare::{MISSING_LIBRARY, UNKNOWN_INTRINSIC},
    translation::no_images,
};
use crate::{cuda, numbers::rounding::Rounding, objects, opencl};

/// How one parameter or result of LLVM's crosses a call.
enum Passing {
    /// As its numbers and pointers.
    Leaves(Vec<Ty>),
    /// As the 32 bits that PTX's calling convention extends it to.
    Extended { from: Scalar, is_signed: bool },
    /// As a pointer to a copy, which the caller makes.
    Copied(Layout),
}

impl Passing {
    fn types(&self) -> Vec<Ty> {
        match self {
            Self::Leaves(types) => types.clone(),
            Self::Extended { .. } => vec![Scalar::I32.into()],
            Self::Copied(_) => vec![Scalar::Ptr(Space::Private).into()],
        }
    }

    fn send<'a>(&self, builder: Builder<'a>, parts: Values<'a>) -> Values<'a> {
        let value = match *self {
            Self::Leaves(_) => return parts,
            Self::Extended { is_signed, .. } => builder.resize(parts[0], Scalar::I32, is_signed),
            Self::Copied(Layout { size, align }) => {
                let (target, length) = (objects::private(builder, size, align), builder.int(Scalar::I64, size as i64));
                let contents = Contents::CopyOf { source: parts[0], align, may_overlap: false };
                Fill { target, align, length, contents, volatile: false }.build(builder);
                target
            }
        };
        [value].into_iter().collect()
    }

    fn receive<'a>(&self, builder: Builder<'a>, values: &mut impl Iterator<Item = Value<'a>>) -> Values<'a> {
        let own = |value| match *self {
            Self::Leaves(_) => value,
            Self::Extended { from, .. } => builder.resize(value, from, false),
            Self::Copied(_) => objects::cast(builder, value, Space::Generic),
        };
        values.take(self.types().len()).map(own).collect()
    }
}

/// How a function's parameters and its result are passed.
struct Convention {
    parameters: Vec<Passing>,
    results: Vec<Passing>,
}

fn is_external(function: Op<'_>) -> bool {
    parameters::recorded(function, EXTERNAL).is_some()
}

/// Whether the leaves lie as the fields of one plain struct would.
fn is_flat(leaves: &[(Ty, u64)]) -> bool {
    let next = |end: u64, &(ty, offset): &(Ty, u64)| {
        (ty.length.is_none() && offset == end.next_multiple_of(ty.bytes())).then_some(offset + ty.bytes())
    };
    leaves.iter().try_fold(0, next).is_some()
}

impl<'a> Importer<'a> {
    fn convention(&self, function: Op<'a>) -> Result<Convention> {
        let (inputs, results) = functions::signature(function);
        let passing = |types: Vec<Type<'a>>, attributes: &str| -> Result<Vec<_>> {
            let dictionaries = function.attr(attributes).map(Attr::members).unwrap_or_default();
            let one = |(position, ty): (usize, Type<'a>)| {
                let facts = dictionaries.get(position).copied().map(Attr::entries).unwrap_or_default();
                if let Some(object) = Attr::among(&facts, "llvm.byval").and_then(Attr::as_type) {
                    let (layout, align) = (layout::of(object)?, Attr::among(&facts, "llvm.align").and_then(Attr::bits));
                    return Some(Passing::Copied(Layout { align: align.unwrap_or(layout.align), ..layout }));
                }
                match self.spaces.leaves(ty)?[..] {
                    [(Ty { scalar: from @ Scalar::Int(..32), length: None }, _)] if is_external(function) => {
                        Some(Passing::Extended { from, is_signed: Attr::among(&facts, "llvm.signext").is_some() })
                    }
                    ref leaves
                        if is_external(function)
                            && (!is_flat(leaves) || leaves.len() > 1 && attributes == "arg_attrs") =>
                    {
                        None
                    }
                    ref leaves => Some(Passing::Leaves(leaves.iter().map(|leaf| leaf.0).collect())),
                }
            };
            let name = opencl::source_name(function.symbol());
            let refusal =
                |ty| function.error(format!("'{name}' cannot take or return '{ty}' in a call; pass a pointer"));
            types.into_iter().enumerate().map(|(position, ty)| one((position, ty)).ok_or_else(|| refusal(ty))).collect()
        };
        Ok(Convention { parameters: passing(inputs, "arg_attrs")?, results: passing(results, "res_attrs")? })
    }

    /// The function of `spmd` for `old`, with no body.
    fn declare(&self, old: Op<'a>, convention: &Convention) -> Function<'a> {
        let builder = Builder::before(old);
        let describe = |passing: &Passing| {
            let facts = match *passing {
                Passing::Copied(Layout { size, align }) => vec![(names::BY_VALUE, size), (names::ALIGN, align)],
                _ => Vec::new(),
            };
            let facts: Vec<_> = facts.into_iter().map(|(name, number)| (name, builder.number_attr(number))).collect();
            passing.types().into_iter().map(move |ty| (builder.type_(ty), builder.dictionary_attr(&facts)))
        };
        let parameters: Vec<_> = convention.parameters.iter().flat_map(describe).collect();
        let results: Vec<_> = convention.results.iter().flat_map(Passing::types).map(|ty| builder.type_(ty)).collect();
        let new = Function::declare(builder, old.symbol(), &parameters, &results);
        let marks = [
            (names::EXTERNAL, is_external(old)),
            (ops::Func::NO_INLINE, old.attr(ops::Func::NO_INLINE).is_some()),
            (names::FLUSH_SUBNORMALS, declarations::flushes(old)),
        ];
        marks.into_iter().filter(|mark| mark.1).for_each(|(name, _)| new.0.set_attr(name, builder.unit_attr()));
        if parameters::recorded(old, EXTERNAL) == Some(names::WEAK) {
            new.0.set_attr(names::EXTERNAL, builder.string_attr(names::WEAK));
        }
        if !is_external(old) || old.entry(0).is_none() {
            new.make_private();
        }
        new
    }

    pub(super) fn device_function(&mut self, old: Function<'a>) -> Result<()> {
        let convention = self.convention(old.0)?;
        let new = self.declare(old.0, &convention);
        let (body, location) = (new.0.add_block(0), old.0.location());
        let inside = Builder::at_end(body, location);
        let arguments: Values<'a> =
            new.signature().into_iter().map(|(ty, _)| body.add_argument(ty, location)).collect();
        let mut arguments = arguments.into_iter();
        for (parameter, passing) in old.body().arguments().into_iter().zip(&convention.parameters) {
            self.mapping.set_parts(parameter, passing.receive(inside, &mut arguments));
        }
        self.translate_all(inside, &old.body().body())?;
        let end = old.body().terminator();
        if end.kind() != Kind::Return {
            return Err(end.unsupported());
        }
        let results = self.send(inside.at(end.location()), &convention.results, &end.operands());
        inside.at(end.location()).op(Kind::Return, &results).build();
        Ok(())
    }

    fn send(&self, builder: Builder<'a>, passing: &[Passing], old: &[Value<'a>]) -> Values<'a> {
        passing.iter().zip(old).flat_map(|(passing, &value)| passing.send(builder, self.mapping.parts(value))).collect()
    }

    /// A call that stays one.
    pub(super) fn call_function(&mut self, builder: Builder<'a>, op: Op<'a>, symbol: &'a str) -> Result<Values<'a>> {
        let callee = self.globals.function(symbol).expect("the verifier finds the callee");
        let convention = self.convention(callee)?;
        if self.declared.insert(symbol) && callee.name() == "llvm.func" {
            self.declare(callee, &convention).0.set_location(op.location());
        }
        let types: Vec<_> = convention.results.iter().flat_map(Passing::types).map(|ty| builder.type_(ty)).collect();
        let call = builder.op(Kind::Call, &self.send(builder, &convention.parameters, &op.operands()));
        let call = call.attr(ops::Call::CALLEE, builder.symbol_attr(symbol)).result_types(&types).build();
        let mut results = call.results().into_iter();
        Ok(convention.results.iter().flat_map(|passing| passing.receive(builder, &mut results)).collect())
    }

    /// A call to a function that has no body here.
    pub(super) fn call(
        &mut self,
        builder: Builder<'a>,
        op: Op<'a>,
        operands: &[Value<'a>],
        types: &[Ty],
    ) -> Result<Values<'a>> {
        let Some(symbol) = op.attr("callee").and_then(Attr::text) else {
            return Err(op.error("this indirect call may lead outside the module, or does not fit its function's type"));
        };
        if let Some(results) = self.printing_call(builder, op, symbol, types)? {
            return Ok(results);
        }
        let has_types = |results: &Values<'a>| results.iter().map(|result| result.ty()).eq(types.iter().copied());
        if let Some(results) = self.built_in(builder, op, symbol, operands, types).filter(has_types) {
            return Ok(results);
        }
        let (name, callee) = (opencl::source_name(symbol), self.globals.function(symbol).unwrap_or(op));
        let message = match (parameters::recorded(callee, MISSING_LIBRARY), symbol.strip_prefix(UNKNOWN_INTRINSIC)) {
            (Some(library), _) => format!("'{}' needs {library}", name.trim_start_matches("__nv_")),
            (_, Some(name)) => {
                format!("'{name}' is no intrinsic of LLVM 22, which kopt reads; it may be from a later one")
            }
            _ if opencl::is_for_images(&name) => no_images(if name.starts_with("__") { "sampler_t" } else { &name }),
            _ if callee.entry(0).is_some() => format!("'{name}' can be neither inlined nor called"),
            _ if never_returns(op, callee) => {
                builder
                    .op(Kind::Abort, &[])
                    .attr(ops::Abort::MESSAGE, builder.string_attr(&format!("'{name}' was called")))
                    .build();
                return Ok(types.iter().map(|&ty| builder.op(Kind::Poison, &[]).value(ty)).collect());
            }
            _ if is_external(callee) && functions::signature(callee).0.len() == op.operands().len() => {
                return self.call_function(builder, op, symbol);
            }
            _ => format!("'{name}' has no body, and is not a supported built-in"),
        };
        Err(op.error(message))
    }

    fn built_in(
        &self,
        builder: Builder<'a>,
        op: Op<'a>,
        symbol: &'a str,
        operands: &[Value<'a>],
        types: &[Ty],
    ) -> Option<Values<'a>> {
        let one = |value| Some([value].into_iter().collect());
        if symbol == NEVER {
            return one(builder.zero(Scalar::BOOL));
        }
        if let Some(mode) = symbol.strip_prefix(ROUNDED_TRUNCATION) {
            use Rounding::*;
            let modes = [("tonearest", Nearest), ("towardzero", Zero), ("upward", Up), ("downward", Down)];
            let (_, rounding) = modes.into_iter().find(|(word, _)| mode.split('.').nth(1) == Some(word))?;
            return one(rounding.resize(builder, *operands.first()?, types.first()?.scalar));
        }
        if let Some(name) = symbol.strip_prefix(UNKNOWN_INTRINSIC) {
            return cuda::libnvvm::intrinsic(builder, name, operands);
        }
        let all_join = self.joins_iterations && convergence::needs_every_lane(symbol);
        let context = opencl::Context { flags: op.flags(), all_join, is_native: self.native_ptx.is_some() };
        cuda::libdevice::call(builder, symbol, operands, op.flags())
            .or_else(|| opencl::call(builder, symbol, operands, types, context))
    }
}

/// `unreachable` follows such a call, and has become an abort.
fn never_returns(call: Op<'_>, callee: Op<'_>) -> bool {
    let attributes = callee.attr("passthrough").map(Attr::members).unwrap_or_default();
    callee.attr("noreturn").is_some()
        || attributes.iter().any(|it| it.text() == Some("noreturn"))
        || call.next().is_some_and(|next| next.kind() == Kind::Abort)
}
