//! Finds the functions and variables that an entry needs, and gives them rows and addresses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::operands::Decoder;
use super::symbols::Scopes;
use super::{Decoded, decode};
use crate::ptx::syntax::{Operand, Variable};
use crate::ptx::types::Space;
use crate::ptx::{Entry, Module};
use crate::sim::fault::{Fault, FaultKind};
use crate::sim::memory::{FUNCTIONS, GAP, MODULE_GLOBALS, Memory, Region, Spacer, window};
use crate::sim::order::assign_places;
use crate::sim::program::{Action, Function, Op, Place, Program, Register};
use crate::{Argument, Launch};

/// Takes results that nothing reads.
pub const SINK: Register = 0;
/// The flag of `add.cc` and its kin.
pub const CARRY: Register = 1;

const MAX_VARIABLE_BYTES: u64 = 512 << 20;

pub struct Linker<'m> {
    pub program: Program<'m>,
    pub launch: &'m Launch,
    pub specials: FxHashMap<&'m str, Register>,
    memory: Memory,
    constants: FxHashMap<u64, Register>,
    functions: FxHashMap<&'m str, usize>,
    /// The generic address of each variable outside local memory.
    addresses: FxHashMap<*const Variable, u64>,
    /// Variables whose initialisers hold addresses that are not filled in yet.
    unrelocated: Vec<(u64, &'m Variable)>,
    spacers: FxHashMap<u64, Spacer>,
    dynamic_shared: Option<u64>,
    variable_bytes: u64,
}

/// Decodes an entry, and makes the memory that it starts with, but for the buffers.
pub fn link<'m>(
    module: &'m Module,
    entry: &'m Entry,
    launch: &'m Launch,
    arguments: &[Argument],
) -> Result<(Program<'m>, Memory), Fault> {
    let (ops, functions, constants, thread_ids, block_ids) = Default::default();
    let program = Program { module, ops, functions, rows: CARRY + 1, constants, thread_ids, block_ids };
    let (specials, memory, constants, functions, addresses, unrelocated, spacers) = Default::default();
    let mut linker = Linker {
        program,
        launch,
        specials,
        memory,
        constants,
        functions,
        addresses,
        unrelocated,
        spacers,
        dynamic_shared: None,
        variable_bytes: 0,
    };
    linker.program.functions.push(Function { name: &entry.name, ..Function::default() });
    let mut next = 0;
    while next < linker.program.functions.len() {
        linker.decode_function(next, arguments)?;
        linker.relocate().map_err(refusal)?;
        next += 1;
    }
    // With no variable in shared memory, the dynamic part starts at address 0, and needs no name.
    if linker.dynamic_shared.is_none() && entry.static_shared_bytes == 0 && launch.shared_bytes > 0 {
        let bytes = vec![0; launch.shared_bytes as usize];
        linker.memory.insert(Region::new(window(Space::Shared), bytes, "dynamic shared memory"));
    }
    Ok((linker.program, linker.memory))
}

fn refusal(message: String) -> Fault {
    Fault::new(FaultKind::Unsupported, message)
}

impl<'m> Linker<'m> {
    fn decode_function(&mut self, index: usize, arguments: &[Argument]) -> Result<(), Fault> {
        let (module, name) = (self.program.module, self.program.functions[index].name);
        let text = &module.functions[name];
        if text.needs_clusters {
            return Err(refusal(format!("cannot run `{name}`: the simulator lacks clusters of several blocks")));
        }
        let swaps = text.instructions.iter().filter(|instruction| instruction.name.ends_with("cas.b32"));
        let swapped_words = swaps.filter_map(|instruction| match instruction.operands.get(1)? {
            Operand::Address(address) => match &**address {
                Operand::Name(base, offset) => Some((base.as_str(), *offset)),
                _ => None,
            },
            _ => None,
        });
        let function = Function { name, start: self.program.ops.len(), ..Function::default() };
        let swapped_words = FxHashSet::from_iter(swapped_words);
        let mut scopes = Scopes { linker: self, text, function, registers: FxHashMap::default(), swapped_words };
        scopes.declare_parameters(arguments).map_err(refusal)?;
        for instruction in &text.instructions {
            let mut decoder = Decoder::new(&mut scopes, instruction);
            let decoded = decoder.guard().and_then(|guard| Ok((guard, decode(&mut decoder)?)));
            let (guard, (action, kind)) = decoded.map_err(|reason| {
                refusal(format!("cannot run `{}`: {reason}", instruction.name)).at(module, Some(instruction))
            })?;
            let sums = decoder.sums.into();
            scopes.linker.program.ops.push(Op {
                action,
                guard,
                sums,
                place: Place::default(),
                kind,
                source: Some(instruction),
            });
        }
        let function = scopes.function;
        self.program.ops.push(Op {
            action: Action::Return,
            guard: None,
            sums: Box::default(),
            place: Place::default(),
            kind: "",
            source: None,
        });
        assign_places(&mut self.program.ops, function.start);
        self.program.functions[index] = function;
        Ok(())
    }

