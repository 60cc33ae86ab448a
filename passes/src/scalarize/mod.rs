//! `spmd-scalarize`: scalarisation. It splits vector operations into one for each element.
//!
//! Afterwards a vector exists only as a parameter, a call's operand or result, or the value of an access that
//! is one machine instruction. `index` is `i64`, and the only branch is `scf.if`.

mod vectors;

use kopt_dialects::{
    Access, Block, Builder, Function, Kind, Mapping, Op, PassContext, Predicate, Result, Scalar, Translate, Ty, Type,
    Types, Value, Values, ops, target::MAX_ACCESS_BYTES,
};

/// A wider vector is refused, since each operation on it becomes this many.
const MAX_ELEMENTS: usize = 4096;

/// More cases of a switch than this are searched by halves.
const MAX_CHAINED_CASES: usize = 16;
const MAX_COPIED_OPS: usize = 32;

pub(crate) fn run(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    for old in Function::all_spmd(module) {
        let mut scalarizer = Scalarizer::default();
        let builder = Builder::before(old.0);
        scalarizer.types_of(builder, &old.body().arguments())?;
        let whole = |ty: Type<'_>| without_index(ty.ty());
        let parameters = old.parameters().into_iter();
        let parameters: Vec<_> = parameters
            .map(|(value, facts)| (builder.type_(whole(value.type_())), builder.dictionary_attr(&facts)))
            .collect();
        let results = old.results().into_iter().filter(|ty| ty.ty().scalar != Scalar::Other);
        let results: Vec<_> = results.map(|ty| builder.type_(whole(ty))).collect();
        let new = Function::build(builder, old.0.symbol(), &parameters, &results);
        let own = [ops::Func::SYM_VISIBILITY, ops::Func::NO_INLINE].map(|name| Some((name, old.0.attr(name)?)));
        let attributes = old.dialect_attrs().into_iter().chain(own.into_iter().flatten());
        attributes.for_each(|(name, value)| new.0.set_attr(name, value));

        let inside = builder.within(new.body());
        scalarizer.split(inside, &old.body().arguments(), &new.body().arguments());
        scalarizer.translate_all(inside, &old.body().ops())?;
        old.0.erase();
    }
    Ok(())
}

/// Whether a switch's default can be copied to each leaf of a search, with no change in the lanes that meet there.
fn is_small_and_plain(block: Block<'_>) -> bool {
    let ops = block.walk();
    ops.len() <= MAX_COPIED_OPS && ops.iter().all(|op| !op.kind().is_convergent())
}

fn without_index(ty: Ty) -> Ty {
    if ty.scalar == Scalar::Index { ty.of(Scalar::I64) } else { ty }
}

#[derive(Default)]
struct Scalarizer<'a> {
    mapping: Mapping<'a>,
}

impl<'a> Scalarizer<'a> {
    /// Maps each of `old` to the elements of the whole value at its place in `new`.
    fn split(&mut self, builder: Builder<'a>, old: &[Value<'a>], new: &[Value<'a>]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.mapping.set_parts(old, builder.elements(new)));
    }

    /// A call or return, which passes vectors whole.
    fn pass_whole(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        self.types_of(builder, &op.results())?;
        let operands: Values<'a> =
            op.operands().iter().map(|&old| builder.assemble(&self.mapping.parts(old), old.ty())).collect();
        let results: Types<'a> = op.results().iter().map(|old| builder.type_(without_index(old.ty()))).collect();
        let new = builder.op(op.kind(), &operands).attrs(op.attrs()).result_types(&results).build();
        self.split(builder, &op.results(), &new.results());
        Ok(())
    }

    /// Cuts an access into the widest pieces that its own alignment allows.
    fn access(&mut self, builder: Builder<'a>, access: &Access<'a>) {
        let (base, ty) = (self.mapping.get(access.address), without_index(access.ty));
        let stored = access.stored.map(|value| self.mapping.parts(value));
        let (mut element, mut loaded) = (0, Values::new());
        while element < ty.count() {
            let offset = element as u64 * ty.scalar.bytes();
            let (address, align) = (builder.offset(base, offset as i64), Access::align_at(access.align, offset));
            let fitting = (align.min(MAX_ACCESS_BYTES) / ty.scalar.bytes()).max(1) as usize;
            let count = 1 << fitting.min(ty.count() - element).ilog2();
            let piece = if count == 1 { ty.scalar.into() } else { ty.scalar.vector(count) };
            match &stored {
                Some(elements) => {
                    let value = builder.assemble(&elements[element..][..count], piece);
                    builder.start_store(address, value, align, access.volatile).hints(access.hints).build();
                }
                None => {
                    let load = builder.start_load(address, piece, align, access.volatile).hints(access.hints);
                    loaded.extend(builder.elements(load.value(piece)));
                }
            }
            element += count;
        }
        if stored.is_none() {
            self.mapping.set_parts(access.op.result(), loaded);
        }
    }

