//! A launch: its objects, its blocks, and the order in which gangs run.

use std::{collections::VecDeque, mem::take};

use kopt_dialects::{Attr, Flags, Kind, Op, Place, Result, Space, names, ops};
use kopt_runtime::{Argument, Launch, host::Bound};
use rustc_hash::FxHashMap;

use crate::{
    Options, Tolerances,
    datum::{Datum, truncate},
    memory::Memory,
    opaque::Snippets,
    program::Program,
    schedule::{Schedule, pass_barrier},
    step::{Gang, Lanes},
};

pub(crate) struct Machine<'m, 'a, 'o> {
    pub program: &'m Program<'a>,
    pub launch: &'m Launch,
    pub options: Options<'o>,
    pub memory: Memory<'a>,
    /// The address of each named object.
    pub objects: FxHashMap<&'a str, u64>,
    /// The address of the running block's dynamic shared memory.
    pub dynamic_shared: u64,
    pub block: [u32; 3],
    /// The operations that the running block has executed.
    pub steps: u64,
    pub flushes_subnormals: bool,
    pub may_use_tf32: bool,
    pub unsettled: Option<Place>,
    pub snippets: Snippets<'a>,
    arguments: Vec<Vec<u8>>,
    /// The registers of gangs that have finished.
    spare: Vec<Vec<Datum<'a>>>,
}

/// A fact that `spmd` and `simt` both have.
fn fact<'a>(facts: &[(&str, Attr<'a>)], name: &str) -> Option<Attr<'a>> {
    Attr::among(facts, name).or_else(|| Attr::among(facts, &names::in_simt(name)))
}

/// The position of item `number` in a box with these sides, counted along x first.
pub(crate) fn position(number: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}

pub(crate) fn run(program: &Program<'_>, bound: &mut Bound, options: Options<'_>) -> Result<Tolerances> {
    let mut memory = Memory::default();
    for buffer in 0..bound.memory.len() {
        memory.add(format!("argument {}", bound.origin(buffer).0), Space::Global, 0, take(&mut bound.memory[buffer]));
    }
    let mut machine = Machine {
        program,
        launch: &bound.launch,
        options,
        memory,
        objects: FxHashMap::default(),
        dynamic_shared: 0,
        block: [0; 3],
        steps: 0,
        flushes_subnormals: fact(&program.kernel.0.attrs(), names::FLUSH_SUBNORMALS).is_some(),
        may_use_tf32: fact(&program.kernel.0.attrs(), names::TF32).is_some(),
        unsettled: None,
        snippets: Snippets::default(),
        arguments: bound.arguments.iter().map(|argument| argument.bytes(Argument::simulated_address)).collect(),
        spare: Vec::new(),
    };
    let outcome = machine.run_grid();
    let (buffers, bytes) = (0..bound.memory.len()).map(|buffer| machine.memory.take(buffer)).unzip();
    bound.memory = buffers;
    let mut flags = program.blocks.iter().flat_map(|block| &block.instructions).map(|it| it.flags);
    let is_relaxed =
        machine.flushes_subnormals || flags.any(|it| it.intersects(Flags::REASSOC | Flags::ARCP | Flags::NSZ));
    outcome.map(|()| Tolerances { bytes, unsettled: machine.unsettled, is_relaxed })
}

