//! Unroll-and-jam over instances: one thread runs several in lockstep, an operation at a time.
//!
//! Instances do not race, so any order between them is one that a GPU could have chosen. This order puts their
//! neighbouring accesses side by side, and lets them reach each barrier together.

use kopt_dialects::{Block, Builder, Cloner, Function, Kind, Loop, Op, Result, Translate, Types, Value, Values};

use super::deltas::Deltas;
use crate::plan::{
    draft::{Detail, Obstacle},
    freedom::orders_grids,
};

pub(super) struct Jam<'a, 's> {
    pub deltas: &'s Deltas<'a, 's>,
    /// What each old value is in each instance.
    pub instances: Vec<Cloner<'a>>,
    /// The instances that execute the code being built.
    pub active: Vec<usize>,
    pub detail: Detail,
    /// How many branches needed a scalar fallback.
    pub fallbacks: u32,
}

/// The barrier, or operation across a gang, that the instances might not reach together.
pub(super) fn obstacle<'a>(function: Function<'a>, deltas: &Deltas<'a, '_>) -> Option<Obstacle<'a>> {
    let is_split = |op: &Op<'a>| {
        let is_joint = deltas.is_shared(*op) || deltas.exchange(*op).is_some();
        op.kind().is_convergent()
            && !orders_grids(*op)
            && !(is_joint && op.enclosing().all(|ancestor| deltas.go_together(ancestor)))
    };
    let reason = |op: Op<'a>| match op.kind() {
        Kind::Barrier => {
            "neighbouring instances might not reach this barrier together; keep it out of conditions on the id"
        }
        _ => "neighbouring lanes might not reach this operation together; keep it out of conditions on the lane",
    };
    function.0.walk().into_iter().find(is_split).map(|op| Obstacle { op, reason: reason(op) })
}

/// Returns [`Jam::fallbacks`].
pub(in crate::plan::steps) fn jam<'a>(
    function: Function<'a>,
    instance: Value<'a>,
    deltas: &Deltas<'a, '_>,
    detail: Detail,
) -> Result<u32> {
    let (old, builder) = (function.body().body(), Builder::before(function.body().terminator()));
    let count = deltas.count as usize;
    let mut jam = Jam { deltas, instances: Vec::new(), active: (0..count).collect(), detail, fallbacks: 0 };
    jam.instances.resize_with(count, Cloner::default);
    for (number, cloner) in jam.instances.iter_mut().enumerate() {
        cloner.0.set(instance, builder.int(instance.ty(), number as i64));
    }
    old.iter().filter(|&&op| Some(op) != instance.def()).try_for_each(|&op| jam.op(builder, op))?;
    old.into_iter().rev().for_each(Op::erase);
    Ok(jam.fallbacks)
}