    pub fn row(&mut self) -> Register {
        self.program.rows += 1;
        self.program.rows - 1
    }

    pub fn constant(&mut self, value: u64) -> Register {
        *self.constants.entry(value).or_insert_with(|| {
            self.program.constants.push((self.program.rows, value));
            self.program.rows += 1;
            self.program.rows - 1
        })
    }

    /// The index of a device function, which is decoded later if it is new.
    pub fn function(&mut self, name: &'m str) -> Option<usize> {
        let Program { module, functions, .. } = &mut self.program;
        let name = module.aliases.get(name).map_or(name, String::as_str);
        module.functions.get(name).filter(|function| !function.is_entry)?;
        Some(*self.functions.entry(name).or_insert_with(|| {
            functions.push(Function { name, ..Function::default() });
            functions.len() - 1
        }))
    }

    /// The address, within its space, of a function or variable of the module.
    pub fn global_symbol(&mut self, name: &'m str) -> Decoded<(u64, Space)> {
        match self.program.module.variables.get(name) {
            Some(variable) => Ok((self.variable(name, variable, &variable.initial)?, variable.space)),
            None => {
                let index = self.function(name).ok_or_else(|| format!("`{name}` is not defined"))?;
                Ok((FUNCTIONS + index as u64, Space::Generic))
            }
        }
    }

    /// The address of a variable within its space. If it is new, it starts with these bytes.
    pub fn variable(&mut self, name: &str, variable: &'m Variable, initial: &[u8]) -> Decoded<u64> {
        let key = std::ptr::from_ref(variable);
        let start = match (self.addresses.get(&key), variable.space, self.dynamic_shared) {
            (Some(&start), ..) => start,
            (_, Space::Shared, Some(start)) if variable.is_extern => start,
            (_, Space::Shared, None) if variable.is_extern => {
                let size = self.launch.shared_bytes.into();
                let start = self.allocate("dynamic shared memory", Space::Shared, size, variable.align.max(16), &[])?;
                *self.dynamic_shared.insert(start)
            }
            _ if variable.is_extern => return Err(format!("`{name}` is defined in another module")),
            (_, Space::Local | Space::Register, _) => return Err(format!("`{name}` must be declared in a function")),
            (_, space, _) => {
                let start = self.allocate(name, space, variable.size, variable.align, initial)?;
                self.unrelocated.push((start, variable));
                start
            }
        };
        self.addresses.insert(key, start);
        Ok(start - window(variable.space))
    }

    pub fn allocate(&mut self, name: &str, space: Space, size: u64, align: u64, initial: &[u8]) -> Decoded<u64> {
        let (base, room) = if space == Space::Global { (MODULE_GLOBALS, 1 << 40) } else { (window(space), 1 << 32) };
        let start = self.spacers.entry(base).or_default().place(size, align, GAP);
        self.variable_bytes += size;
        if self.variable_bytes > MAX_VARIABLE_BYTES || start + size > room {
            return Err(format!("there is no room for `{name}` in {} memory", space.name()));
        }
        let mut bytes = vec![0; size as usize];
        bytes.iter_mut().zip(initial).for_each(|(to, from)| *to = *from);
        self.memory.insert(Region::new(base + start, bytes, name));
        Ok(base + start)
    }

    fn relocate(&mut self) -> Decoded<()> {
        while let Some((start, variable)) = self.unrelocated.pop() {
            for relocation in &variable.relocations {
                let (address, space) = self.global_symbol(&relocation.symbol)?;
                let address = if relocation.generic { address + window(space) } else { address };
                let value = address.wrapping_add(relocation.offset) >> relocation.shift;
                let region = self.memory.region_before(start).expect("the variable has a region");
                let bytes = region.bytes.iter_mut().skip(relocation.position).take(variable.ty.bytes());
                bytes.zip(value.to_le_bytes()).for_each(|(to, from)| *to = from);
            }
        }
        Ok(())
    }
}
