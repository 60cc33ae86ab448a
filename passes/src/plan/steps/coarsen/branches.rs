//! Coarsens a branch that a thread's instances may take differently.
//!
//! A bounds check, such as `0 < x && x < w - 1`, has one outcome for all the instances of nearly every thread. So the
//! branch becomes a chain of cases. If all the instances pass, they run in lockstep. If those that pass are a subset
//! known at compile time (an *edge*), that subset runs in lockstep. Otherwise the thread takes a scalar fallback, one
//! instance at a time. Any other branch always runs one instance at a time. So does one that only loads a neighbour,
//! since load forwarding then removes most of its loads.

use indexmap::IndexSet;
use kopt_dialects::{
    Access, Builder, Cloner, Kind, Op, Predicate, Result, Scalar, Translate, Types, Value, Values, names,
};

use super::{deltas::Instances, jam::Jam};
use crate::{analysis::conditions::Literal, plan::draft::Detail};

/// A longer branch gets no code of its own for threads at an edge.
const MAX_OPS_AT_EDGES: usize = 400;
const MAX_EDGES: usize = 2;

const MAX_OPS_IN_FETCH: usize = 24;

/// On a branch: each instance gets a copy of it, which ptxas will predicate, and there are no cases.
pub(in crate::plan::steps) const PREDICATED: &str = "plan.predicated";

struct Divergent<'a> {
    op: Op<'a>,
    /// The outcome that leads to the longer arm, and the literals that all hold then.
    outcome: bool,
    literals: Vec<Literal<'a>>,
}

