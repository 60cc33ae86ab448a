//! Reads one instruction's modifiers and operands, in order, and builds the loops over lanes.

use smallvec::SmallVec;

use super::Decoded;
use super::linker::SINK;
use super::symbols::{Scopes, Value};
use crate::ptx::syntax::{Instruction, Number, Operand};
use crate::ptx::types::Type;
use crate::sim::program::{Action, Mask, Predicate, Register, Row, Sum, assign, lanes};

pub type Registers = SmallVec<[Register; 4]>;

/// What is read is taken away, so anything left at the end is something that the simulator does not know.
pub struct Decoder<'d, 'l, 'm> {
    pub scopes: &'d mut Scopes<'l, 'm>,
    pub opcode: &'m str,
    pub modifiers: SmallVec<[&'m str; 8]>,
    pub operands: &'m [Operand],
    /// The operands so far that add a constant to a register.
    pub sums: Vec<Sum>,
    instruction: &'m Instruction,
}

pub fn wrong_operands<T>() -> Decoded<T> {
    Err("its operands have the wrong form".into())
}

/// For arithmetic so cheap that it is best done for all lanes, in a loop that vectorises.
pub fn dense<const N: usize>(
    result: Register,
    sources: [Register; N],
    f: impl Fn([u64; N]) -> u64 + 'static,
) -> Action {
    Action::Compute(Box::new(move |rows: &mut [Row], mask: Mask| {
        let sources = sources.map(|source| &rows[source]);
        let mut values = [0; 32];
        assign(&mut values, Mask::MAX, |lane| f(std::array::from_fn(|index| sources[index][lane])));
        assign(&mut rows[result], mask, |lane| values[lane]);
    }))
}

/// For the rest, which is done for the active lanes only.
pub fn sparse<const M: usize, const N: usize>(
    results: [Register; M],
    sources: [Register; N],
    f: impl Fn([u64; N]) -> [u64; M] + 'static,
) -> Action {
    Action::Compute(Box::new(move |rows: &mut [Row], mask: Mask| {
        for lane in lanes(mask) {
            let values = f(std::array::from_fn(|index| rows[sources[index]][lane]));
            results.iter().zip(values).for_each(|(&result, value)| rows[result][lane] = value);
        }
    }))
}

impl<'d, 'l, 'm> Decoder<'d, 'l, 'm> {
    pub fn new(scopes: &'d mut Scopes<'l, 'm>, instruction: &'m Instruction) -> Self {
        let mut words = instruction.name.split('.');
        let opcode = words.next().unwrap_or_default();
        Self {
            scopes,
            opcode,
            modifiers: words.collect(),
            operands: &instruction.operands,
            sums: Vec::new(),
            instruction,
        }
    }

    pub fn finish(&self) -> Decoded<()> {
        self.finish_modifiers()?;
        if self.operands.is_empty() { Ok(()) } else { wrong_operands() }
    }

    /// Refuses an unknown modifier by name, before it makes the operands look wrong.
    pub fn finish_modifiers(&self) -> Decoded<()> {
        self.modifiers.first().map_or(Ok(()), |modifier| Err(format!("the simulator lacks `.{modifier}` here")))
    }

    pub fn scope(&self) -> usize {
        self.instruction.scope
    }

    /// Takes the first modifier that `meaning` knows.
    pub fn modifier<T>(&mut self, meaning: impl Fn(&'m str) -> Option<T>) -> Option<T> {
        let (index, found) =
            self.modifiers.iter().enumerate().find_map(|(index, word)| Some((index, meaning(word)?)))?;
        self.modifiers.remove(index);
        Some(found)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.word(&[name]).is_some()
    }

    pub fn word(&mut self, among: &[&str]) -> Option<&'m str> {
        self.modifier(|word| among.contains(&word).then_some(word))
    }

