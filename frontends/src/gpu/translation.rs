//! `gpu-to-spmd`: kernels, their parameters, and the choice of a rule for each operation.
//!
//! Calls are inlined and control flow is structured by now.

use kopt_dialects::{
    Attr, Block, Builder, Function, Kind, Mapping, Op, PassOptions, Result, Scalar, Space, Translate, Type, Types,
    Value, Values, names,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{launches, memrefs::Shape, scalars, vectors};
use crate::{UNTRANSLATED_KERNEL, objects};

pub(crate) fn to_spmd(module: Op<'_>, options: &PassOptions<'_>) -> Result<()> {
    if Function::all(module).into_iter().any(Function::is_kernel) {
        return Ok(());
    }
    if super::has_gpu_module(module) {
        return Err(
            module.error("gpu-to-spmd needs gpu-to-func and structuring first; --pipeline=import runs all three")
        );
    }
    let old = module.body().ops();
    let mut importer = Importer {
        mapping: Mapping::default(),
        bare_pointers: options.get("bare-ptr")?.unwrap_or(false),
        kernel: module,
        symbols: old.iter().map(|&op| (op.symbol(), op)).collect(),
        defined: FxHashSet::default(),
    };
    for kernel in Function::all(module).into_iter().filter(|function| function.0.attr(UNTRANSLATED_KERNEL).is_some()) {
        importer.kernel(kernel)?;
    }
    old.into_iter().for_each(Op::erase);
    Ok(())
}

pub(super) struct Importer<'a> {
    pub mapping: Mapping<'a>,
    bare_pointers: bool,
    /// The kernel that is being translated.
    pub kernel: Op<'a>,
    pub symbols: FxHashMap<&'a str, Op<'a>>,
    /// The names of the `spmd.global`s so far.
    pub defined: FxHashSet<String>,
}

impl<'a> Importer<'a> {
    fn kernel(&mut self, old: Function<'a>) -> Result<()> {
        let builder = Builder::before(old.0);
        self.kernel = old.0;
        let mut parameters = Vec::new();
        for (value, attributes) in old.parameters() {
            parameters.extend(self.expand_parameter(builder.at(value.location()), value, &attributes)?);
        }
        let new = Function::build(builder, old.0.symbol(), &parameters, &[]);
        new.0.set_attr(names::KERNEL, builder.unit_attr());
        if let Some(sides) = old.0.attr("gpu.known_block_size") {
            new.0.set_attr(names::BLOCK_SIZE, sides);
        } else if let Some(sides) = old.0.attr("nvvm.maxntid") {
            let most = sides.integers().into_iter().fold(1, i64::saturating_mul);
            new.0.set_attr(names::MAX_BLOCK_SIZE, builder.number_attr(most as u64));
        }
        let uses_clusters = || old.0.walk().into_iter().any(|op| op.name().starts_with("gpu.cluster_"));
        if let Some(sides) = old.0.attr("gpu.known_cluster_size").filter(|_| uses_clusters()) {
            new.0.set_attr("nvvm.cluster_dim", sides);
        }
        old.0.attr(launches::LIKELY_BLOCK).inspect(|&sides| new.0.set_attr(launches::LIKELY_BLOCK, sides));

        let inside = builder.within(new.body());
        let mut arguments = new.body().arguments().into_iter();
        for (value, attributes) in old.parameters() {
            let Some(shape) = Shape::of(value.type_()) else {
                self.mapping.set_parts(value, arguments.next());
                continue;
            };
            // A descriptor starts with the allocated pointer, which only deallocation needs.
            let (skipped, count) = if self.bare_pointers { (0, 1) } else { (1, 2 + 2 * shape.rank()) };
            let fields: Vec<_> = arguments.by_ref().skip(skipped).take(count).collect();
            let known = Attr::among(&attributes, launches::KNOWN_DESCRIPTOR).map(Attr::integers).unwrap_or_default();
            let field = |position: usize| match known.get(position) {
                None | Some(&i64::MIN) => fields[1 + position],
                Some(&number) => inside.int(Scalar::Index, number),
            };
            self.mapping.set_parts(value, shape.parts(inside, fields[0], field));
        }
        self.translate_all(inside, &old.body().ops())
    }

