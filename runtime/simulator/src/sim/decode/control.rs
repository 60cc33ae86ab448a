//! Branches and calls.

use super::Decoded;
use super::memory::hint;
use super::operands::{Decoder, wrong_operands};
use crate::ptx::syntax::{Number, Operand, Symbol};
use crate::ptx::types::Type;
use crate::sim::program::{Action, Builtin, Call, Callee, Slot};

fn name<'m>(d: &mut Decoder<'_, '_, 'm>) -> Decoded<&'m str> {
    match d.operand()? {
        Operand::Name(name, 0) => Ok(name),
        _ => wrong_operands(),
    }
}

pub fn flow(d: &mut Decoder) -> Decoded {
    d.flag("uni");
    Ok(match d.opcode {
        "bra" => {
            let label = name(d)?;
            Action::Branch(d.scopes.label(label, d.scope())?)
        }
        "brx" => {
            d.required(&[("idx", ())])?;
            let (index, list) = (d.source(Type::U32)?, name(d)?);
            let Some((scope, Symbol::Targets(labels))) = d.scopes.text.find(list, d.scope()) else {
                return Err(format!("`{list}` is no list of branch targets"));
            };
            let targets = labels.iter().map(|label| d.scopes.label(label, scope)).collect::<Decoded<_>>()?;
            Action::Switch { index, targets }
        }
        "ret" => Action::Return,
        "exit" => Action::Exit,
        "trap" | "brkpt" => Action::Trap,
        "nanosleep" => {
            d.scalar_type().and_then(|ty| d.source(ty))?;
            Action::Sleep
        }
        _ => hint(d)?,
    })
}

/// The arguments or results in parentheses, if they come next.
fn slots<'m>(d: &mut Decoder<'_, '_, 'm>, are_results: bool) -> Decoded<Vec<Slot>> {
    let [Operand::List(list), rest @ ..] = d.operands else { return Ok(Vec::new()) };
    d.operands = rest;
    let slot = |operand: &'m Operand| match *operand {
        Operand::Name(ref name, 0) => d.scopes.slots(name, d.scope()),
        Operand::Number(number) if !are_results => {
            let ty = if matches!(number, Number::Single(_)) { Type::U32 } else { Type::U64 };
            Ok(vec![Slot { register: d.constant(number.bits(ty)), size: 8, in_memory: false }])
        }
        _ => wrong_operands(),
    };
    Ok(list.iter().map(slot).collect::<Decoded<Vec<_>>>()?.concat())
}

pub fn call(d: &mut Decoder) -> Decoded {
    d.flag("uni");
    let (results, target, arguments) = (slots(d, true)?, name(d)?, slots(d, false)?);
    let callee = if d.scopes.text.find(target, d.scope()).is_some() {
        // The prototype or the list of targets.
        d.operand()?;
        Callee::Indirect(d.scopes.slots(target, d.scope())?[0].register)
    } else if let Some(index) = d.scopes.linker.function(target) {
        Callee::Direct(index)
    } else {
        match Builtin::named(target) {
            Some((builtin, count)) if count == arguments.len() => Callee::Builtin(builtin),
            Some((_, count)) => return Err(format!("`{target}` takes {count} arguments")),
            None => return Err(format!("the function `{target}` is not defined")),
        }
    };
    Ok(Action::Call(Call { callee, arguments, results }.into()))
}
