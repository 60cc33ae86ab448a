//! Member masks, computed from the structure of the code.
//!
//! `activemask` would only say which lanes happen to run together. Here the mask starts as the lanes that exist,
//! and each divergent branch or loop iteration narrows it by a ballot. After the branch or loop the outer mask
//! applies again, so the next warp operation waits for all its lanes.

use kopt_dialects::{
    Axis, Block, Builder, Kind, Loop, Op, Predicate, Result, Scalar, Translate, Types, Value, Values, WARP_SIZE,
};
use kopt_passes::warp::linear_thread;

use super::{Lowering, ids};

/// The lanes of this warp that exist: all 32, except in a block's last warp.
pub(super) fn existing_lanes(builder: Builder<'_>, block_size: Option<[i64; 3]>) -> Value<'_> {
    use Kind::*;
    let all = builder.int(Scalar::I32, -1);
    if block_size.is_some_and(|sides| sides.iter().product::<i64>() % i64::from(WARP_SIZE) == 0) {
        return all;
    }
    let read = |kind, axis| ids::lower(builder, kind, axis, Scalar::I32);
    let [width, height, depth] = [Axis::X, Axis::Y, Axis::Z].map(|axis| read(BlockDim, axis));
    let op = |kind, left, right| builder.apply(kind, &[left, right]);
    let thread = linear_thread(read, builder);
    let remaining =
        op(SubI, op(MulI, op(MulI, width, height), depth), builder.with_constant(AndI, thread, -i64::from(WARP_SIZE)));
    let absent = builder.with_constant(MaxSI, op(SubI, builder.int(Scalar::I32, WARP_SIZE.into()), remaining), 0);
    op(ShRUI, all, absent)
}

impl<'a> Lowering<'a> {
    /// Lowers a divergent branch or loop that holds a warp operation or an early exit.
    pub(super) fn diverge(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let outer = self.mask;
        let results = match (op.kind(), Loop::of(op)) {
            (_, Some(counted)) => self.counted_loop(builder, &counted),
            (Kind::While, _) => self.while_loop(builder, op),
            _ => self.branch(builder, op),
        };
        self.mask = outer;
        results
    }

    fn branch(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let (condition, types) = (self.mapping.get(op.operand(0)), self.types_of(builder, &op.results())?);
        let taking = self.masks.is_computed(op).then(|| self.warp(builder).ballot(condition));
        // The outer mask may name lanes that have exited, and a ballot leaves those out.
        let skipping = taking.filter(|_| !self.exits.is_empty() && op.entry(1).is_some());
        let skipping = skipping.map(|_| self.warp(builder).ballot(builder.with_constant(Kind::XOrI, condition, 1)));
        let outer = self.mask;
        let arm = |inside: Builder<'a>, taken: bool| {
            let mut passed = Values::new();
            if let Some(arm) = op.entry(usize::from(!taken)) {
                let rest = || Some(inside.apply(Kind::XOrI, &[outer?, taking?]));
                self.mask = if taken { taking } else { skipping.or_else(rest) };
                passed = self.inline(inside, arm)?;
            }
            self.exit(inside, op, taken).map(|()| passed)
        };
        Ok(builder.branch(condition, &types, arm)?.results())
    }

    fn while_loop(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let region = |block: Block<'a>| {
            move |this: &mut Self, inside, arguments: &[Value<'a>]| {
                this.bind(inside, &block.arguments(), arguments)?;
                this.inline(inside, block)
            }
        };
        let (initial, types, blocks) =
            (self.mapping.all(&op.operands()), self.types_of(builder, &op.results())?, op.blocks());
        self.masked_loop(builder, &initial, types, region(blocks[0]), region(blocks[1]))
    }

    /// An `scf.for` becomes an `scf.while`, since the lanes that leave must take part in the ballot.
    fn counted_loop(&mut self, builder: Builder<'a>, counted: &Loop<'a>) -> Result<Values<'a>> {
        let [lower, upper, step] = [counted.lower, counted.upper, counted.step].map(|bound| self.mapping.get(bound));
        let initial = [&[lower], &self.mapping.all(&counted.initial)[..]].concat();
        let test = |_: &mut Self, inside: Builder<'a>, arguments: &[Value<'a>]| {
            let predicate = if counted.unsigned { Predicate::Ult } else { Predicate::Slt };
            Ok([&[inside.compare(predicate, arguments[0], upper)], arguments].concat().into())
        };
        let body = |this: &mut Self, inside: Builder<'a>, arguments: &[Value<'a>]| {
            this.bind(inside, &counted.body.arguments(), arguments)?;
            let carried = this.inline(inside, counted.body)?;
            Ok([&[inside.apply(Kind::AddI, &[arguments[0], step])], &carried[..]].concat().into())
        };
        let types = initial.iter().map(|value| value.type_()).collect();
        Ok(self.masked_loop(builder, &initial, types, test, body)?[1..].into())
    }

    /// An `scf.while` that also carries the mask. `test` returns the condition, then values of the types `passed`.
    fn masked_loop(
        &mut self,
        builder: Builder<'a>,
        initial: &[Value<'a>],
        mut passed: Types<'a>,
        test: impl FnOnce(&mut Self, Builder<'a>, &[Value<'a>]) -> Result<Values<'a>>,
        body: impl FnOnce(&mut Self, Builder<'a>, &[Value<'a>]) -> Result<Values<'a>>,
    ) -> Result<Values<'a>> {
        let operands = [initial, &[self.mask()]].concat();
        passed.push(self.mask().type_());
        let new = builder.op(Kind::While, &operands).result_types(&passed).regions(2).build();
        let enter = |this: &mut Self, region, types: Types<'a>| {
            let block = new.add_block(region);
            let mut arguments: Values<'a> =
                types.into_iter().map(|ty| block.add_argument(ty, builder.location())).collect();
            this.mask = arguments.pop();
            (builder.within(block), arguments)
        };

        let (inside, arguments) = enter(self, 0, operands.iter().map(|value| value.type_()).collect());
        let mut outcome = test(self, inside, &arguments)?;
        outcome.push(self.warp(inside).ballot(outcome[0]));
        inside.op(Kind::Condition, &outcome).build();

        let (inside, arguments) = enter(self, 1, passed);
        let mut next = body(self, inside, &arguments)?;
        next.push(self.mask());
        inside.op(Kind::Yield, &next).build();

        let mut results = new.results();
        results.pop();
        Ok(results)
    }
}
