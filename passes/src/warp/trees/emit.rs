//! Emits a reduction tree as the first gang's code, in registers and shuffles.

use kopt_dialects::{
    Block, Builder, Cloner, Combiner, Kind, Op, Predicate, Result, Scalar, ShuffleMode, Space, Translate, Value,
    Values, WARP_SIZE, names, ops,
};

use super::Tree;
use crate::analysis::address::Root;

/// Each column's elements `lane`, `lane + 32` and so on.
type Rows<'a> = Vec<Vec<Value<'a>>>;

pub(super) fn levels<'a>(builder: Builder<'a>, tree: &Tree<'a>, lane: Value<'a>) -> Result<()> {
    let address = |column: usize, row: usize| {
        let column = tree.columns[column];
        let root = match column.root {
            Root::Named(name) => builder
                .op(Kind::AddressOf, &[])
                .attr(ops::AddressOf::OBJECT, builder.symbol_attr(name))
                .value(Scalar::Ptr(Space::Shared)),
            Root::Parameter { value, .. } | Root::Private(value) | Root::Unknown(value) => value,
        };
        let bytes = column.start.wrapping_add(row as u64 * u64::from(WARP_SIZE) * column.stride);
        builder.offset(builder.indexed(root, lane, column.stride), bytes as i64)
    };
    let load = |column: usize, row| {
        builder.load(address(column, row), tree.columns[column].ty.into(), tree.columns[column].align, false)
    };
    let count = (tree.leaves() / u64::from(WARP_SIZE)) as usize;
    let mut rows: Rows<'a> =
        (0..tree.columns.len()).map(|column| (0..count).map(|row| load(column, row)).collect()).collect();

    let mut shuffles = Vec::new();
    for level in &tree.levels {
        let distance = (level.half / u64::from(WARP_SIZE)) as usize;
        for row in 0..distance.max(1) {
            let own: Values<'a> = rows.iter().map(|column| column[row]).collect();
            let upper = |column: &Vec<Value<'a>>| {
                if distance > 0 {
                    return column[row + distance];
                }
                let shuffle = builder.op(Kind::Shuffle, &[column[0], builder.int(Scalar::I32, level.half as i64)]);
                shuffles.push(shuffle.keyword(ShuffleMode::Down).marked(names::WHOLE_GANG, true).value(column[0].ty()));
                shuffles[shuffles.len() - 1]
            };
            let upper = rows.iter().map(upper).collect();
            let mut step = LevelEmitter { builder, tree, cloner: Cloner::default(), own: own.clone(), upper };
            step.run(level.branch.body())?;
            // Unless later code reads them, lanes inactive at this level may hold anything, since it never reaches lane
            // 0.
            let works = (distance == 0 && tree.keeps_all)
                .then(|| builder.compare_with(Predicate::Ult, lane, level.half as i64));
            for ((column, new), old) in rows.iter_mut().zip(step.own).zip(own) {
                column[row] = works.map_or(new, |works| builder.select(works, new, old));
            }
        }
    }

    for (column, values) in rows.iter().enumerate() {
        let written = if tree.keeps_all { count.div_ceil(2) } else { 1 };
        for (row, &value) in values.iter().enumerate().take(written) {
            let value = reduction(builder, value).filter(|_| !tree.keeps_all).unwrap_or(value);
            builder.store(address(column, row), value, tree.columns[column].align, false);
        }
    }
    erase_unused(&shuffles);
    Cloner::default().translate_all(builder, tree.ending.as_deref().unwrap_or_default())
}

/// A shuffle has an effect, so nothing else would remove it.
fn erase_unused(shuffles: &[Value<'_>]) {
    for shuffle in shuffles.iter().rev().filter_map(|value| value.def()) {
        let later = std::iter::successors(shuffle.next(), |op| op.next()).collect::<Vec<_>>();
        later.into_iter().rev().filter(|op| op.is_dead()).for_each(Op::erase);
        if !shuffle.result().is_used() {
            shuffle.erase();
        }
    }
}

/// One operation for the five levels that led to `value`, if they use an associative and commutative integer operation.
fn reduction<'a>(builder: Builder<'a>, value: Value<'a>) -> Option<Value<'a>> {
    let kind = value.def().filter(|_| value.scalar() == Scalar::I32)?.kind();
    let combiner = match kind {
        Kind::AddI => Combiner::Add,
        Kind::AndI => Combiner::And,
        Kind::OrI => Combiner::Or,
        Kind::XOrI => Combiner::Xor,
        Kind::MinSI => Combiner::Min,
        Kind::MaxSI => Combiner::Max,
        Kind::MinUI => Combiner::UMin,
        Kind::MaxUI => Combiner::UMax,
        _ => return None,
    };
    let start = (0..u64::from(WARP_SIZE).ilog2()).try_fold(value, |value, level| {
        let op = value.def_of(kind)?;
        let is_neighbour = |own: Value<'a>, other: Value<'a>| {
            let shuffle = other.def_of(Kind::Shuffle).filter(|shuffle| shuffle.block() == op.block())?;
            (shuffle.operand(0) == own && shuffle.operand(1).constant() == Some(1 << level)).then_some(own)
        };
        is_neighbour(op.operand(0), op.operand(1)).or(is_neighbour(op.operand(1), op.operand(0)))
    })?;
    Some(builder.op(Kind::Reduce, &[start]).keyword(combiner).marked(names::WHOLE_GANG, true).value(Scalar::I32))
}

/// One level's work on one row, with memory promoted to values and branches if-converted.
struct LevelEmitter<'a, 't> {
    builder: Builder<'a>,
    tree: &'t Tree<'a>,
    cloner: Cloner<'a>,
    own: Values<'a>,
    upper: Values<'a>,
}

impl<'a> LevelEmitter<'a, '_> {
    /// Returns what the block yields.
    fn run(&mut self, block: Block<'a>) -> Result<Values<'a>> {
        for op in block.body() {
            match (op.kind(), self.tree.places.get(&op)) {
                (Kind::Store, Some(&(column, _))) => self.own[column] = self.cloner.0.get(op.operand(1)),
                (_, Some(&(column, is_upper))) => {
                    self.cloner.0.set(op.result(), if is_upper { self.upper[column] } else { self.own[column] });
                }
                (Kind::If, _) => self.branch(op)?,
                // The arithmetic of the old addresses is copied too, and left unused.
                _ => self.cloner.translate_all(self.builder, &[op])?,
            }
        }
        Ok(self.cloner.0.all(&block.terminator().operands()))
    }

    fn branch(&mut self, op: Op<'a>) -> Result<()> {
        let (builder, condition, before) =
            (self.builder.at(op.location()), self.cloner.0.get(op.operand(0)), self.own.clone());
        let yes = self.run(op.body())?;
        let own_if_taken = std::mem::replace(&mut self.own, before);
        let no = op.entry(1).map(|arm| self.run(arm)).transpose()?.unwrap_or_default();
        let choose = |yes: Values<'a>, no: &[Value<'a>]| -> Values<'a> {
            yes.into_iter()
                .zip(no)
                .map(|(yes, &no)| if yes == no { yes } else { builder.select(condition, yes, no) })
                .collect()
        };
        self.own = choose(own_if_taken, &self.own);
        self.cloner.0.set_each(&op.results(), &choose(yes, &no));
        Ok(())
    }
}
