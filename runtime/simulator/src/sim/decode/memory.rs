//! Loads, stores, atomics and address spaces.

use super::Decoded;
use super::linker::SINK;
use super::operands::{Decoder, Registers, dense, wrong_operands};
use super::symbols::Value;
use super::warp::REDUCTIONS;
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Class, Space, Type};
use crate::sim::float::Mode;
use crate::sim::memory::{space_of, window};
use crate::sim::program::{Access, Action, Address, Operation, Update};

/// Each access takes effect at once, in the order of execution, so these change no value.
const ORDERINGS: [&str; 6] = ["volatile", "relaxed", "acquire", "release", "acq_rel", "mmio"];
const HINTS: [&str; 13] = ["weak", "cta", "cluster", "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"];

/// A device function's parameters lie in local memory.
fn named_space(d: &mut Decoder) -> Space {
    match d.modifier(Space::named).unwrap_or(Space::Generic) {
        Space::Param if !d.scopes.text.is_entry => Space::Local,
        space => space,
    }
}

/// What the modifiers of any access say.
pub struct Shape {
    pub space: Space,
    ty: Type,
    parts: usize,
    is_ordered: bool,
    pub has_policy: bool,
}

impl Shape {
    /// Reads all but the type.
    pub fn untyped(d: &mut Decoder) -> Self {
        let space = named_space(d);
        let is_ordered = d.modifiers.iter().any(|word| ORDERINGS.contains(word) || *word == "cv");
        let has_policy = d.flag("L2::cache_hint");
        d.modifiers.retain(|word| {
            !(ORDERINGS.contains(word) || HINTS.contains(word) || word.starts_with("L1::") || word.starts_with("L2::"))
        });
        Self { space, ty: Type::U32, parts: 1, is_ordered, has_policy }
    }