    fn expand_parameter(
        &self,
        builder: Builder<'a>,
        value: Value<'a>,
        attributes: &[(&str, Attr<'a>)],
    ) -> Result<Vec<(Type<'a>, Attr<'a>)>> {
        let plain = |ty| (ty, builder.dictionary_attr(&[] as &[(&str, _)]));
        let Some(shape) = Shape::of(value.type_()) else {
            let guess = Vec::from_iter(attributes.iter().copied().filter(|(name, _)| *name == launches::LIKELY));
            return Ok(vec![(self.types_of(builder, &[value])?[0], builder.dictionary_attr(&guess))]);
        };
        let refuse =
            |why: &str| Err(kopt_dialects::Diagnostic::at(builder.location(), format!("'{}' {why}", value.type_())));
        let space = match shape.space {
            Space::Generic => Space::Global,
            Space::Shared | Space::Private => {
                return refuse("cannot be a kernel's parameter: the host cannot reach it");
            }
            space => space,
        };
        let find = |name| Attr::among(attributes, name);
        let align = find("llvm.align").and_then(Attr::bits).unwrap_or(1).max(shape.element.align);
        let mut facts = vec![(names::ALIGN, builder.number_attr(align))];
        facts.extend(find("llvm.noalias").map(|unit| (names::NOALIAS, unit)));
        let pointer = builder.type_(Scalar::Ptr(space));
        let with = |attributes: &[_]| (pointer, builder.dictionary_attr(attributes));
        let memref = (names::MEMREF, builder.type_attr(value.type_()));
        match self.bare_pointers {
            true if shape.statics().all(|known| known.is_some()) => {
                facts.extend([memref, (names::BARE, builder.unit_attr())]);
                Ok(vec![with(&facts)])
            }
            true => refuse("is not static, so it cannot be passed as a bare pointer"),
            false => {
                let numbers = shape.statics().map(|_| plain(builder.type_(Scalar::Index)));
                Ok([with(&[memref]), with(&facts)].into_iter().chain(numbers).collect())
            }
        }
    }

    /// A `memref` with no address space keeps its pointer's real one, until it meets others in `scf` or a `select`.
    fn generalize(&mut self, builder: Builder<'a>, values: &[Value<'a>]) -> Vec<(Value<'a>, Values<'a>)> {
        let mut originals = Vec::new();
        for &value in values {
            if let Some(shape) = Shape::of(value.type_()) {
                let mut parts = self.mapping.parts(value);
                originals.push((value, parts.clone()));
                parts[0] = objects::cast(builder, parts[0], shape.space);
                self.mapping.set_parts(value, parts);
            }
        }
        originals
    }

    /// Translates a block whose arguments are `arguments`, and returns what it yields.
    pub(super) fn apply_region(
        &mut self,
        builder: Builder<'a>,
        block: Block<'a>,
        arguments: &[Value<'a>],
    ) -> Result<Values<'a>> {
        self.mapping.set_each(&block.arguments(), arguments);
        self.inline(builder, block)
    }

    /// The parts of the results of an operation that `spmd` does not have.
    fn foreign(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let (dialect, name) = op.name().split_once('.').unwrap_or_default();
        let is_known = matches!(dialect, "memref" | "vector" | "gpu" | "scf" | "cf" | "index" | "complex" | "math");
        if !is_known || name.starts_with("subgroup_mma") {
            return Err(op.unsupported());
        }
        let (types, operands) = (self.types_of(builder, &op.results())?, self.mapping.all(&op.operands()));
        match (dialect, name) {
            ("scf", "execute_region") | ("memref", "alloca_scope") if op.blocks().len() == 1 => {
                self.inline(builder, op.body())
            }
            ("scf", "parallel") => self.parallel(builder, op),
            ("cf", "assert") => Ok(builder
                .op(Kind::Assert, &operands)
                .attrs(op.attr("msg").map(|text| ("message", text)))
                .build()
                .results()),
            ("memref", _) | ("vector", "type_cast") | ("gpu", "dynamic_shared_memory") => self.memory(builder, op),
            ("vector", _) => self.vector(builder, op, None),
            ("gpu", _) => self.device(builder, op),
            _ => types
                .first()
                .and_then(|ty| scalars::translate(builder, op, &operands, ty.ty()))
                .ok_or_else(|| op.unsupported()),
        }
    }
}

impl<'a> Translate<'a> for Importer<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        if let Some(shape) = Shape::of(ty) {
            let numbers = shape.statics().map(|_| Scalar::Index);
            return Some(
                [Scalar::Ptr(shape.space)].into_iter().chain(numbers).map(|part| builder.type_(part)).collect(),
            );
        }
        let flat = match (ty.complex_half(), ty.vector_sides()) {
            (Some(half), _) => half.vector(2),
            (_, Some((scalar, sides))) => scalar.vector(sides.into_iter().fold(1, usize::saturating_mul)),
            _ => ty.ty(),
        };
        (flat.scalar != Scalar::Other && flat.count() <= vectors::MOST_LANES)
            .then(|| Types::from_elem(builder.type_(flat), 1))
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let (operands, results) = (op.operands(), op.results());
        let parts = match op.kind() {
            Kind::Freeze => self.mapping.parts(operands[0]),
            Kind::Poison => {
                let types = self.types_of(builder, &results)?;
                types.into_iter().map(|ty| builder.op(Kind::Poison, &[]).typed_value(ty)).collect()
            }
            Kind::Constant if results[0].scalar() == Scalar::Other => {
                let flat = self.types_of(builder, &results)?[0];
                let value = op.attr("value").and_then(|value| value.reshaped(flat));
                let value = value.ok_or_else(|| op.error("unsupported kind of constant"))?;
                one(builder.op(Kind::Constant, &[]).attr("value", value).typed_value(flat))
            }
            Kind::Call => return Err(op.error("this call could not be inlined")),
            kind if kind == Kind::Other || kind.dialect() == "vector" => self.foreign(builder, op)?,
            kind => {
                let originals = self.generalize(builder, &operands);
                if kind == Kind::Select {
                    self.select_parts(builder, op);
                } else {
                    self.copy(builder, op)?;
                }
                originals.into_iter().rev().for_each(|(value, parts)| self.mapping.set_parts(value, parts));
                return Ok(());
            }
        };
        self.bind(builder, &results, &parts)
    }
}

pub(super) fn one(value: Value<'_>) -> Values<'_> {
    Values::from_elem(value, 1)
}
