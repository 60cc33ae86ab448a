//! Printing, failing and the clock.

use std::convert::Infallible;

use kopt_dialects::{Attr, Kind, Result, Scalar};
use kopt_runtime::printf;

use crate::{
    datum::{Datum, Doubt, signed, truncate},
    step::Step,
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

fn take<'t>(text: &mut &'t [u8], test: impl Fn(u8) -> bool) -> &'t [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|&&byte| test(byte)).count());
    *text = rest;
    taken
}

impl Step<'_, '_, '_, '_> {
    /// Executes an operation that serves debugging.
    pub fn debug(&mut self) -> Option<Result<()>> {
        use Kind::*;
        let op = self.instruction.op;
        let message = || op.attr("message").and_then(Attr::bytes).map(String::from_utf8_lossy);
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
                let now = Datum { bits: self.machine.steps.into(), doubt: Doubt::Arbitrary };
                self.map(|_, _| Ok(now))
            }
            _ => return None,
        })
    }

    fn print(&mut self, lane: u32) -> Result<()> {
        let (op, count) = (self.instruction.op, self.instruction.operands.len());
        let mut rest = take(&mut op.attr("format").and_then(Attr::bytes).unwrap_or_default(), |byte| byte != 0);
        let (mut text, mut used) = (Vec::new(), 0);
        loop {
            text.extend(take(&mut rest, |byte| byte != b'%'));
            if rest.split_off_first().is_none() {
                break;
            }
            let layout = take(&mut rest, |byte| b"-+ #0123456789.".contains(&byte));
            let length = take(&mut rest, |byte| b"hljztL".contains(&byte));
            let &letter = rest.split_off_first().ok_or_else(|| op.error("the format ends inside a conversion"))?;
            if letter == b'%' {
                text.push(letter);
                continue;
            }
            if used == count {
                return Err(op.error("the format has more conversions than values"));
            }
            let mut argument = self.argument(lane, used, layout, length, letter)?;
            let Ok(printed) = printf::format(&[b"%", layout, b"ll", &[letter]].concat(), &mut argument);
            text.extend(printed);
            used += 1;
        }
        if used < count {
            return Err(op.error("the format has fewer conversions than values"));
        }
        let written = self.machine.options.output.as_mut().map_or(Ok(()), |output| output.write_all(&text));
        written.map_err(|error| op.error(format!("cannot print: {error}")))
    }

    fn argument(&mut self, lane: u32, number: usize, layout: &[u8], length: &[u8], letter: u8) -> Result<Argument> {
        let (op, scalar) = (self.instruction.op, self.instruction.operands[number].ty.scalar);
        let (value, mut argument) = (self.operand(number, lane), Argument::default());
        if value.doubt.is_undefined() {
            self.settled(value, lane, "is printed")?;
        }
        match letter {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c' if scalar.is_int() && scalar.bits() <= 64 => {
                let most = if length == b"hh" {
                    8
                } else if length == b"h" {
                    16
                } else {
                    64
                };
                let shown = Scalar::Int(scalar.bits().min(most));
                let is_signed = b"di".contains(&letter) && shown != Scalar::BOOL;
                argument.integer =
                    if is_signed { signed(shown, value.bits) as u64 } else { truncate(shown, value.bits) as u64 };
            }
            _ if b"fFeEgGaA".contains(&letter) && scalar.is_float() => {
                argument.double = self.arithmetic(scalar).from.decode(value.bits as u64);
            }
            b'p' if scalar.space().is_some() => argument.integer = value.bits as u64,
            b's' if scalar.space().is_some() => {
                let precision = layout.split(|&byte| byte == b'.').nth(1).map(String::from_utf8_lossy);
                for offset in 0..precision.map_or(u64::MAX, |digits| digits.parse().unwrap_or(0)) {
                    let address = Datum::new((value.bits as u64).wrapping_add(offset));
                    match self
                        .within(lane, (number, address), (1, 1), "load", |object, at| object.read(at, 1, op))?
                        .bits
                    {
                        0 => break,
                        byte => argument.string.push(byte as u8),
                    }
                }
            }
            _ => {
                let ty = op.operand(number).type_();
                return Err(op.error(format!("'%{}' cannot print a value of type '{ty}'", letter.escape_ascii())));
            }
        }
        Ok(argument)
    }
}
