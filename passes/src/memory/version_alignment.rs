//! `spmd-version-alignment`: code versioning. Where only a parameter's alignment keeps accesses from merging, it tests
//! that at run time.
//!
//! The code is copied. The fast copy works on the results of `spmd.assume`; the other is the original. Only kernel
//! parameters are tested, so the whole grid takes the same copy, and the test runs once, outside all loops.

use kopt_dialects::{
    Block, Builder, Cloner, Function, Kind, Op, PassContext, Predicate, Result, Scalar, Space, Translate, Types, Value,
    names, ops, target::MAX_ACCESS_BYTES,
};
use rustc_hash::FxHashSet;

use crate::{
    analysis::{address::Addresses, wide},
    cost::{
        self,
        thresholds::{SMALL_COPY, WORTH_A_COPY},
    },
    loops::widen,
    source_names::parameter_name,
};

/// The trailing zeros that the widest access needs.
const FULL_ZEROS: u32 = MAX_ACCESS_BYTES.ilog2();

/// A larger kernel is not copied.
const MAX_OPS: usize = 50_000;

/// Nor is code with more opaque instructions, such as an unrolled product of matrices: ptxas takes minutes over two.
const MAX_OPAQUE_OPS: usize = 1000;

/// How many operations may be analysed again in the search for a weaker test.
const SEARCH_BUDGET: usize = 200_000;

/// In a kernel of more operations, that search is made only if the strongest test would pay.
const LONG_KERNEL: usize = 1000;

/// Parameters, each with the number of its low bits that must be zero.
type Demands<'a> = Vec<(Value<'a>, u32)>;

pub(crate) fn run<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let search = Search { kernel, cx, blocks: kernel.blocks(), size: kernel.0.walk().len() };
    if let Some((block, demands)) = search.best_test() {
        kernel.0.remark("alignment", || {
            let each = demands.iter().map(|&(parameter, zeros)| match parameter.scalar().is_int() {
                true => format!("{} is a multiple of {}", parameter_name(parameter), 1 << zeros),
                false => format!("{} is aligned to {} bytes", parameter_name(parameter), 1 << zeros),
            });
            let test = each.collect::<Vec<_>>().join(", ");
            format!("alignment is unknown, so the kernel tests it and runs a copy with wide accesses if {test}")
        });
        version(block, &demands)?;
    }
    widen::forget_groups(kernel);
    Ok(())
}

struct Search<'a, 'c> {
    kernel: Function<'a>,
    cx: &'c PassContext<'a>,
    blocks: Vec<Block<'a>>,
    size: usize,
}

impl<'a> Search<'a, '_> {
    /// How many accesses merging would save in each block, if the demands held.
    fn savings(&self, demands: &Demands<'a>) -> Vec<usize> {
        let addresses = Addresses::supposing(self.kernel, self.cx, demands);
        self.blocks.iter().map(|&block| wide::savings(block, &addresses)).collect()
    }

    fn total(&self, demands: &Demands<'a>) -> usize {
        self.savings(demands).into_iter().sum()
    }

    /// The block to copy, and the weakest test that gives all the gain.
    fn best_test(&self) -> Option<(Block<'a>, Demands<'a>)> {
        if self.size > MAX_OPS {
            self.kernel.0.missed("budget", || {
                format!(
                    "alignment is not tested: the kernel has {} operations, and at most {MAX_OPS} are copied",
                    self.size
                )
            });
            return None;
        }
        let parameters =
            self.kernel.body().arguments().into_iter().filter(|value| value.is_used() && value.ty().length.is_none());
        let demand = |wanted: fn(Scalar) -> bool| {
            parameters.clone().filter(move |value| wanted(value.scalar())).map(|value| (value, FULL_ZEROS))
        };
        let pointers: Demands<'a> = demand(|ty| ty.space().is_some_and(|space| space != Space::Private)).collect();
        let everything: Demands<'a> = demand(|ty| matches!(ty, Scalar::Int(16..=64))).chain(pointers.clone()).collect();
        let at_best = self.savings(&everything);
        let most = Some(at_best.iter().sum()).filter(|&most| most > 0)?;
        let untested = self.savings(&Demands::new());
        let gain = |total: usize| total.saturating_sub(untested.iter().sum());
        if gain(most) == 0 || self.size > LONG_KERNEL && self.worth_copying(&at_best, &untested).is_none() {
            return None;
        }

        // Buffers are nearly always aligned, but sizes are often odd, so sizes are tested only if they bring at least
        // half the gain.
        let by_pointers = if pointers.len() == everything.len() { most } else { self.total(&pointers) };
        let (mut demands, goal) =
            if 2 * gain(by_pointers) > gain(most) { (pointers, by_pointers) } else { (everything, most) };
        let mut trials = SEARCH_BUDGET / self.size;
        for index in 0..demands.len() {
            for zeros in (0..FULL_ZEROS).take(trials) {
                trials -= 1;
                demands[index].1 = zeros;
                if self.total(&demands) >= goal {
                    break;
                }
                demands[index].1 = FULL_ZEROS;
            }
        }
        demands.retain(|&(_, zeros)| zeros > 0);
        Some((self.worth_copying(&self.savings(&demands), &untested)?, demands))
    }

    /// The block that holds all the gain, if that pays for a copy of it.
    fn worth_copying(&self, tested: &[usize], untested: &[usize]) -> Option<Block<'a>> {
        let gains = self
            .blocks
            .iter()
            .enumerate()
            .map(|(index, &block)| (block, tested[index].saturating_sub(untested[index])));
        let gains: Vec<_> = gains.filter(|&(_, saved)| saved > 0).collect();
        let block = gains.iter().map(|&(block, _)| outside_loops(block)).reduce(common_block)?;
        let saved: f64 = gains.iter().map(|&(block, saved)| cost::frequency(block) * saved as f64).sum();
        let copied = cost::of_block(block);
        let pays = copied <= SMALL_COPY || saved * cost::GLOBAL_ACCESS >= WORTH_A_COPY * copied;
        (pays && block.walk().iter().filter(|op| op.kind() == Kind::Opaque).count() <= MAX_OPAQUE_OPS).then_some(block)
    }
}

