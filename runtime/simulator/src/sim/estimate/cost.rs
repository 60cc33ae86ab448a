//! What each PTX instruction reads, writes and costs. The costs stand for the machine code that ptxas usually makes.

use kopt_target::{Gpu, Pipes};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ptx::syntax::{Function, Instruction, Operand, Symbol};
use crate::ptx::types::{Space, Type};
use crate::sim::copies::CopyOp;
use crate::sim::matrix::{Factor, MatrixOp, Product};
use crate::sim::program::{Action, Op, Operation, Program};

/// A part of a multiprocessor that instructions queue for. [`Pipes`] describes most.
#[derive(Clone, Copy)]
pub enum Unit {
    Scheduler,
    Float,
    Double,
    Multiply,
    Logic,
    Special,
    Tensor,
    /// The data path of L1 and shared memory, which shuffles use too.
    L1,
}

/// The cycles for which each [`Unit`] is busy.
pub type Busy = [f64; Unit::L1 as usize + 1];

/// What an instruction means to the order of a warp's others, and to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    /// A branch, call or fence. Nothing later starts before it.
    Boundary,
    Barrier,
    Load {
        /// `ld.global.nc`, which may start before an earlier store.
        is_invariant: bool,
    },
    Store,
    Atomic {
        /// Whether ptxas makes one update of a warp's, if all are at one address.
        combines: bool,
    },
    StartCopy,
    CommitCopies,
    /// Waits for the committed groups of copies, but for the latest few.
    WaitForGroups(u64),
    WaitForCopies,
}

/// Positions in a warp's scoreboard.
pub type Slots = SmallVec<[u32; 4]>;

pub struct Cost {
    pub busy: Busy,
    /// The cycles before its warp can issue again.
    pub interval: u64,
    /// The cycles before its results are ready, if it accesses no memory.
    pub latency: u64,
    pub effect: Effect,
    pub sources: Slots,
    pub results: Slots,
}

/// Each instruction's cost, and the number of slots that they name.
pub fn costs(gpu: &Gpu, program: &Program) -> (Vec<Cost>, usize) {
    let mut slots = FxHashMap::default();
    let mut costs = Vec::with_capacity(program.ops.len());
    for (index, function) in program.functions.iter().enumerate() {
        let text = &program.module.functions[function.name];
        let end = program.functions.get(index + 1).map_or(program.ops.len(), |next| next.start);
        for op in &program.ops[function.start..end] {
            let mut cost = Cost::new(gpu, op);
            if let Some(instruction) = op.source {
                visit_registers(text, instruction, |scope, name, role| {
                    let next = slots.len() as u32;
                    let slot = *slots.entry((index, scope, name)).or_insert(next);
                    if role == Role::Result { &mut cost.results } else { &mut cost.sources }.push(slot);
                });
            }
            costs.push(cost);
        }
    }
    (costs, slots.len())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Source,
    Result,
}

/// Visits each register of an instruction, with the scope that declares it.
fn visit_registers<'m>(text: &Function, instruction: &'m Instruction, mut visit: impl FnMut(usize, &'m str, Role)) {
    let opcode = instruction.name.split('.').next().unwrap_or_default();
    let has_result = match opcode {
        "bar" | "barrier" => instruction.name.contains(".red"),
        _ => !matches!(opcode, "brx" | "nanosleep" | "stackrestore"),
    };
    let operands = instruction.operands.iter().enumerate().map(|(position, operand)| {
        let is_result = has_result && position == 0 && !matches!(operand, Operand::Address(_));
        (operand, if is_result { Role::Result } else { Role::Source })
    });
    for (operand, role) in operands.chain(instruction.guard.iter().map(|guard| (guard, Role::Source))) {
        let mut visit_name = |name: &'m str| {
            let name = name.split('.').next().unwrap_or_default();
            if let Some((scope, Symbol::Variable(variable))) = text.find(name, instruction.scope)
                && variable.space == Space::Register
            {
                visit(scope, name, role);
            }
        };
        match operand {
            Operand::Not(name) => visit_name(name),
            Operand::Both(both) => both.iter().for_each(|part| part.names(&mut visit_name)),
            _ => operand.names(&mut visit_name),
        }
    }
}

impl Cost {
    fn new(gpu: &Gpu, op: &Op) -> Self {
        let words: Vec<_> = op.source.map_or("ret", |source| &source.name).split('.').collect();
        let mut busy = Busy::default();
        let mut count = 0;
        for &(unit, instructions) in machine_code(op.kind, &words) {
            busy[unit as usize] += f64::from(instructions) / rate(&gpu.pipes, unit);
            count += instructions;
        }
        busy[Unit::Scheduler as usize] = f64::from(count) / gpu.pipes.issue;
        if let Action::Matrix(matrix) = &op.action
            && let MatrixOp::Product(product) = &**matrix
        {
            busy[Unit::Tensor as usize] = tensor_cycles(&gpu.pipes, product, &words);
        }
        let is_slow = [Unit::L1, Unit::Special, Unit::Tensor].iter().any(|&unit| busy[unit as usize] > 0.0);
        let latency = count * gpu.latency.arithmetic + if is_slow { gpu.latency.l1 } else { 0 };
        Self {
            busy,
            interval: (count * gpu.latency.issue).into(),
            latency: latency.into(),
            effect: effect(op, &words),
            sources: Slots::new(),
            results: Slots::new(),
        }
    }
}

