//! `foreach` and launches, as loops.

use kopt_dialects::{
    Attr, Axis, Builder, Flags, Function, Keyword, Kind, Mapping, Op, Result, Scalar, Translate, Type, Types, Value,
    Values, names, ops,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{active_count, gang_barrier, lanes::gang_count, query, rank};

/// Uses an unsigned counter from zero, so that the step past the end cannot overflow.
pub(super) fn foreach<'a>(builder: Builder<'a>, op: Op<'a>) -> Values<'a> {
    let operands = op.operands();
    let (lower, upper) = (operands[0], operands[1]);
    let length = builder.apply(Kind::SubI, &[builder.apply(Kind::MaxSI, &[upper, lower]), lower]);
    let [first, step] =
        [rank(builder), active_count(builder)].map(|lanes| builder.resize(lanes, lower.scalar(), false));
    let types: Vec<_> = op.results().iter().map(|result| result.type_()).collect();
    let new = builder.op(Kind::For, &[&[first, length, step], &operands[2..]].concat());
    let new = new.marked(ops::For::UNSIGNED_CMP, true).result_types(&types).regions(1).build();
    new.take_regions(op);

    let (body, counter) = (new.body(), new.body().arguments()[0]);
    let (uses, start) = (counter.uses(), Builder::before(body.first().expect("a block has a terminator")));
    let index = start.at(op.location()).flagged(Kind::AddI, &[lower, counter], Flags::NSW);
    for (user, position) in uses {
        let mut operands = user.operands();
        operands[position] = index;
        user.set_operands(&operands);
    }
    new.results()
}

/// A task's place in its launch, in `i64`s along x, y and z.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    index: [Value<'a>; 3],
    count: [Value<'a>; 3],
}

impl<'a> Task<'a> {
    /// Outside a launch, each gang of the grid is a task.
    pub fn of_grid(builder: Builder<'a>, gang_size: i64) -> Self {
        let wide = |value| builder.resize(value, Scalar::I64, false);
        let [mut index, mut count] = [Kind::BlockId, Kind::GridDim]
            .map(|kind| [Axis::X, Axis::Y, Axis::Z].map(|axis| builder.op(kind, &[]).keyword(axis).value(Scalar::I64)));
        let gangs = wide(gang_count(builder, gang_size));
        index[0] = times_plus(builder, index[0], gangs, wide(query(builder, Kind::GangId)));
        count[0] = builder.apply(Kind::MulI, &[count[0], gangs]);
        Self { index, count }
    }

    /// The result of `spmd.task_index` or `spmd.task_count`.
    pub fn read(self, builder: Builder<'a>, op: Op<'a>) -> Value<'a> {
        let ([x, y, z], [width, height, depth]) = (self.index, self.count);
        let value = match (op.kind(), op.number(Axis::ATTRIBUTE)) {
            (Kind::TaskIndex, Some(axis)) => self.index[axis as usize],
            (Kind::TaskIndex, None) => times_plus(builder, times_plus(builder, z, height, y), width, x),
            (_, Some(axis)) => self.count[axis as usize],
            (_, None) => builder.apply(Kind::MulI, &[builder.apply(Kind::MulI, &[width, height]), depth]),
        };
        builder.resize(value, op.result().scalar(), false)
    }
}

fn times_plus<'a>(builder: Builder<'a>, a: Value<'a>, b: Value<'a>, c: Value<'a>) -> Value<'a> {
    builder.apply(Kind::AddI, &[builder.apply(Kind::MulI, &[a, b]), c])
}

/// Replaces each launch with loops around a copy of its task, and drops the tasks that nothing else needs.
pub(super) fn inline_launches(module: Op<'_>) -> Result<()> {
    let all = Function::all_spmd(module);
    let functions = all.iter().map(|&function| (function.0.symbol(), function)).collect();
    let mut inliner = Inliner { functions, mapping: Mapping::default(), task: None, callers: Vec::new() };
    for &function in &all {
        inliner.callers = vec![function];
        for launch in function.0.walk().into_iter().filter(|op| op.kind() == Kind::Launch) {
            inliner.launch(Builder::before(launch), launch)?;
            launch.erase();
        }
    }
    let called: FxHashSet<_> = module.walk().into_iter().filter_map(callee).collect();
    let tasks = all.into_iter().filter(|function| function.0.attr(names::TASK).is_some() && !function.is_kernel());
    tasks.filter(|task| !called.contains(task.0.symbol())).for_each(|task| task.0.erase());
    Ok(())
}

fn callee(op: Op<'_>) -> Option<&str> {
    op.attr(ops::Launch::CALLEE).and_then(Attr::text)
}

struct Inliner<'a> {
    functions: FxHashMap<&'a str, Function<'a>>,
    mapping: Mapping<'a>,
    task: Option<Task<'a>>,
    callers: Vec<Function<'a>>,
}

impl<'a> Inliner<'a> {
    fn launch(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let operands = self.mapping.all(&op.operands());
        let (counts, arguments) = operands.split_at(op.integers("operandSegmentSizes")[0] as usize);
        gang_barrier(builder);
        let mut task = Task { index: [builder.zero(Scalar::I64); 3], count: [builder.int(Scalar::I64, 1); 3] };
        let mut inside = builder;
        for (axis, &count) in counts.iter().enumerate().rev() {
            let bounds = [inside.zero(Scalar::I32), count, inside.int(Scalar::I32, 1)];
            let body = inside.op(Kind::For, &bounds).regions(1).build().add_block(0);
            let index = body.add_argument(count.type_(), builder.location());
            inside = Builder::before(builder.within(body).op(Kind::Yield, &[]).build());
            [task.index[axis], task.count[axis]] = [index, count].map(|value| inside.resize(value, Scalar::I64, false));
        }
        let outer = self.task.replace(task);
        self.call(inside, op, arguments)?;
        self.task = outer;
        Ok(())
    }

    fn call(&mut self, builder: Builder<'a>, op: Op<'a>, arguments: &[Value<'a>]) -> Result<Values<'a>> {
        let name = callee(op).unwrap_or_default();
        let &function =
            self.functions.get(name).ok_or_else(|| op.error(format!("'{name}' is called but has no body")))?;
        if self.callers.contains(&function) {
            return Err(op.error(format!("recursive call to '{name}'; write it as a loop")));
        }
        if function.0.blocks().len() > 1 {
            return Err(op.error(format!("'{name}' has branches, but control flow must be scf")));
        }
        self.callers.push(function);
        let outer = std::mem::take(&mut self.mapping);
        self.mapping.set_each(&function.body().arguments(), arguments);
        let results = self.inline(builder, function.body());
        self.mapping = outer;
        self.callers.pop();
        results
    }
}

impl<'a> Translate<'a> for Inliner<'a> {
    fn mapping(&mut self) -> &mut Mapping<'a> {
        &mut self.mapping
    }

    fn part_types(&self, _: Builder<'a>, ty: Type<'a>) -> Option<Types<'a>> {
        Some([ty].into_iter().collect())
    }

    fn translate(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        match (op.kind(), self.task) {
            (Kind::Launch, _) => self.launch(builder, op)?,
            (Kind::Call, _) => {
                let results = self.call(builder, op, &self.mapping.all(&op.operands()))?;
                self.mapping.set_each(&op.results(), &results);
            }
            (Kind::TaskIndex | Kind::TaskCount, Some(task)) => self.mapping.set(op.result(), task.read(builder, op)),
            _ => _ = self.copy(builder, op)?,
        }
        Ok(())
    }
}