/// `block`, then the blocks around it, as far as the function's.
fn enclosing(block: Block<'_>) -> impl Iterator<Item = Block<'_>> {
    std::iter::successors(Some(block), |block| block.parent().filter(|op| op.kind() != Kind::Func)?.block())
}

fn outside_loops(block: Block<'_>) -> Block<'_> {
    let repeating = enclosing(block).filter_map(Block::parent).filter(|op| !matches!(op.kind(), Kind::If | Kind::Func));
    repeating.last().and_then(Op::block).unwrap_or(block)
}

fn common_block<'a>(one: Block<'a>, other: Block<'a>) -> Block<'a> {
    let around: FxHashSet<_> = enclosing(one).collect();
    enclosing(other).find(|block| around.contains(block)).expect("both are in the function's block")
}

fn version<'a>(block: Block<'a>, demands: &Demands<'a>) -> Result<()> {
    // Both copies share the private arrays.
    let original: Vec<_> = block.body().into_iter().filter(|op| op.kind() != Kind::Alloca).collect();
    let terminator = block.terminator();
    let builder = Builder::before(terminator).at(original[0].location());
    let types: Types<'a> = terminator.operands().iter().map(|value| value.type_()).collect();
    let branch = builder.branch(test(builder, demands), &types, |inside, is_fast| {
        if !is_fast {
            return Ok(terminator.operands());
        }
        let mut cloner = Cloner::default();
        for &(parameter, zeros) in demands {
            cloner.0.set(
                parameter,
                inside
                    .op(Kind::Assume, &[parameter])
                    .number(ops::Assume::MULTIPLE_OF, 1 << zeros)
                    .value(parameter.ty()),
            );
        }
        recompute(inside, block, &mut cloner)?;
        cloner.translate_all(inside, &original)?;
        Ok(cloner.0.all(&terminator.operands()))
    })?;
    let [fast, slow] = branch.blocks()[..] else { unreachable!("a branch has two arms") };
    original.into_iter().for_each(|op| op.move_before(slow.terminator()));
    // Buffers are seldom misaligned, so the loops that serve only them are kept small.
    if demands.iter().all(|(parameter, _)| parameter.scalar().space().is_some()) {
        widen::ungroup(slow);
        let loops = slow.walk().into_iter().filter(|op| op.kind() == Kind::For && op.attr(names::UNROLL).is_none());
        loops.for_each(|op| op.set_attr(names::UNROLL, builder.number_attr(1)));
    }
    terminator.set_operands(&branch.results());
    fast.erase_dead_ops();
    Ok(())
}

/// Whether all the demands hold.
fn test<'a>(builder: Builder<'a>, demands: &Demands<'a>) -> Value<'a> {
    let union = |left, right| builder.apply(Kind::OrI, &[left, right]);
    let low_word = |value: Value<'a>| {
        let number = if value.scalar().is_int() { value } else { builder.convert(Kind::PtrToInt, value, Scalar::I64) };
        builder.resize(number, Scalar::I32, false)
    };
    let stray_bits = (1..=FULL_ZEROS).filter_map(|zeros| {
        let alike = demands.iter().filter(|demand| demand.1 == zeros).map(|demand| low_word(demand.0));
        Some(builder.with_constant(Kind::AndI, alike.reduce(union)?, (1 << zeros) - 1))
    });
    builder.compare_with(Predicate::Eq, stray_bits.reduce(union).expect("something is demanded"), 0)
}

/// Copies the arithmetic before `block` that depends on an assumed parameter, so that the facts reach its results.
fn recompute<'a>(builder: Builder<'a>, block: Block<'a>, cloner: &mut Cloner<'a>) -> Result<()> {
    let ancestors: Vec<_> = enclosing(block).filter_map(Block::parent).filter(|op| op.kind() != Kind::Func).collect();
    for &parent in ancestors.iter().rev() {
        for op in parent.block().map(Block::ops).unwrap_or_default().into_iter().take_while(|&op| op != parent) {
            let is_address = op.results().iter().all(|result| !result.scalar().is_float()) && op.kind() != Kind::Freeze;
            let depends = op.operands().into_iter().any(|operand| cloner.0.get(operand) != operand);
            if depends && is_address && op.region_count() == 0 && op.is_pure() {
                cloner.translate_all(builder, &[op])?;
            }
        }
    }
    Ok(())
}
