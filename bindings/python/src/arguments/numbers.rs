//! Python's numbers as the bytes of a parameter.

use kopt::runtime::host::Element;

use super::Value;

/// An integer may be given signed or unsigned, and may stand for a float. A float never stands for an integer.
pub(super) fn encode(value: &Value, element: Element) -> Result<Vec<u8>, String> {
    let width = 8 * element.size();
    let bits = match *value {
        Value::Float(number) if element.is_float() => element.encode(number),
        Value::Integer(number) if element.is_float() => element.encode(number as f64),
        Value::Integer(number) => {
            let range = if element == Element::Bool { 0..2 } else { -1 << (width - 1)..1 << width };
            if !range.contains(&number) {
                return Err(format!("{number} does not fit in {element}"));
            }
            number as u64
        }
        _ => {
            let wanted = if element.is_float() { "a float" } else { "an int" };
            return Err(format!("it is {}, but must be {wanted}", value.describe()));
        }
    };
    Ok(bits.to_le_bytes()[..element.size()].into())
}

/// Checks what the source has promised the compiler of a number or an address.
pub(super) fn check_multiple(what: &str, number: i128, of: u64) -> Result<(), String> {
    if number % i128::from(of.max(1)) == 0 { Ok(()) } else { Err(format!("{what} must be a multiple of {of}")) }
}
