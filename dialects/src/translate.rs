//! Rebuilding structured code, where one old value may become several new ones.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::{Block, Builder, Diagnostic, Kind, Op, Result, Type, Value, Values};

/// A short list of types.
pub type Types<'a> = SmallVec<[Type<'a>; 4]>;

/// What each old value became. A value with no entry stays itself.
#[derive(Default)]
pub struct Mapping<'a>(FxHashMap<Value<'a>, Values<'a>>);

impl<'a> Mapping<'a> {
    /// The parts of `old`.
    pub fn parts(&self, old: Value<'a>) -> Values<'a> {
        self.0.get(&old).cloned().unwrap_or_else(|| smallvec![old])
    }

    /// The first part of `old`, for a value that has just one.
    pub fn get(&self, old: Value<'a>) -> Value<'a> {
        self.0.get(&old).map_or(old, |parts| parts[0])
    }

    /// The parts of all of `old`, in order.
    pub fn all(&self, old: &[Value<'a>]) -> Values<'a> {
        let mut all = Values::new();
        for value in old {
            all.extend_from_slice(self.0.get(value).map_or(std::slice::from_ref(value), |parts| parts));
        }
        all
    }

    /// Records that `old` became `new`.
    pub fn set(&mut self, old: Value<'a>, new: Value<'a>) {
        self.0.insert(old, smallvec![new]);
    }

    /// Records that each of `old` became the value at its place in `new`.
    pub fn set_each(&mut self, old: &[Value<'a>], new: &[Value<'a>]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.set(old, new));
    }

    /// Records that `old` became several values.
    pub fn set_parts(&mut self, old: Value<'a>, parts: impl IntoIterator<Item = Value<'a>>) {
        self.0.insert(old, parts.into_iter().collect());
    }
}

/// A pass that builds new code from old, an operation at a time.
pub trait Translate<'a> {
    /// What each old value became.
    fn mapping(&mut self) -> &mut Mapping<'a>;

    /// The types that a value of type `ty` becomes, unless it cannot be compiled.
    fn part_types(&self, builder: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>>;

    /// Builds what `op` becomes, and maps its results.
    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()>;

    /// The types that `values` become, in order.
    fn types_of(&self, builder: Builder<'a>, values: &[Value<'a>]) -> Result<Types<'a>> {
        let mut types = Types::new();
        for value in values {
            let refusal = || Diagnostic::at(builder.location(), format!("unsupported type '{}'", value.type_()));
            types.extend(self.part_types(builder, value.type_()).ok_or_else(refusal)?);
        }
        Ok(types)
    }

    /// Maps each of `old` to as many of `new` as it has parts.
    fn bind(&mut self, builder: Builder<'a>, old: &[Value<'a>], new: &[Value<'a>]) -> Result<()> {
        let mut new = new.iter().copied();
        for &value in old {
            let count = self.types_of(builder, &[value])?.len();
            self.mapping().set_parts(value, new.by_ref().take(count));
        }
        Ok(())
    }

    /// Gives `new` the arguments that those of `old` become.
    fn bind_arguments(&mut self, builder: Builder<'a>, old: Block<'a>, new: Block<'a>) -> Result<()> {
        let types = self.types_of(builder, &old.arguments())?;
        let added: Values<'a> = types.into_iter().map(|ty| new.add_argument(ty, builder.location())).collect();
        self.bind(builder, &old.arguments(), &added)
    }

    /// Translates each operation, at its own location.
    fn translate_all(&mut self, builder: Builder<'a>, ops: &[Op<'a>]) -> Result<()> {
        ops.iter().try_for_each(|&op| self.translate(builder.at(op.location()), op))
    }

    /// Translates a block without its terminator, and returns what that passes on.
    fn inline(&mut self, builder: Builder<'a>, block: Block<'a>) -> Result<Values<'a>> {
        self.translate_all(builder, &block.body())?;
        Ok(self.mapping().all(&block.terminator().operands()))
    }

    /// Builds the same operation on the parts of its operands, and translates its regions.
    fn copy(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Op<'a>> {
        self.copy_as(builder, op, op.name())
    }

    /// [`Self::copy`], under another name.
    fn copy_as(&mut self, builder: Builder<'a>, op: Op<'a>, name: &str) -> Result<Op<'a>> {
        if !op.successors().is_empty() {
            return Err(op.error(format!("'{}' is not allowed here: control flow must be scf", op.name())));
        }
        let (operands, results) = (self.mapping().all(&op.operands()), self.types_of(builder, &op.results())?);
        let new = if name == op.name() {
            builder.copy(op, &operands, &results)
        } else {
            builder.named(name, &operands).result_types(&results).attrs(op.attrs()).regions(op.region_count()).build()
        };
        for region in 0..op.region_count() {
            if let Some(old) = op.entry(region) {
                let block = new.add_block(region);
                self.bind_arguments(builder, old, block)?;
                self.translate_all(builder.within(block), &old.ops())?;
            }
        }
        self.bind(builder, &op.results(), &new.results())?;
        Ok(new)
    }

    /// Translates `arith.select` on a scalar condition, part by part.
    fn select_parts(&mut self, builder: Builder<'a>, op: Op<'a>) {
        debug_assert_eq!(op.kind(), Kind::Select);
        let mapping = self.mapping();
        let (condition, yes, no) =
            (mapping.get(op.operand(0)), mapping.parts(op.operand(1)), mapping.parts(op.operand(2)));
        mapping.set_parts(op.result(), yes.into_iter().zip(no).map(|(yes, no)| builder.select(condition, yes, no)));
    }
}

/// Copies code as it is, but for the values in its mapping.
#[derive(Default)]
pub struct Cloner<'a>(pub Mapping<'a>);

impl<'a> Translate<'a> for Cloner<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.0
    }

    fn part_types(&self, _: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        Some(smallvec![ty])
    }

    fn bind(&mut self, _: Builder<'a>, old: &[Value<'a>], new: &[Value<'a>]) -> Result<()> {
        self.0.set_each(old, new);
        Ok(())
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        self.copy(builder, op).map(drop)
    }
}