    pub fn choice<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.modifier(|word| table.iter().find(|(name, _)| *name == word).map(|(_, value)| *value))
    }

    /// As `choice`, where one must be made.
    pub fn required<T: Copy>(&mut self, table: &[(&str, T)]) -> Decoded<T> {
        let names = || table.iter().map(|(name, _)| format!("`.{name}`")).collect::<Vec<_>>().join(", ");
        self.choice(table).ok_or_else(|| format!("the simulator needs one of {}", names()))
    }

    pub fn has_float_type(&self) -> bool {
        self.modifiers.iter().any(|word| Type::named(word).is_some_and(Type::is_float))
    }

    /// Takes the first type, which must pass a test.
    pub fn type_where(&mut self, is_allowed: impl Fn(Type) -> bool) -> Decoded<Type> {
        self.modifier(Type::named).filter(|&ty| is_allowed(ty)).ok_or("the simulator lacks it for this type".into())
    }

    /// Takes the first type, which must be one element of at most 64 bits.
    pub fn scalar_type(&mut self) -> Decoded<Type> {
        self.type_where(|ty| !ty.pair && ty.bits <= 64)
    }

    pub fn operand(&mut self) -> Decoded<&'m Operand> {
        self.operands.split_off_first().ok_or("it has too few operands".into())
    }

    /// Takes an operand that must be an integer constant.
    pub fn immediate(&mut self) -> Decoded<u64> {
        let &Operand::Number(Number::Integer(value)) = self.operand()? else { return wrong_operands() };
        Ok(value)
    }

    pub fn value(&mut self, name: &'m str) -> Decoded<Value> {
        self.scopes.value(name, self.scope())
    }

    pub fn constant(&mut self, value: u64) -> Register {
        self.scopes.linker.constant(value)
    }

    /// A row, and an offset to add to it.
    pub fn term(&mut self, operand: &'m Operand, ty: Type) -> Decoded<(Register, u64)> {
        match *operand {
            Operand::Number(number) => Ok((self.constant(number.bits(ty)), 0)),
            Operand::Name(ref name, offset) => match self.value(name)? {
                Value::Register { first: row, rows: 1, .. } | Value::Special(row) => Ok((row, offset)),
                Value::Local { address, .. } => Ok((address, offset)),
                Value::Fixed { address, .. } => Ok((self.constant(address.wrapping_add(offset)), 0)),
                Value::Register { .. } => wrong_operands(),
            },
            Operand::Vector(ref parts) if parts.len() == 1 => self.term(&parts[0], ty),
            _ => wrong_operands(),
        }
    }

    pub fn readable(&mut self, operand: &'m Operand, ty: Type) -> Decoded<Register> {
        match self.term(operand, ty)? {
            (row, 0) => Ok(row),
            _ if ty.is_float() || ty == Type::PREDICATE => wrong_operands(),
            (base, offset) => {
                let result = self.scopes.linker.row();
                self.sums.push(Sum { result, base, offset });
                Ok(result)
            }
        }
    }

    pub fn writable(&mut self, operand: &'m Operand) -> Decoded<Register> {
        match operand {
            Operand::Name(name, 0) if name == "_" => Ok(SINK),
            Operand::Name(name, 0) => match self.value(name)? {
                Value::Register { first, rows: 1, .. } => Ok(first),
                _ => Err(format!("`{name}` is not a scalar register")),
            },
            Operand::Vector(parts) if parts.len() == 1 => self.writable(&parts[0]),
            _ => wrong_operands(),
        }
    }

    /// The rows of a vector, or of a scalar. They are to be read if there is a type to read them as.
    pub fn parts(&mut self, operand: &'m Operand, read_as: Option<Type>) -> Decoded<Registers> {
        let parts = match operand {
            Operand::Vector(parts) => &parts[..],
            Operand::Name(name, 0) if name != "_" => match self.value(name)? {
                Value::Register { first, rows, .. } => return Ok((first..first + rows).collect()),
                _ => std::slice::from_ref(operand),
            },
            _ => std::slice::from_ref(operand),
        };
        let row = |part| match read_as {
            Some(ty) => self.readable(part, ty),
            None => self.writable(part),
        };
        parts.iter().map(row).collect()
    }

    pub fn result(&mut self) -> Decoded<Register> {
        self.operand().and_then(|operand| self.writable(operand))
    }

    /// `a|b`, or `a` alone.
    pub fn results(&mut self) -> Decoded<[Register; 2]> {
        match self.operand()? {
            Operand::Both(both) => Ok([self.writable(&both[0])?, self.writable(&both[1])?]),
            one => Ok([self.writable(one)?, SINK]),
        }
    }

    pub fn source(&mut self, ty: Type) -> Decoded<Register> {
        self.operand().and_then(|operand| self.readable(operand, ty))
    }

    pub fn sources<const N: usize>(&mut self, ty: Type) -> Decoded<[Register; N]> {
        let mut rows = [SINK; N];
        for row in &mut rows {
            *row = self.source(ty)?;
        }
        Ok(rows)
    }

    fn condition(&mut self, operand: &'m Operand) -> Decoded<Predicate> {
        let Operand::Not(name) = operand else {
            return Ok(Predicate { register: self.readable(operand, Type::PREDICATE)?, negated: false });
        };
        let Value::Register { first, .. } = self.value(name)? else { return wrong_operands() };
        Ok(Predicate { register: first, negated: true })
    }

    pub fn predicate(&mut self) -> Decoded<Predicate> {
        self.operand().and_then(|operand| self.condition(operand))
    }

    pub fn guard(&mut self) -> Decoded<Option<Predicate>> {
        self.instruction.guard.as_ref().map(|guard| self.condition(guard)).transpose()
    }

    /// A result and N sources of one type, computed by `dense`.
    pub fn dense<const N: usize>(&mut self, ty: Type, f: impl Fn([u64; N]) -> u64 + 'static) -> Decoded {
        Ok(dense(self.result()?, self.sources(ty)?, f))
    }

    /// A result and N sources of one type, computed by `sparse`. For a pair, `f` sees one element at a time.
    pub fn sparse<const N: usize>(&mut self, ty: Type, f: impl Fn([u64; N]) -> u64 + 'static) -> Decoded {
        Ok(sparse([self.result()?], self.sources(ty)?, move |values| {
            let low = f(values);
            [if ty.pair { low & ty.mask() | f(values.map(|value| value >> ty.bits)) << ty.bits } else { low }]
        }))
    }
}