impl<'m, 'a> Machine<'m, 'a, '_> {
    /// `numbers` in the order of this run.
    pub fn ordered(&self, count: u64) -> impl Iterator<Item = u64> + use<> {
        let reversed = self.options.reversed;
        (0..count).map(move |number| if reversed { count - 1 - number } else { number })
    }

    fn run_grid(&mut self) -> Result<()> {
        let kernel = self.program.kernel.0;
        if self.arguments.len() != kernel.body().arguments().len() {
            return Err(kernel.error("the launch has another number of arguments than the kernel"));
        }
        let objects = self.program.module.body().ops().into_iter();
        let objects = objects.filter(|op| matches!(op.kind(), Kind::Global | Kind::SimtGlobal));
        let (shared, lasting): (Vec<_>, Vec<_>) = objects.partition(|op| op.keyword::<Space>() == Space::Shared);
        lasting.iter().try_for_each(|&op| self.define(op))?;
        for op in lasting {
            for (offset, target) in op.initial_addresses() {
                self.memory.relocate(self.objects[op.symbol()] + offset, self.objects[target]);
            }
        }
        let (lasting, total) = (self.memory.count(), self.launch.grid.iter().map(|&side| u64::from(side)).product());
        for (done, number) in self.ordered(total).enumerate() {
            (self.block, self.steps) = (position(number, self.launch.grid), 0);
            self.memory.truncate(lasting);
            shared.iter().try_for_each(|&op| self.define(op))?;
            let size = self.launch.shared_bytes.into();
            let dynamic = self.memory.reserve("dynamic shared memory".to_owned(), Space::Shared, 0, size);
            self.dynamic_shared = dynamic.map_err(|error| kernel.error(error.to_string()))?;
            self.run_block()?;
            self.options.progress.iter_mut().for_each(|progress| progress(done as u64 + 1, total));
        }
        Ok(())
    }

    fn define(&mut self, op: Op<'a>) -> Result<()> {
        let (name, space) = (format!("'{}'", op.symbol()), op.keyword());
        let (align, size) = (ops::Global(op).align(), ops::Global(op).size());
        if ops::Global(op).declared() {
            return Err(op.error(format!("{name} is declared but not defined")));
        }
        let address = match ops::Global::of(op).and_then(ops::Global::contents) {
            Some(contents) => self.memory.add(name, space, align, contents.into()),
            None => self.memory.reserve(name, space, align, size).map_err(|error| op.error(error.to_string()))?,
        };
        self.objects.insert(op.symbol(), address);
        Ok(())
    }

    /// Gangs take turns, so that one may wait in a loop for another.
    fn run_block(&mut self) -> Result<()> {
        let (threads, width) = (self.launch.block.iter().product::<u32>(), self.options.gang_size);
        let gang = |first: u32| Gang::new(first, width, Lanes::first((threads - first).min(width)));
        let mut gangs: Vec<Schedule<'m, 'a>> =
            (0..threads).step_by(width as usize).map(gang).map(Schedule::new).collect();
        if self.options.reversed {
            gangs.reverse();
        }
        let (mut ready, mut waiting): (VecDeque<_>, _) = (gangs.iter_mut().collect(), Vec::new());
        while let Some(schedule) = ready.pop_front() {
            if schedule.gang.registers.is_empty() {
                self.start(&mut schedule.gang)?;
            }
            if schedule.run(self)? {
                ready.push_back(schedule);
            } else if schedule.gang.running.is_empty() {
                self.spare.push(take(&mut schedule.gang.registers));
            } else {
                waiting.push(schedule);
            }
            if ready.is_empty() {
                pass_barrier(&mut waiting)?;
                ready.extend(waiting.drain(..));
            }
        }
        Ok(())
    }

    /// Gives a gang its registers, and the kernel's arguments.
    fn start(&mut self, gang: &mut Gang<'a>) -> Result<()> {
        let (kernel, cells) = (self.program.kernel, self.program.register_count.max(1) * gang.width as usize);
        gang.registers = self.spare.pop().unwrap_or_else(|| vec![Datum::default(); cells]);
        let parameters = kernel.parameters().into_iter().zip(&self.program.blocks[0].arguments);
        for (number, (((_, facts), &slot), bytes)) in parameters.zip(&self.arguments).enumerate() {
            let (scalar, number_of) = (slot.ty.scalar, |name| fact(&facts, name).and_then(Attr::bits));
            let element = |index: usize| {
                let own = bytes.iter().skip(index * scalar.bytes() as usize).take(scalar.bytes() as usize);
                truncate(scalar, own.rev().fold(0, |high, &byte| high << 8 | u128::from(byte)))
            };
            for lane in gang.running {
                let copy = number_of(names::BY_VALUE).map(|_| {
                    let align = number_of(names::ALIGN).unwrap_or(1);
                    self.memory.add(format!("parameter {number}"), Space::Private, align, bytes.clone())
                });
                let base = if scalar.space() == Some(Space::Shared) { self.dynamic_shared } else { 0 };
                for index in 0..slot.ty.count() {
                    *gang.cell(slot, index, lane) =
                        Datum::new(copy.map_or(element(index) + u128::from(base), u128::from));
                }
            }
        }
        Ok(())
    }
}
