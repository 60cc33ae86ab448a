//! Building loops, and `scf.parallel`, which one instance runs in order.

use kopt_dialects::{Builder, Kind, Op, Result, Translate, Types, Value, Values};

use super::translation::Importer;

/// An `scf.for` with these bounds and step. `body` takes the index and the carried values, and returns the next ones.
fn counted<'a>(
    builder: Builder<'a>,
    range: [Value<'a>; 3],
    initial: &[Value<'a>],
    body: impl FnOnce(Builder<'a>, Value<'a>, &[Value<'a>]) -> Result<Values<'a>>,
) -> Result<Values<'a>> {
    let types: Types<'a> = initial.iter().map(|value| value.type_()).collect();
    let op = builder.op(Kind::For, &[&range, initial].concat()).result_types(&types).regions(1).build();
    let block = op.add_block(0);
    let index = block.add_argument(range[0].type_(), builder.location());
    let carried: Values<'a> = types.iter().map(|&ty| block.add_argument(ty, builder.location())).collect();
    let next = body(builder.within(block), index, &carried)?;
    builder.within(block).op(Kind::Yield, &next).build();
    Ok(op.results())
}

/// A loop from 0 to `count` that carries nothing.
pub(super) fn repeat<'a>(
    builder: Builder<'a>,
    count: Value<'a>,
    body: impl FnOnce(Builder<'a>, Value<'a>) -> Result<Values<'a>>,
) -> Result<Values<'a>> {
    let range = [builder.zero(count.ty()), count, builder.int(count.ty(), 1)];
    counted(builder, range, &[], |inside, index, _| body(inside, index))
}

/// A loop that runs at least once. `body` returns whether to go on, and the next values.
pub(super) fn until<'a>(
    builder: Builder<'a>,
    initial: &[Value<'a>],
    body: impl FnOnce(Builder<'a>, &[Value<'a>]) -> Result<(Value<'a>, Values<'a>)>,
) -> Result<Values<'a>> {
    let types: Types<'a> = initial.iter().map(|value| value.type_()).collect();
    let op = builder.op(Kind::While, initial).result_types(&types).regions(2).build();
    let [before, after] = [0, 1].map(|region| op.add_block(region));
    for &ty in &types {
        before.add_argument(ty, builder.location());
        after.add_argument(ty, builder.location());
    }
    let (goes_on, next) = body(builder.within(before), &before.arguments())?;
    builder.within(before).op(Kind::Condition, &[&[goes_on], &next[..]].concat()).build();
    builder.within(after).op(Kind::Yield, &after.arguments()).build();
    Ok(op.results())
}

impl<'a> Importer<'a> {
    pub(super) fn parallel(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        if op.results().iter().any(|result| result.type_().memref().is_some()) {
            return Err(op.error("a reduction cannot give a memref"));
        }
        let initial = self.mapping.all(&op.operands()[3 * op.body().arguments().len()..]);
        self.parallel_from(builder, op, 0, &initial)
    }

    fn parallel_from(
        &mut self,
        builder: Builder<'a>,
        op: Op<'a>,
        depth: usize,
        totals: &[Value<'a>],
    ) -> Result<Values<'a>> {
        let indices = op.body().arguments();
        let Some(&old) = indices.get(depth) else {
            let values = self.inline(builder, op.body())?;
            let reductions = op.body().terminator().blocks().into_iter().zip(totals.iter().zip(values));
            return reductions
                .map(|(how, (&total, value))| Ok(self.apply_region(builder, how, &[total, value])?[0]))
                .collect();
        };
        let range = [0, 1, 2].map(|group| self.mapping.get(op.operand(group * indices.len() + depth)));
        counted(builder, range, totals, |inside, index, totals| {
            self.mapping.set(old, index);
            self.parallel_from(inside, op, depth + 1, totals)
        })
    }
}