impl<'a> Jam<'a, '_> {
    pub(super) fn divergent_branch(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        let size = |arm| op.entry(arm).map_or(0, |block| block.walk().len());
        let outcome = size(0) >= size(1);
        let branch =
            Divergent { op, outcome, literals: Literal { condition: op.operand(0), holds: outcome }.conjuncts() };
        let (same, bounds): (Vec<_>, Vec<_>) =
            branch.literals.iter().partition(|literal| self.deltas.is_same(literal.condition));
        let is_bound = |literal: &Literal<'a>| {
            literal.comparison().is_some_and(|(predicate, left, right)| {
                predicate != Predicate::Eq && self.deltas.of(left).and(self.deltas.of(right)).is_some()
            })
        };
        let is_whole = self.active.len() == self.instances.len();
        if !is_whole
            || op.attr(PREDICATED).is_some()
            || bounds.is_empty()
            || !bounds.iter().all(is_bound)
            || !op.walk().into_iter().any(|inner| Access::of(inner).is_some())
        {
            return self.one_by_one(builder, op);
        }

        let all = (1 << self.deltas.count) - 1;
        let edges = bounds.iter().filter_map(|literal| literal.comparison());
        let edges: Vec<_> =
            edges.filter_map(|(predicate, left, right)| self.deltas.edge(predicate, left, right)).collect();
        let is_guarded = op.parent().is_some_and(|ancestor| ancestor.kind() == Kind::If);
        let is_fetch = (is_guarded || edges.len() == bounds.len()) && only_fetches(op);
        self.fallbacks += u32::from(!is_fetch);
        let edges =
            edges.into_iter().filter(|edge: &Instances| edge.count_ones() > 1 && op.walk().len() <= MAX_OPS_AT_EDGES);
        let cases: Vec<_> =
            [all].into_iter().chain(edges).collect::<IndexSet<_>>().into_iter().take(1 + MAX_EDGES).collect();
        let parts = |jam: &mut Self, builder| match is_fetch {
            true => jam.each_by_its_bounds(builder, &branch, &bounds),
            false => jam.chain(builder, &branch, &cases),
        };
        let results =
            match same.iter().map(|&literal| self.literal(builder, literal, 0)).reduce(|a, b| both(builder, a, b)) {
                // If this is poison, an earlier bound has failed for every instance, and either arm is right.
                Some(shared) => {
                    let types = self.types(&op.results());
                    let arm = |inside, passes| {
                        if passes { parts(self, inside) } else { self.arms(inside, &branch, 0) }
                    };
                    builder.branch(builder.apply(Kind::Freeze, &[shared]), &types, arm)?.results()
                }
                None => parts(self, builder)?,
            };
        self.scatter(builder, &op.results(), &results);
        Ok(())
    }

    /// Gives each instance a branch of its own. The dominating conditions often fold all but one of them.
    fn each_by_its_bounds(
        &mut self,
        builder: Builder<'a>,
        branch: &Divergent<'a>,
        bounds: &[Literal<'a>],
    ) -> Result<Values<'a>> {
        let op = branch.op;
        let types: Types<'a> = op.results().iter().map(|result| result.type_()).collect();
        for instance in 0..self.instances.len() {
            let tests = bounds.iter().map(|&literal| self.literal(builder, literal, instance));
            let test = tests.reduce(|a, b| both(builder, a, b)).expect("some bound differs between the instances");
            let cloner = &mut self.instances[instance];
            let arm = |inside, passes| match op.entry(usize::from(passes != branch.outcome)) {
                Some(arm) => cloner.inline(inside, arm),
                None => Ok(Values::new()),
            };
            let results = builder.branch(test, &types, arm)?.results();
            cloner.0.set_each(&op.results(), &results);
        }
        Ok(self.passed(&op.results(), 0, &op.results()))
    }

    /// Tries each case, which is the exact set of instances that take the longer arm.
    fn chain(&mut self, builder: Builder<'a>, branch: &Divergent<'a>, cases: &[Instances]) -> Result<Values<'a>> {
        let (op, all) = (branch.op, (1 << self.deltas.count) - 1);
        let Some((&case, rest)) = cases.split_first() else { return self.each_alone(builder, op) };
        let bounds: Vec<_> =
            branch.literals.iter().copied().filter(|literal| !self.deltas.is_same(literal.condition)).collect();
        // The literals keep their order, since one may be poison where an earlier one fails.
        let pass = |instances: &[usize]| {
            let for_all = |&literal: &Literal<'a>| {
                let each = instances.iter().map(|&instance| self.literal(builder, literal, instance));
                each.reduce(|a, b| builder.apply(Kind::AndI, &[a, b])).expect("there is an instance")
            };
            bounds
                .iter()
                .map(for_all)
                .reduce(|a, b| both(builder, a, b))
                .expect("some bound differs between the instances")
        };
        let fails =
            members(all & !case).into_iter().map(|instance| builder.with_constant(Kind::XOrI, pass(&[instance]), 1));
        let test = fails.fold(pass(&members(case)), |a, b| both(builder, a, b));
        let types = self.types(&op.results());
        let arm = |inside, matches| match self.detail {
            _ if matches => self.arms(inside, branch, case),
            Detail::Sketch => self.arms(inside, branch, 0),
            Detail::Full => self.chain(inside, branch, rest),
        };
        Ok(builder.branch(test, &types, arm)?.results())
    }

    /// Runs the longer arm for the instances of `case`, and the other for the rest.
    fn arms(&mut self, builder: Builder<'a>, branch: &Divergent<'a>, case: Instances) -> Result<Values<'a>> {
        let (op, all) = (branch.op, self.active.clone());
        for (region, is_longer) in [(0, branch.outcome), (1, !branch.outcome)] {
            self.active = all.iter().copied().filter(|instance| (case >> instance & 1 == 1) == is_longer).collect();
            let Some(arm) = op.entry(region).filter(|_| !self.active.is_empty()) else { continue };
            self.body(builder, arm)?;
            for &instance in &self.active {
                let yielded = self.instances[instance].0.all(&arm.terminator().operands());
                self.instances[instance].0.set_each(&op.results(), &yielded);
            }
        }
        self.active = all;
        Ok(self.passed(&op.results(), 0, &op.results()))
    }

    /// The scalar fallback. It is cold, so a branch without results is copied once, into a loop over the instances.
    fn each_alone(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        if !op.results().is_empty() {
            self.one_by_one(builder, op)?;
            return Ok(self.passed(&op.results(), 0, &op.results()));
        }
        let bounds = [0, self.deltas.count.into(), 1].map(|bound| builder.int(Scalar::I32, bound));
        let body = builder.op(Kind::For, &bounds).number(names::UNROLL, 1).regions(1).build().add_block(0);
        let (inside, number) = (builder.within(body), body.add_argument(bounds[0].type_(), builder.location()));
        let used = [op].into_iter().chain(op.walk()).flat_map(Op::operands).filter(|&value| !op.defines_inside(value));
        let mut cloner = Cloner::default();
        for old in used.collect::<IndexSet<_>>() {
            let own = self.pick(inside, old, number, &mut cloner)?;
            cloner.0.set(old, own);
        }
        cloner.translate(inside, op)?;
        inside.op(Kind::Yield, &[]).build();
        Ok(Values::new())
    }

    /// What `old` is in instance `number`. Cheap arithmetic is rematerialised here, to keep it off the fast path.
    fn pick(
        &self,
        builder: Builder<'a>,
        old: Value<'a>,
        number: Value<'a>,
        cloner: &mut Cloner<'a>,
    ) -> Result<Value<'a>> {
        use Kind::*;
        let is_cheap = |op: &Op<'a>| {
            matches!(
                op.kind(),
                AddI | SubI | MulI | ExtSI | ExtUI | TruncI | PtrAdd | CmpI | Select | AndI | OrI | XOrI
            )
        };
        match old.def() {
            _ if cloner.0.get(old) != old => {}
            _ if self.deltas.is_same(old) => return Ok(self.get(0, old)),
            Some(op) if op.kind() == Constant => return Ok(number),
            Some(op) if is_cheap(&op) => {
                for operand in op.operands() {
                    let own = self.pick(builder, operand, number, cloner)?;
                    cloner.0.set(operand, own);
                }
                cloner.translate(builder, op)?;
            }
            _ => {
                let later = |earlier, instance: usize| {
                    builder.select(
                        builder.compare_with(Predicate::Eq, number, instance as i64),
                        self.get(instance, old),
                        earlier,
                    )
                };
                return Ok((1..self.instances.len()).fold(self.get(0, old), later));
            }
        }
        Ok(cloner.0.get(old))
    }

    /// Whether a literal holds in one instance.
    fn literal(&self, builder: Builder<'a>, literal: Literal<'a>, instance: usize) -> Value<'a> {
        match literal.comparison() {
            Some((predicate, left, right)) => {
                builder.compare(predicate, self.get(instance, left), self.get(instance, right))
            }
            None => builder.with_constant(Kind::XOrI, self.get(instance, literal.condition), (!literal.holds).into()),
        }
    }
}

/// Whether a branch is like `x > 0 ? in[x - 1] : 0`.
fn only_fetches(op: Op<'_>) -> bool {
    let inside = op.walk();
    let is_plain =
        |op: &Op<'_>| op.region_count() == 0 && (op.is_pure() || matches!(op.kind(), Kind::Load | Kind::VLoad));
    inside.len() <= MAX_OPS_IN_FETCH && inside.iter().all(is_plain)
}

/// `a && b`, which is not poison if `a` is false.
fn both<'a>(builder: Builder<'a>, a: Value<'a>, b: Value<'a>) -> Value<'a> {
    builder.select(a, b, builder.int(Scalar::BOOL, 0))
}

fn members(instances: Instances) -> Vec<usize> {
    (0..Instances::BITS as usize).filter(|instance| instances >> instance & 1 == 1).collect()
}
