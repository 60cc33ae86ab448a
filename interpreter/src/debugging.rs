//! Printing, failing and the clock.

use std::convert::Infallible;

use kopt_dialects::{
    Attr, Kind, Result, Scalar, ops,
    target::printf::{Class, Conversion, Piece, number, scan},
};
use kopt_runtime::printf;

use crate::{
    datum::{Datum, Uncertainty, signed, truncate},
    step::Execution,
};

/// The one argument of one conversion, in each form that it could be asked for.
#[derive(Default)]
struct Argument {
    integer: u64,
    double: f64,
    string: Vec<u8>,
}

impl printf::Arguments for Argument {
    type Error = Infallible;

    fn integer(&mut self, _: usize) -> std::result::Result<u64, Infallible> {
        Ok(self.integer)
    }

    fn double(&mut self) -> std::result::Result<f64, Infallible> {
        Ok(self.double)
    }

    fn string(&mut self, _: usize) -> std::result::Result<Vec<u8>, Infallible> {
        Ok(self.string.clone())
    }
}

impl Execution<'_, '_, '_, '_> {
    /// Executes an operation that serves debugging.
    pub fn debug(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let op = self.instruction.op;
        let message = || op.attr(ops::Abort::MESSAGE).and_then(Attr::bytes).map(String::from_utf8_lossy);
        Some(match self.instruction.kind {
            kind @ (Abort | SimtAbort | Assert) => self.each(|step, lane| {
                if kind == Assert && step.settled(step.operand(0, lane), lane, "is asserted")? != 0 {
                    return Ok(());
                }
                let cause = message().map(|message| format!("assertion failed: {message}"));
                Err(step.fault(lane, cause.unwrap_or("the kernel aborted".to_owned())))
            }),
            Print | SimtPrint => self.each(Self::print),
            Clock | SimtClock => {
                let now = Datum { bits: self.machine.steps.into(), uncertainty: Uncertainty::Arbitrary };
                self.map(|_, _| Ok(now))
            }
            _ => return None,
        })
    }

    fn print(&mut self, lane: u32) -> Result<()> {
        let (op, count) = (self.instruction.op, self.instruction.operands.len());
        let (mut text, mut used) = (Vec::new(), 0);
        for piece in scan(ops::Print(op).format()) {
            let Piece::Conversion(conversion) = piece else {
                text.extend(if piece == Piece::Percent { b"%" } else { piece.text() });
                continue;
            };
            if conversion.letter == 0 {
                return Err(op.error("the format ends inside a conversion"));
            }
            if used == count {
                return Err(op.error("the format has more conversions than values"));
            }
            let mut argument = self.argument(lane, used, conversion)?;
            let Ok(printed) = printf::format(&conversion.with_length(b"ll"), &mut argument);
            text.extend(printed);
            used += 1;
        }
        if used < count {
            return Err(op.error("the format has fewer conversions than values"));
        }
        let written = self.machine.options.output.as_mut().map_or(Ok(()), |output| output.write_all(&text));
        written.map_err(|error| op.error(format!("cannot print: {error}")))
    }

    fn argument(&mut self, lane: u32, position: usize, conversion: Conversion<'_>) -> Result<Argument> {
        let (op, scalar) = (self.instruction.op, self.instruction.operands[position].ty.scalar);
        let (value, mut argument) = (self.operand(position, lane), Argument::default());
        if value.uncertainty.is_undefined() {
            self.settled(value, lane, "is printed")?;
        }
        match (conversion.class().filter(|_| conversion.takes_one_scalar()), conversion.letter) {
            (Some(Class::Integer), letter) if scalar.is_int() && scalar.bits() <= 64 => {
                let shown = Scalar::Int(scalar.bits().min(conversion.narrows_to().unwrap_or(64)));
                let is_signed = b"di".contains(&letter) && shown != Scalar::BOOL;
                argument.integer =
                    if is_signed { signed(shown, value.bits) as u64 } else { truncate(shown, value.bits) as u64 };
            }
            (Some(Class::Float), _) if scalar.is_float() => {
                argument.double = self.arithmetic(scalar).from.decode(value.bits as u64);
            }
            (Some(_), b'p') if scalar.space().is_some() => argument.integer = value.bits as u64,
            (Some(_), b's') if scalar.space().is_some() => {
                for offset in 0..conversion.precision.map_or(usize::MAX, number) as u64 {
                    let address = Datum::new((value.bits as u64).wrapping_add(offset));
                    match self
                        .within(lane, (position, address), (1, 1), "load", |object, at| object.read(at, 1, op))?
                        .bits
                    {
                        0 => break,
                        byte => argument.string.push(byte as u8),
                    }
                }
            }
            _ => {
                let ty = op.operand(position).type_();
                return Err(
                    op.error(format!("'{}' cannot print a value of type '{ty}'", conversion.text.escape_ascii()))
                );
            }
        }
        Ok(argument)
    }
}