fn rate(pipes: &Pipes, unit: Unit) -> f64 {
    match unit {
        Unit::Scheduler => pipes.issue,
        Unit::Float => pipes.float,
        Unit::Double => pipes.double,
        Unit::Multiply => pipes.multiply,
        Unit::Logic => pipes.logic,
        Unit::Special => pipes.special,
        Unit::Tensor | Unit::L1 => 1.0,
    }
}

/// The machine instructions for a PTX instruction of this kind, opcode and modifiers, by unit.
fn machine_code(kind: &str, words: &[&str]) -> &'static [(Unit, u32)] {
    use Unit::{Double, Float, L1, Logic, Multiply, Scheduler, Special};
    let has = |word| words.contains(&word);
    let types = || words.iter().filter_map(|word| Type::named(word));
    let (is_wide, is_double) = (types().any(|ty| ty.bits == 64), has("f64"));
    match (kind, words[0]) {
        // Copies are coalesced, and parameters and constants become operands.
        ("move", _) => &[],
        ("memory", "ld" | "st") if words.iter().any(|word| Space::named(word) == Some(Space::Param)) => &[],
        ("float", "div" | "rcp" | "sqrt" | "rsqrt") if is_double => &[(Special, 1), (Double, 8), (Scheduler, 4)],
        ("float", "div" | "rcp" | "sqrt") if !has("approx") && !has("full") => {
            &[(Special, 1), (Float, 4), (Scheduler, 3)]
        }
        ("float", "div" | "sin" | "cos") => &[(Special, 1), (Float, 1)],
        ("float", "rcp" | "sqrt" | "rsqrt" | "ex2" | "lg2" | "tanh") => &[(Special, 1)],
        ("float", "abs" | "neg") => &[],
        ("float" | "compare", _) if is_double => &[(Double, 1)],
        ("float", "add" | "sub" | "mul" | "fma" | "mad") => &[(Float, 1)],
        ("integer", "div" | "rem") if is_wide => &[(Special, 3), (Multiply, 30), (Logic, 40)],
        ("integer", "div" | "rem") => &[(Special, 3), (Multiply, 6), (Logic, 10)],
        ("integer", "mul" | "mad") if is_wide => &[(Multiply, 3)],
        ("integer", "mul" | "mad" | "madc" | "mul24" | "mad24" | "dp4a" | "dp2a") => &[(Multiply, 1)],
        ("integer", "popc" | "clz" | "brev" | "bfind") => &[(Special, 1)],
        // ptxas sends a sum to either pipe. One of 64 bits usually takes in the product or shift before it.
        ("integer", "add" | "sub") => &[(Scheduler, 1)],
        ("convert", _) if types().any(Type::is_float) && (is_wide || !types().all(Type::is_float)) => &[(Special, 1)],
        ("convert", _) if !types().any(Type::is_float) => &[],
        ("integer" | "float" | "compare" | "convert", _) => &[(Logic, 1)],
        ("warp", "shfl") => &[(L1, 1)],
        _ => &[(Scheduler, 1)],
    }
}

/// The rate of products is in inverse proportion to the width of their factors, but for `f64`.
fn tensor_cycles(pipes: &Pipes, product: &Product, words: &[&str]) -> f64 {
    let depth = words.iter().find_map(|word| word.strip_prefix('m')?.split_once('k')?.1.parse::<f64>().ok());
    let products = (product.d.layout.rows * product.d.layout.columns) as f64 * depth.unwrap_or_default();
    let bits = match &product.b {
        Factor::Registers(fragment) => fragment.layout.element.bits(),
        Factor::Shared(matrix) => matrix.element.bits(),
    };
    products / if bits == 64 { pipes.double_tensor_products } else { pipes.tensor_products * 16.0 / bits as f64 }
}

fn effect(op: &Op, words: &[&str]) -> Effect {
    let has = |word| words.contains(&word);
    match &op.action {
        Action::Access(access) => match access.operation {
            Operation::Load => Effect::Load { is_invariant: has("nc") },
            Operation::Store => Effect::Store,
            Operation::Atomic(_) => Effect::Atomic { combines: !access.ty.is_float() && !has("cas") && !has("exch") },
        },
        Action::Matrix(_) if has("store") || has("stmatrix") => Effect::Store,
        Action::Matrix(_) if op.kind == "memory" => Effect::Load { is_invariant: false },
        Action::Copy(copy) => match **copy {
            CopyOp::Start(_) => Effect::StartCopy,
            CopyOp::Commit => Effect::CommitCopies,
            CopyOp::WaitGroup(left) => Effect::WaitForGroups(left),
            CopyOp::WaitAll | CopyOp::Observe(_) => Effect::WaitForCopies,
            CopyOp::Arrive { .. } => Effect::None,
        },
        Action::Barrier(barrier) if barrier.waits => Effect::Barrier,
        Action::Branch(_) | Action::Switch { .. } | Action::Call(_) | Action::Return => Effect::Boundary,
        _ if has("fence") || has("membar") => Effect::Boundary,
        _ => Effect::None,
    }
}
