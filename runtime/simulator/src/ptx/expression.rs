//! Evaluates integer constant expressions, such as inline assembly has. Comparisons and `?:` are left out.

use super::Error;
use super::lexer::Lexer;
use super::syntax::Number;

const MAX_DEPTH: u32 = 64;

/// The operators of each precedence, from the loosest. `<` and `>` are doubled.
const LEVELS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<", ">"], &["+", "-"], &["*", "/", "%"]];

#[derive(Clone, Copy)]
struct Integer {
    bits: u64,
    is_unsigned: bool,
}

/// A float, or an integer expression.
pub fn constant(lexer: &mut Lexer) -> Result<Number, Error> {
    let mut ahead = lexer.clone();
    if let Ok(float @ (Number::Single(_) | Number::Double(_))) = ahead.number() {
        *lexer = ahead;
        return Ok(float);
    }
    binary(lexer, 0, 0).map(|integer| Number::Integer(integer.bits))
}

/// What is added to a name, as in `+8`, `+-4` or `+2*16`.
pub fn offset(lexer: &mut Lexer) -> Result<u64, Error> {
    const SUMS: usize = 4;
    if matches!(lexer.token, "+" | "-") { binary(lexer, SUMS, 0).map(|sum| sum.bits) } else { Ok(0) }
}

/// An expression with no operator looser than `level`.
fn binary(lexer: &mut Lexer, level: usize, depth: u32) -> Result<Integer, Error> {
    let mut left = unary(lexer, depth)?;
    while let Some(found) = (level..LEVELS.len()).find(|&level| LEVELS[level].contains(&lexer.token)) {
        let operator = lexer.advance();
        if matches!(operator, "<" | ">") {
            lexer.expect(operator)?;
        }
        let right = binary(lexer, found + 1, depth + 1)?;
        left = apply(operator, left, right).ok_or_else(|| lexer.error("a constant is divided by zero"))?;
    }
    Ok(left)
}

fn unary(lexer: &mut Lexer, depth: u32) -> Result<Integer, Error> {
    if depth > MAX_DEPTH {
        Err(lexer.error("this expression nests too deeply"))
    } else if lexer.eat("(") {
        let inner = binary(lexer, 0, depth + 1)?;
        lexer.expect(")").map(|()| inner)
    } else if lexer.eat("+") {
        unary(lexer, depth + 1)
    } else if lexer.eat("-") {
        unary(lexer, depth + 1).map(|it| Integer { bits: it.bits.wrapping_neg(), ..it })
    } else if lexer.eat("~") {
        unary(lexer, depth + 1).map(|it| Integer { bits: !it.bits, is_unsigned: true })
    } else {
        let has_suffix = lexer.token.ends_with('U');
        lexer.integer().map(|bits: u64| Integer { bits, is_unsigned: has_suffix || bits >> 63 != 0 })
    }
}

fn apply(operator: &str, left: Integer, right: Integer) -> Option<Integer> {
    let is_unsigned = left.is_unsigned || right.is_unsigned && !matches!(operator, "<" | ">");
    let (a, b) = (left.bits, right.bits);
    let bits = match operator {
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "<" => a.unbounded_shl(b as u32),
        ">" if is_unsigned => a.unbounded_shr(b as u32),
        ">" => (a as i64).unbounded_shr(b as u32) as u64,
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" if is_unsigned || b == 0 => a.checked_div(b)?,
        "/" => (a as i64).wrapping_div(b as i64) as u64,
        _ => a.checked_rem(b)?,
    };
    Some(Integer { bits, is_unsigned })
}
