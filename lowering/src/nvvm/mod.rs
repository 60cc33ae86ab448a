//! `simt-to-nvvm`: functions, parameters and named objects. Upstream's passes then convert `scf`, `arith` and `math`.

pub(crate) mod atomics;
mod calls;
mod debugging;
mod hints;
pub(crate) mod instructions;
pub(crate) mod libdevice;
mod limits;
mod loops;
pub(crate) mod memory;
pub(crate) mod objects;
pub(crate) mod opaque;
mod tensor_cores;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use kopt_dialects::{
    Attr, Builder, Chip, Function, Kind, Mapping, Op, PassContext, Result, Scalar, Space, Translate, Type, Types,
    Value, Values, names, ops,
};

pub(crate) use self::debugging::SYSTEM_CALLS;
use self::memory::{pointer_type, space_number};
use crate::{bfloat, pairs};

/// The array that stands for all of a block's dynamic shared memory.
const DYNAMIC_SHARED: &str = "__kopt_dynamic_shared";

/// The function attribute that lets `f32` subnormals be flushed.
pub(crate) const FLUSH_ATTRIBUTE: &str = "denormal_fp_math_f32";

/// On a function that another module may call or define.
pub(crate) const EXTERNAL_MARK: &str = "kopt.external";

/// A kernel's limits, as `spmd` and `nvvm` name them.
const LIMITS: [(&str, &str); 3] = [
    (names::MAX_REGISTERS, "nvvm.maxnreg"),
    (names::MIN_BLOCKS, "nvvm.minctasm"),
    (names::MAX_CLUSTER_SIZE, "nvvm.cluster_max_blocks"),
];

pub(crate) fn run(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let old = module.body().ops();
    let Some(&first) = old.first() else { return Ok(()) };
    let top = Builder::before(first);
    ["llvm", "nvvm"].into_iter().for_each(|dialect| top.load_dialect(dialect));
    let mut named: Vec<_> = old.iter().copied().filter(|op| op.kind() == Kind::SimtGlobal).collect();
    // This order needs the least padding.
    named.sort_by_key(|op| Reverse(ops::Global(*op).align()));
    limits::check_bank(&named)?;
    let mut lowering = Lowering {
        chip: module.chip()?,
        mapping: Mapping::default(),
        top,
        entry: top,
        objects: named.iter().map(|&op| (op.symbol(), op)).collect(),
        has_bank: named.iter().any(|op| ops::Global(*op).bank()),
        functions: old.iter().filter(|op| op.kind() == Kind::Func).map(|&op| (op.symbol(), Function(op))).collect(),
        declared: BTreeSet::new(),
        texts: BTreeMap::new(),
        dynamic_shared_align: None,
    };
    named.iter().for_each(|&op| objects::define(top.at(op.location()), op, |name| lowering.objects[name]));
    for &op in &old {
        match op.kind() {
            Kind::Func if op.entry(0).is_some() && Function(op).is_simt_kernel() => lowering.kernel(Function(op))?,
            Kind::Func if Function(op).is_simt() => lowering.device_function(Function(op))?,
            Kind::SimtGlobal => {}
            _ => return Err(op.error(format!("'{}' is not simt; run spmd-to-simt first", op.name()))),
        }
    }
    if let Some(align) = lowering.dynamic_shared_align {
        objects::global(
            top,
            DYNAMIC_SHARED,
            memory::bytes_type(top, 0),
            space_number(Space::Shared),
            align,
            "external",
        )
        .build();
    }
    old.into_iter().for_each(Op::erase);
    Ok(())
}

struct Lowering<'a> {
    chip: Chip,
    mapping: Mapping<'a>,
    /// Where declarations go.
    top: Builder<'a>,
    /// The start of the function, where private arrays go.
    entry: Builder<'a>,
    objects: BTreeMap<&'a str, Op<'a>>,
    functions: BTreeMap<&'a str, Function<'a>>,
    /// Whether a constant pointer may point into the bank, and so must be generic until LLVM finds its object.
    has_bank: bool,
    declared: BTreeSet<String>,
    /// The name of the object that holds each string.
    texts: BTreeMap<Vec<u8>, String>,
    dynamic_shared_align: Option<u64>,
}