    pub fn new(d: &mut Decoder) -> Decoded<Self> {
        let parts = d.choice(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
        let ty = d.type_where(|ty| ty != Type::PREDICATE && ty.bytes() * parts <= 32)?;
        let (ty, parts) = if ty.bits == 128 { (Type::new(Class::Bits, 64), 2 * parts) } else { (ty, parts) };
        Ok(Self { ty, parts, ..Self::untyped(d) })
    }

    fn registers(&self, d: &mut Decoder, is_read: bool) -> Decoded<Registers> {
        let operand = d.operand()?;
        let registers = d.parts(operand, is_read.then_some(self.ty))?;
        if registers.len() == self.parts { Ok(registers) } else { wrong_operands() }
    }

    /// Also tells whether an `atom.cas.b32` of this function has the same operand.
    pub fn address(&self, d: &mut Decoder) -> Decoded<(Address, bool)> {
        let Operand::Address(inner) = d.operand()? else { return wrong_operands() };
        let (base, offset) = d.term(inner, Type::U64)?;
        let space = self.space;
        let mut address = Address { base, offset, mask: u64::MAX, window: window(space), space, uniform: false };
        let Operand::Name(name, offset) = &**inner else { return Ok((address, false)) };
        match d.value(name)? {
            Value::Register { bytes, .. } => address.mask >>= 64 - 8 * bytes,
            Value::Fixed { space, .. } => (address.window, address.uniform) = (window(space), true),
            Value::Local { .. } if space == Space::Param => {
                (address.window, address.space) = (window(Space::Local), Space::Local)
            }
            Value::Local { .. } => address.window = window(Space::Local),
            Value::Special(_) => return wrong_operands(),
        }
        Ok((address, d.scopes.swapped_words.contains(&(name.as_str(), *offset))))
    }

    pub fn skip_policy(&self, d: &mut Decoder) -> Decoded<()> {
        if self.has_policy { d.source(Type::U64).map(drop) } else { Ok(()) }
    }

    pub fn finish(
        &self,
        d: &mut Decoder,
        operation: Operation,
        address: (Address, bool),
        registers: Registers,
    ) -> Decoded {
        self.skip_policy(d)?;
        let ty = if self.ty.pair { Type::new(Class::Bits, 2 * self.ty.bits) } else { self.ty };
        let may_overhang = address.1 && self.parts == 1 && ty.bits == 32 && !matches!(operation, Operation::Store);
        let signals = self.is_ordered || matches!(operation, Operation::Atomic(_));
        let access = Access { operation, address: address.0, ty, registers, signals, may_overhang };
        Ok(Action::Access(access.into()))
    }
}

pub fn transfer(d: &mut Decoder) -> Decoded {
    let shape = Shape::new(d)?;
    if d.opcode == "st" {
        let (address, registers) = (shape.address(d)?, shape.registers(d, true)?);
        shape.finish(d, Operation::Store, address, registers)
    } else {
        let (registers, address) = (shape.registers(d, false)?, shape.address(d)?);
        shape.finish(d, Operation::Load, address, registers)
    }
}

fn each_part(f: impl Fn(u64, u64) -> u64 + 'static) -> Update {
    each_part_by_space(move |old, operand, _| f(old, operand))
}

fn each_part_by_space(f: impl Fn(u64, u64, Space) -> u64 + 'static) -> Update {
    Box::new(move |parts, operands, space| {
        parts.iter_mut().zip(operands).for_each(|(old, &operand)| *old = f(*old, operand, space));
        None
    })
}

pub fn atomic(d: &mut Decoder) -> Decoded {
    let shape = Shape::new(d)?;
    let Shape { ty, parts, .. } = shape;
    let registers = if d.opcode == "atom" { shape.registers(d, false)? } else { vec![SINK; parts].into() };
    let address = shape.address(d)?;
    let mut operands = shape.registers(d, true)?.into_vec();
    let mask = ty.mask();
    let update: Update = match d.word(&["cas", "exch", "inc", "dec"]) {
        Some("cas") => {
            operands.extend(shape.registers(d, true)?);
            Box::new(move |old, operands, _| {
                if old.iter().zip(operands).all(|(&old, expected)| old == expected & mask) {
                    old.copy_from_slice(&operands[parts..]);
                }
                None
            })
        }
        Some("exch") => each_part(|_, new| new),
        Some("inc") => each_part(move |old, limit| if old >= limit & mask { 0 } else { old + 1 }),
        Some(_) => each_part(move |old, limit| if old == 0 || old > limit & mask { limit } else { old - 1 }),
        None if ty.is_float() => {
            let (may_flush, mode) = (!d.flag("noftz") && ty == Type::F32, Mode::new(ty));
            let is_max = d.required(&[("add", None), ("min", Some(false)), ("max", Some(true))])?;
            let combine = move |[a, b]: [f64; 2]| {
                is_max.map_or_else(|| mode.add(a, b), |is_max| mode.extreme(a, b, is_max, false))
            };
            each_part_by_space(move |a, b, space| {
                // `f32` sums flush subnormals in global memory, and keep them in shared memory.
                let mode = Mode { flushes: may_flush && space != Space::Shared, ..mode };
                let high = if ty.pair { mode.apply([a >> ty.bits, b >> ty.bits], combine) << ty.bits } else { 0 };
                mode.apply([a, b], combine) | high
            })
        }
        None => {
            let reduction = d.required(&REDUCTIONS)?;
            each_part(move |old, operand| reduction.apply(ty, old, operand))
        }
    };
    shape.finish(d, Operation::Atomic((operands, update)), address, registers)
}

pub fn space(d: &mut Decoder) -> Decoded {
    let space = named_space(d);
    if d.opcode == "isspacep" {
        return d.sparse(Type::U64, move |[address]| (address != 0 && space_of(address) == space).into());
    }
    let (is_to_space, ty) = (d.flag("to"), d.type_where(|ty| ty == Type::U64)?);
    let (result, operand) = (d.result()?, d.operand()?);
    let (base, offset) = d.term(operand, ty)?;
    let offset = if is_to_space { offset.wrapping_sub(window(space)) } else { offset.wrapping_add(window(space)) };
    Ok(dense(result, [base], move |[base]| base.wrapping_add(offset)))
}

/// Fences and cache control, which have nothing to do here. A prefetch never faults.
pub fn hint(d: &mut Decoder) -> Decoded {
    d.modifiers.clear();
    d.operands = &[];
    Ok(Action::Nothing)
}

pub fn stack(d: &mut Decoder) -> Decoded {
    d.flag("local");
    let ty = d.scalar_type()?;
    Ok(match d.opcode {
        "stacksave" => Action::StackSave(d.result()?),
        "stackrestore" => Action::StackRestore(d.source(ty)?),
        _ => {
            let (result, size) = (d.result()?, d.source(ty)?);
            let align = match d.operands.split_off_first() {
                None => 8,
                Some(Operand::Number(number)) => number.bits(Type::U32).clamp(8, 1 << 23).next_power_of_two(),
                Some(_) => return wrong_operands(),
            };
            Action::Alloca { result, size, size_mask: ty.mask(), align }
        }
    })
}
