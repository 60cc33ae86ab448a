//! Resolves the names in one function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Decoded;
use super::linker::Linker;
use crate::Argument;
use crate::ptx::syntax::{self, Symbol, Variable};
use crate::ptx::types::{Space, Type};
use crate::sim::program::{Function, Local, Register, Slot};

pub struct Scopes<'l, 'm> {
    pub linker: &'l mut Linker<'m>,
    pub text: &'m syntax::Function,
    pub function: Function<'m>,
    /// Rows go only to names that are used, however many are declared.
    pub registers: FxHashMap<(usize, &'m str), Register>,
    /// The addresses of its `atom.cas.b32` instructions.
    pub swapped_words: FxHashSet<(&'m str, u64)>,
}

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum Value {
    /// The first of some rows: a vector or a `.b128` has several, of `bytes` each.
    Register {
        first: Register,
        rows: usize,
        bytes: usize,
    },
    Special(Register),
    /// A variable in local memory, whose address is in a row.
    Local {
        address: Register,
        size: usize,
    },
    Fixed {
        address: u64,
        space: Space,
    },
}

fn component(name: &str) -> Option<(&str, usize)> {
    let (vector, letter) = name.rsplit_once('.').filter(|(_, letter)| letter.len() == 1)?;
    Some((vector, "xyzwrgba".find(letter)? % 4))
}

impl<'m> Scopes<'_, 'm> {
    /// Fills an entry's parameters with its arguments, or gives a device function's their slots.
    pub fn declare_parameters(&mut self, arguments: &[Argument]) -> Decoded<()> {
        let text = self.text;
        if !text.is_entry {
            let mut slots = |names: &'m [String]| {
                names.iter().map(|name| self.slots(name, 0)).collect::<Decoded<Vec<_>>>().map(|slots| slots.concat())
            };
            (self.function.parameters, self.function.results) = (slots(&text.parameters)?, slots(&text.results)?);
            return Ok(());
        }
        for (name, argument) in text.parameters.iter().zip(arguments) {
            match text.find(name, 0) {
                Some((_, Symbol::Variable(variable))) if variable.space == Space::Param => {
                    self.linker.variable(name, variable, &argument.bytes(Argument::simulated_address))?
                }
                _ => return Err(format!("the entry's parameter `{name}` is not in `.param` space")),
            };
        }
        Ok(())
    }

    /// What passes an argument or result. A vector register takes a slot for each element.
    pub fn slots(&mut self, name: &'m str, scope: usize) -> Decoded<Vec<Slot>> {
        match self.value(name, scope)? {
            Value::Register { first, rows, bytes } => {
                Ok((first..first + rows).map(|register| Slot { register, size: bytes, in_memory: false }).collect())
            }
            Value::Local { address, size } => Ok(vec![Slot { register: address, size, in_memory: true }]),
            _ => Err(format!("`{name}` is neither a register nor a parameter of a call")),
        }
    }

    pub fn value(&mut self, name: &'m str, scope: usize) -> Decoded<Value> {
        if let Some((owner, symbol)) = self.text.find(name, scope) {
            let Symbol::Variable(variable) = symbol else { return Err(format!("`{name}` is a label")) };
            return self.declared(name, owner, variable);
        }
        if let Some((vector, index)) = component(name)
            && let Some((owner, Symbol::Variable(variable))) = self.text.find(vector, scope)
            && let Value::Register { first, bytes, .. } = self.declared(vector, owner, variable)?
            && index < variable.vector
        {
            return Ok(Value::Register { first: first + index, rows: 1, bytes });
        }
        if let Some(register) = self.linker.special(name) {
            return Ok(Value::Special(register));
        }
        self.linker.global_symbol(name).map(|(address, space)| Value::Fixed { address, space })
    }

    fn declared(&mut self, name: &'m str, owner: usize, variable: &'m Variable) -> Decoded<Value> {
        let is_argument = self.text.is_entry && owner == 0 && self.text.parameters.iter().any(|other| other == name);
        match variable.space {
            Space::Register if variable.is_array => Err(format!("the register `{name}` is an array")),
            Space::Register => {
                let rows = variable.vector * variable.ty.bytes().div_ceil(8);
                Ok(Value::Register { first: self.rows(name, owner, rows).0, rows, bytes: variable.ty.bytes().min(8) })
            }
            Space::Local | Space::Param if !is_argument => {
                let (register, is_new) = self.rows(name, owner, 1);
                let local = Local { name, register, size: variable.size, align: variable.align };
                self.function.frame.extend(is_new.then_some(local));
                Ok(Value::Local { address: register, size: variable.size as usize })
            }
            space => Ok(Value::Fixed { address: self.linker.variable(name, variable, &variable.initial)?, space }),
        }
    }

    /// The first of a name's rows, and whether they are new.
    fn rows(&mut self, name: &'m str, owner: usize, count: usize) -> (Register, bool) {
        let next = self.linker.program.rows;
        let first = *self.registers.entry((owner, name)).or_insert(next);
        if first == next {
            self.function.registers.extend((0..count).map(|_| self.linker.row()));
        }
        (first, first == next)
    }

    pub fn is_predicate(&self, name: &str, scope: usize) -> bool {
        matches!(self.text.find(name, scope), Some((_, Symbol::Variable(variable))) if variable.ty == Type::PREDICATE)
    }

    pub fn label(&self, name: &str, scope: usize) -> Decoded<usize> {
        match self.text.find(name, scope) {
            Some((_, Symbol::Label(index))) => Ok(self.function.start + index),
            _ => Err(format!("there is no label `{name}`")),
        }
    }
}