impl<'a> Lowering<'a> {
    fn kernel(&mut self, old: Function<'a>) -> Result<()> {
        let ops = old.0.walk();
        limits::check(old, &self.reachable_ops(old), &self.objects)?;
        let builder = Builder::before(old.0);
        let (mut types, mut attributes) = (Vec::new(), Vec::new());
        for (value, facts) in old.parameters() {
            let fact = |name| Attr::among(&facts, &names::in_simt(name));
            if value.scalar().space() == Some(Space::Shared) {
                let align = fact(names::ALIGN).and_then(Attr::bits).unwrap_or(1).max(16);
                self.dynamic_shared_align = self.dynamic_shared_align.max(Some(align));
                types.push(builder.type_(Scalar::I32));
                attributes.push(builder.dictionary_attr(&[] as &[(&str, _)]));
                continue;
            }
            let bytes = fact(names::BY_VALUE)
                .and_then(Attr::bits)
                .map(|size| builder.type_attr(memory::bytes_type(builder, size.max(1))));
            let facts = [
                ("llvm.align", fact(names::ALIGN)),
                (
                    "llvm.noalias",
                    fact(names::NOALIAS).filter(|_| is_unshared(value, &ops)).map(|_| builder.unit_attr()),
                ),
                ("llvm.byval", bytes),
                ("nvvm.grid_constant", fact(names::GRID_CONSTANT).filter(|_| bytes.is_some())),
            ];
            let facts: Vec<_> = facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
            types.push(self.types_of(builder, &[value])?[0]);
            attributes.push(builder.dictionary_attr(&facts));
        }
        let limit =
            |(ours, theirs)| Some((theirs, builder.bits_attr(Scalar::I32, old.0.number(&names::in_simt(ours))?)));
        let required = old.0.attr(&names::in_simt(names::BLOCK_SIZE));
        let most = old.0.number(&names::in_simt(names::MAX_BLOCK_SIZE)).filter(|_| required.is_none());
        let new = (function(builder, old.0.symbol(), &types, "void").marked("nvvm.kernel", true))
            .attr("arg_attrs", builder.array_attr(&attributes))
            .attrs(required.map(|sides| ("nvvm.reqntid", sides)))
            .attrs(most.map(|most| ("nvvm.maxntid", builder.i32s_attr(&[most as i32]))))
            .attrs(old.0.attr(names::CLUSTER_SIZE).map(|sides| (names::CLUSTER_SIZE, sides)))
            .attrs(LIMITS.into_iter().filter_map(limit))
            .build();
        self.define(old, new, types)
    }

    /// Gives `new` the body of `old`. Its parameters have these types.
    fn define(&mut self, old: Function<'a>, new: Op<'a>, types: Vec<Type<'a>>) -> Result<()> {
        let builder = Builder::before(old.0);
        // Otherwise LLVM makes float operations of those on a float's bits, which a GPU's need not keep in a NaN.
        new.set_attr("passthrough", builder.array_attr(&[builder.string_attr("noimplicitfloat")]));
        if old.0.attr(&names::in_simt(names::FLUSH_SUBNORMALS)).is_some() {
            new.set_attr(FLUSH_ATTRIBUTE, builder.string_attr("preserve-sign,preserve-sign"));
        }
        let body = new.add_block(0);
        let inside = builder.within(body);
        let start = inside.int(Scalar::I32, 0).def().expect("a constant is a result");
        self.entry = Builder::before(start);
        for (old, ty) in old.body().arguments().into_iter().zip(types) {
            let mut value = body.add_argument(ty, builder.location());
            if ty.ty().scalar == Scalar::I32 && old.scalar().space() == Some(Space::Shared) {
                let base = objects::address_of(inside, DYNAMIC_SHARED, space_number(Space::Shared));
                value = memory::offset(inside, base, inside.resize(value, Scalar::I64, false));
            }
            self.mapping.set(old, value);
        }
        self.translate_all(inside, &old.body().ops())?;
        start.erase();
        Ok(())
    }

    /// Declares, at its first use, a function that takes values like `arguments`.
    fn declare(&mut self, op: Op<'a>, name: &str, arguments: &[Value<'a>], result: &str) {
        if self.declared.insert(name.to_owned()) {
            let types: Vec<_> = arguments.iter().map(|value| value.type_()).collect();
            function(self.top.at(op.location()), name, &types, result).build();
        }
    }

    fn call_libdevice(
        &mut self,
        builder: Builder<'a>,
        op: Op<'a>,
        stem: &str,
        operands: &[Value<'a>],
    ) -> Result<Value<'a>> {
        let ty = operands[0].type_();
        let name = match ty.ty().scalar {
            Scalar::F32 => format!("__nv_{stem}f"),
            Scalar::F64 => format!("__nv_{stem}"),
            _ => return Err(op.error(format!("in simt, '{}' takes f32 or f64", op.name()))),
        };
        self.declare(op, &name, operands, &ty.to_string());
        Ok(instructions::call(builder, "llvm.call", operands)
            .attr("callee", builder.symbol_attr(&name))
            .typed_value(ty))
    }
}