impl<'a> Jam<'a, '_> {
    pub fn get(&self, instance: usize, old: Value<'a>) -> Value<'a> {
        self.instances[instance].0.get(old)
    }

    pub fn body(&mut self, builder: Builder<'a>, block: Block<'a>) -> Result<()> {
        block.body().into_iter().try_for_each(|op| self.op(builder, op))
    }

    /// Lets each instance do the whole of `op` before the next starts.
    pub fn one_by_one(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        self.active.iter().try_for_each(|&instance| self.instances[instance].translate(builder, op))
    }

    fn op(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        use Kind::*;
        let (builder, results) = (builder.at(op.location()), op.results());
        if op.region_count() > 0 {
            return match op.kind() {
                _ if self.deltas.go_together(op) => self.together(builder, op),
                If => self.divergent_branch(builder, op),
                _ => self.one_by_one(builder, op),
            };
        }
        if let Some(exchange) = self.deltas.exchange(op) {
            self.exchange(builder, exchange);
            return Ok(());
        }
        // Most arithmetic is cloned per instance, to keep the overflow flags that address analysis needs. Masks,
        // remainders and selects would hide their delta from it, so they become the first instance's value plus a
        // constant.
        let follows_from_first = |&result: &Value<'a>| {
            self.deltas.is_same(result)
                || self.deltas.of(result).is_some() && matches!(op.kind(), AndI | RemSI | RemUI | Select)
        };
        if !(if results.is_empty() { self.deltas.is_shared(op) } else { results.iter().all(follows_from_first) }) {
            return self.one_by_one(builder, op);
        }
        let new = self.instances[self.active[0]].copy(builder, op)?;
        self.scatter(builder, &results, &new.results());
        Ok(())
    }

    /// Jams a branch or loop that is uniform across the instances.
    fn together(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let (operands, results, blocks) = (op.operands(), op.results(), op.blocks());
        // The number of control operands, and the block arguments that the other operands flow to.
        let (steering, carried) = match (op.kind(), Loop::of(op)) {
            (_, Some(counted)) => (3, counted.carried),
            (Kind::While, _) => (0, blocks[0].arguments()),
            _ => (operands.len(), Values::new()),
        };
        let new = builder.op(op.kind(), &self.passed(&operands, steering, &carried)).attrs(op.attrs());
        let new = new.result_types(&self.types(&results)).regions(op.region_count()).build();
        for (region, old) in (0..op.region_count()).filter_map(|region| Some((region, op.entry(region)?))) {
            let block = new.add_block(region);
            let inside = builder.within(block);
            let arguments: Values<'a> =
                self.types(&old.arguments()).into_iter().map(|ty| block.add_argument(ty, builder.location())).collect();
            self.scatter(inside, &old.arguments(), &arguments);
            self.body(inside, old)?;
            let end = old.terminator();
            let passed = match (end.kind(), op.kind()) {
                (Kind::Condition, _) => self.passed(&end.operands(), 1, &results),
                (_, Kind::For | Kind::While) => self.passed(&end.operands(), 0, &carried),
                _ => self.passed(&end.operands(), 0, &results),
            };
            inside.op(end.kind(), &passed).build();
        }
        self.scatter(builder, &results, &new.results());
        Ok(())
    }

    /// The instances that need a value of their own for `old`.
    fn owners(&self, old: Value<'a>) -> &[usize] {
        if self.deltas.of(old).is_some() { &self.active[..1] } else { &self.active }
    }

    pub fn types(&self, old: &[Value<'a>]) -> Types<'a> {
        old.iter().flat_map(|&value| self.owners(value).iter().map(move |_| value.type_())).collect()
    }

    /// The first `steering` of `sources` from the first instance, then the rest once for each owner of their target.
    pub fn passed(&self, sources: &[Value<'a>], steering: usize, targets: &[Value<'a>]) -> Values<'a> {
        let steers = sources[..steering].iter().map(|&source| self.get(self.active[0], source));
        let pairs = sources[steering..].iter().zip(targets);
        steers
            .chain(
                pairs.flat_map(|(&source, &target)| {
                    self.owners(target).iter().map(move |&owner| self.get(owner, source))
                }),
            )
            .collect()
    }

    /// Gives each instance its value for each of `old`, from values of [`Self::types`].
    pub fn scatter(&mut self, builder: Builder<'a>, old: &[Value<'a>], new: &[Value<'a>]) {
        let mut new = new.iter().copied();
        for &value in old {
            let mut next = || new.next().expect("there is one for each owner");
            let linear = self.deltas.of(value).map(|delta| (next(), delta));
            for &instance in &self.active {
                let own = match linear
                    .map(|(first, delta)| (first, delta.wrapping_mul((instance - self.active[0]) as i64)))
                {
                    None => next(),
                    Some((first, 0)) => first,
                    Some((first, bytes)) if first.scalar().space().is_some() => builder.offset(first, bytes),
                    Some((first, more)) => builder.with_constant(Kind::AddI, first, more),
                };
                self.instances[instance].0.set(value, own);
            }
        }
    }
}