    /// Repeats an operation for each element. A scalar operand serves them all.
    fn elementwise(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let (old, attributes) = (op.results(), op.attrs());
        let (types, count) = (self.types_of(builder, &old)?, old[0].ty().count());
        let types: Types<'a> = types.into_iter().step_by(count).collect();
        let operands: Vec<_> = op.operands().into_iter().map(|operand| self.mapping.parts(operand)).collect();
        let element = |element: usize| {
            let inputs: Values<'a> = operands.iter().map(|elements| elements[element % elements.len()]).collect();
            match op.kind() {
                Kind::IndexCast | Kind::IndexCastUI => {
                    [builder.resize(inputs[0], types[0].ty().scalar, op.kind() == Kind::IndexCast)]
                        .into_iter()
                        .collect()
                }
                Kind::VectorFma => [builder.apply(Kind::Fma, &inputs)].into_iter().collect(),
                kind => {
                    builder.op(kind, &inputs).attrs(attributes.iter().copied()).result_types(&types).build().results()
                }
            }
        };
        let elements: Vec<Values<'a>> = (0..count).map(element).collect();
        for (index, result) in old.into_iter().enumerate() {
            self.mapping.set_parts(result, elements.iter().map(|results| results[index]));
        }
        Ok(())
    }

    fn constant(&mut self, builder: Builder<'a>, op: Op<'a>) -> Option<()> {
        let (value, ty) = (ops::Constant(op).value(), without_index(op.result().ty()));
        let element = |element| {
            let number = if ty.length.is_some() { value.element(element)? } else { value };
            Some(
                number
                    .bits()
                    .map_or_else(|| builder.constant_of(ty.scalar, number), |bits| builder.bits(ty.scalar, bits)),
            )
        };
        let elements: Option<Values<'a>> = (0..ty.count()).map(element).collect();
        elements.map(|elements| self.mapping.set_parts(op.result(), elements))
    }

    /// Some cases of an `scf.index_switch`, then its default, as nested `scf.if`s. Many are searched by halves.
    fn switch(&mut self, builder: Builder<'a>, op: Op<'a>, cases: &[(i64, Block<'a>)]) -> Result<Values<'a>> {
        if cases.len() > MAX_CHAINED_CASES && is_small_and_plain(op.body()) {
            let mut sorted = cases.to_vec();
            sorted.sort_by_key(|&(number, _)| number);
            let (low, high) = sorted.split_at(sorted.len() / 2);
            let is_low = builder.compare_with(Predicate::Slt, self.mapping.get(op.operand(0)), high[0].0);
            let results = self.types_of(builder, &op.results())?;
            let fill = |inside, taken| self.switch(inside, op, if taken { low } else { high });
            return Ok(builder.branch(is_low, &results, fill)?.results());
        }
        let Some((&(number, arm), rest)) = cases.split_first() else { return self.inline(builder, op.body()) };
        let matches = builder.compare_with(Predicate::Eq, self.mapping.get(op.operand(0)), number);
        let results = self.types_of(builder, &op.results())?;
        let fill = |inside, taken| if taken { self.inline(inside, arm) } else { self.switch(inside, op, rest) };
        Ok(builder.branch(matches, &results, fill)?.results())
    }
}

impl<'a> Translate<'a> for Scalarizer<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        let ty = Some(without_index(ty.ty())).filter(|ty| ty.scalar != Scalar::Other && ty.count() <= MAX_ELEMENTS)?;
        Some(Types::from_elem(builder.type_(ty.scalar), ty.count()))
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let kind = op.kind();
        if kind == Kind::Other && op.successors().is_empty() {
            return Err(op.unsupported());
        }
        let (results, types) = (op.results(), self.types_of(builder, &op.results())?);
        if let Some(access) = Access::of(op) {
            self.access(builder, &access);
            return Ok(());
        }
        match kind {
            Kind::Constant => self.constant(builder, op).ok_or_else(|| op.error("unsupported kind of constant")),
            Kind::Call | Kind::Return => self.pass_whole(builder, op),
            Kind::IndexSwitch => {
                let cases: Vec<_> =
                    ops::IndexSwitch(op).cases().into_iter().zip(op.blocks().into_iter().skip(1)).collect();
                let chosen = self.switch(builder, op, &cases)?;
                self.bind(builder, &results, &chosen)
            }
            Kind::IndexCast | Kind::IndexCastUI | Kind::VectorFma => self.elementwise(builder, op),
            _ if kind.dialect() == "vector" => {
                let operands: Vec<_> = op.operands().into_iter().map(|operand| self.mapping.parts(operand)).collect();
                let elements = vectors::rearrange(builder, op, &operands, &types).ok_or_else(|| op.unsupported())?;
                self.bind(builder, &results, &elements)
            }
            _ if op.region_count() == 0 && results.iter().any(|result| result.ty().length.is_some()) => {
                self.elementwise(builder, op)
            }
            _ => self.copy(builder, op).map(drop),
        }
    }
}
