//! Reads declarations of registers, parameters and variables.

use super::lexer::Lexer;
use super::syntax::{Number, Relocation, Variable};
use super::types::{Space, Type};
use super::{Error, expression};

/// No device has a larger variable, and sums of such sizes cannot overflow.
const LARGEST: u64 = 1 << 38;
/// The most zeros that short inner braces may leave in an initialiser.
const MAX_PADDING: u64 = 1 << 20;

/// The space that a directive names.
pub fn space(token: &str) -> Option<Space> {
    Space::named(token.strip_prefix('.')?)
}

/// Reads all that comes before the name, as in `.shared .align 4 .b8`.
pub fn specifiers(lexer: &mut Lexer) -> Result<Variable, Error> {
    let space = space(lexer.token).ok_or_else(|| lexer.expected("a state space"))?;
    lexer.advance();
    let (mut ty, mut vector, mut align, mut is_pointer) = (None, 1, None, false);
    while let Some(word) = lexer.token.strip_prefix('.') {
        let unknown = lexer.clone();
        lexer.advance();
        match word {
            "v2" => vector = 2,
            "v4" => vector = 4,
            "ptr" => is_pointer = true,
            "attribute" => lexer.skip_past(")")?,
            "texref" | "samplerref" | "surfref" => ty = Some(Type::U64),
            "align" => {
                let bytes: u32 = lexer.integer()?;
                if !bytes.is_power_of_two() {
                    return Err(unknown.error("an alignment must be a power of two"));
                }
                // After `.ptr` it describes what is pointed to.
                align = if is_pointer { align } else { Some(bytes.into()) };
            }
            _ if is_pointer && Space::named(word).is_some() => {}
            _ => ty = Some(Type::named(word).ok_or_else(|| unknown.expected("a type"))?),
        }
    }
    let ty = ty.ok_or_else(|| lexer.expected("a type"))?;
    let size = (ty.bytes() * vector) as u64;
    let (align, initial, relocations) = (align.unwrap_or(size), Vec::new(), Vec::new());
    Ok(Variable { space, ty, vector, is_array: false, is_extern: false, is_pointer, size, align, initial, relocations })
}

/// Reads what follows the name: dimensions and an initialiser.
pub fn complete(lexer: &mut Lexer, mut variable: Variable) -> Result<Variable, Error> {
    let mut dimensions = Vec::new();
    while dimensions.len() < 16 && lexer.eat("[") {
        dimensions.push(if lexer.token == "]" { 0 } else { lexer.integer()? });
        lexer.expect("]")?;
    }
    variable.is_array = !dimensions.is_empty();
    dimensions.extend((variable.vector > 1).then_some(variable.vector as u64));
    // The size of the whole, then of what each level of braces holds.
    let mut sizes = vec![variable.ty.bytes() as u64];
    for &dimension in dimensions.iter().rev() {
        let size = sizes[0].checked_mul(dimension).filter(|&size| size <= LARGEST);
        sizes.insert(0, size.ok_or_else(|| lexer.error("this variable is too large"))?);
    }
    variable.size = sizes[0];
    if lexer.eat("=") {
        initialiser(lexer, &mut variable, &sizes[1..], &mut 0)?;
        let filled = variable.initial.len() as u64;
        if variable.size == 0 {
            variable.size = filled.next_multiple_of(sizes.get(1).map_or(1, |&row| row.max(1)));
        } else if filled > variable.size {
            return Err(lexer.error("this initialiser is longer than its variable"));
        }
    }
    Ok(variable)
}

fn initialiser(lexer: &mut Lexer, variable: &mut Variable, sizes: &[u64], padding: &mut u64) -> Result<(), Error> {
    let Some((&size, inner)) = sizes.split_first().filter(|_| lexer.eat("{")) else {
        return element(lexer, variable);
    };
    let start = variable.initial.len() as u64;
    lexer.list("}", |lexer| {
        if lexer.token == "{" && size > 0 {
            let missing = (size - (variable.initial.len() as u64 - start) % size) % size;
            *padding += missing;
            if *padding > MAX_PADDING {
                return Err(lexer.error("this initialiser leaves out too much"));
            }
            variable.initial.resize(variable.initial.len() + missing as usize, 0);
        }
        initialiser(lexer, variable, inner, padding)
    })?;
    Ok(())
}

/// A number, an address, or a byte of an address, as in `0xFF00(generic(table)+4)`.
fn element(lexer: &mut Lexer, variable: &mut Variable) -> Result<(), Error> {
    let mut bits = 0;
    if lexer.at_name() {
        relocation(lexer, variable, 0)?;
    } else {
        match expression::constant(lexer)? {
            Number::Integer(mask @ 1..) if lexer.eat("(") => {
                relocation(lexer, variable, mask.trailing_zeros())?;
                lexer.expect(")")?;
            }
            number => bits = number.bits(variable.ty),
        }
    }
    variable.initial.extend(&u128::from(bits).to_le_bytes()[..variable.ty.bytes()]);
    Ok(())
}

fn relocation(lexer: &mut Lexer, variable: &mut Variable, shift: u32) -> Result<(), Error> {
    let mut symbol = lexer.name()?;
    let generic = symbol == "generic" && lexer.eat("(");
    if generic {
        symbol = lexer.name()?;
        lexer.expect(")")?;
    }
    let (position, offset) = (variable.initial.len(), expression::offset(lexer)?);
    variable.relocations.push(Relocation { position, symbol: symbol.into(), offset, generic, shift });
    Ok(())
}