/// Whether no other thread's store through `pointer` can become visible to this one. LLVM's `noalias` claims
/// that too, and would carry a loaded value across a barrier.
pub(crate) fn is_unshared<'a>(pointer: Value<'a>, kernel: &[Op<'a>]) -> bool {
    use Kind::*;
    let is_only_read = || {
        let mut pending = pointer.uses();
        while let Some((user, _)) = pending.pop() {
            match user.kind() {
                SimtPtrAdd | SimtCast => pending.extend(user.result().uses()),
                SimtLoad | SimtPtrToInt => {}
                _ => return false,
            }
        }
        true
    };
    let synchronizes = |op: &Op<'a>| {
        op.may_write_anything()
            || matches!(op.kind(), SimtBarrier | SimtWarpSync | SimtFence | SimtAtomic | SimtAtomicCas)
    };
    let makes_pointers = kernel.iter().any(|op| op.kind() == SimtIntToPtr);
    let acquires = kernel.iter().any(|op| op.is_device_fence());
    !kernel.iter().any(synchronizes) || !acquires && !makes_pointers && is_only_read()
}

pub(crate) fn function<'a>(
    builder: Builder<'a>,
    name: &str,
    parameters: &[Type<'a>],
    result: &str,
) -> kopt_dialects::NewOp<'a> {
    let parameters: Vec<_> = parameters.iter().map(Type::to_string).collect();
    let ty = builder.parse_type(&format!("!llvm.func<{result} ({})>", parameters.join(", ")));
    builder
        .named("llvm.func", &[])
        .regions(1)
        .attr("sym_name", builder.string_attr(name))
        .attr("function_type", builder.type_attr(ty))
}

impl<'a> Translate<'a> for Lowering<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        let scalar = Some(ty.ty().scalar).filter(|&scalar| scalar != Scalar::Other)?;
        let space =
            scalar.space().map(|space| if space == Space::Constant && self.has_bank { Space::Generic } else { space });
        Some([space.map_or(ty, |space| pointer_type(builder, space))].into_iter().collect())
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        use Kind::*;
        let (kind, operands) = (op.kind(), self.mapping.all(&op.operands()));
        let results: Values<'a> = match (kind, libdevice::function(kind)) {
            (_, Some(stem)) => [self.call_libdevice(builder, op, stem, &operands)?].into_iter().collect(),
            (Return, _) => builder.named("llvm.return", &calls::pack(builder, &operands)).build().results(),
            (Call, _) => self.call(builder, op, &operands)?,
            (SimtOpaque | SimtOpaqueValue, _) => {
                opaque::lower(builder, op, &operands, &self.types_of(builder, &op.results())?)?
            }
            (SimtAtomic | SimtAtomicCas, _) => [atomics::on_gpu(builder, op, &operands)?].into_iter().collect(),
            (SimtToInt, _) => [instructions::to_int(builder, op, operands[0])].into_iter().collect(),
            (SimtPack | SimtLowHalf | SimtHighHalf, _) => {
                pairs::rearrange(builder, op, &operands).into_iter().collect()
            }
            (SimtF16x2 | SimtBf16x2, _) => [pairs::compute(builder, op, &operands, self.chip)?].into_iter().collect(),
            (SimtAddressOf, _) => {
                let object = self.objects[ops::AddressOf(op).object()];
                [objects::pointer_to(builder, object, self.types_of(builder, &op.results())?[0])].into_iter().collect()
            }
            (SimtPrint, _) => return self.print(builder, op, &operands),
            (SimtAbort, _) => {
                self.abort(builder, op);
                Values::new()
            }
            (SimtDynamicShared, _) => {
                self.dynamic_shared_align = self.dynamic_shared_align.max(Some(16)).max(ops::DynamicShared(op).align());
                [objects::address_of(builder, DYNAMIC_SHARED, space_number(Space::Shared))].into_iter().collect()
            }
            (SimtAlloca, _) => [memory::alloca(self.entry.at(op.location()), op)].into_iter().collect(),
            (Other | SinCos | PowI | ClampF | IsInf | IsNormal, _) => return Err(op.unsupported()),
            _ if kind.dialect() == "simt" => {
                let types = self.types_of(builder, &op.results())?;
                let of_tensor_cores = tensor_cores::lower(builder, op, &operands, &types, self.chip)?;
                match of_tensor_cores.or_else(|| memory::lower(builder, op, &operands, &types)) {
                    Some(results) => results,
                    None => instructions::lower(builder, op, &operands, &types, self.chip)?,
                }
            }
            _ => match bfloat::round_once(builder, op, &operands, Some(self.chip))? {
                Some(value) => [value].into_iter().collect(),
                None => return self.copy(builder, op).map(loops::annotate),
            },
        };
        self.bind(builder, &op.results(), &results)
    }
}
