//! Rewrite rules that a host gives as text.
//!
//! Such a rule stays within one type, so it cannot build ill-typed code. It only ever adds a stand-in, so a wrong one
//! spoils no value but the one that it rewrites.

use std::{borrow::Cow, fmt, str::FromStr};

use egg::{RecExpr, SymbolLang};
use kopt_dialects::{Diagnostic, Flags, Kind, Result, Scalar};

use super::{
    pattern::{Pattern, Rule, rule},
    rewrite::RuleSet,
    rules,
};
use crate::analysis::fold::literal;

/// A rewrite for equality saturation, written `NAME: LEFT => RIGHT`, perhaps with `if FLAG, …` after it.
///
/// The right side becomes another way to compute the left, and is used where it is cheaper. kopt takes the rule on
/// trust. `docs/library.md` gives the notation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RewriteRule {
    name: String,
    left: String,
    right: String,
    needs: Flags,
}

/// An operation's number of operands, and whether it works on floats.
fn shape(kind: Kind) -> Option<(usize, bool)> {
    use Kind::*;
    Some(match kind {
        AbsI | CountLeadingZeros | CountTrailingZeros | CountOnes => (1, false),
        AddI | SubI | MulI | AndI | OrI | XOrI | ShLI | ShRSI | ShRUI | MinSI | MaxSI | MinUI | MaxUI => (2, false),
        NegF | AbsF | Sqrt | Rsqrt | Floor | Ceil | Round | RoundEven | Trunc | Cbrt | Erf | Erfc => (1, true),
        Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => (1, true),
        Exp | Exp2 | ExpM1 | Log | Log2 | Log10 | Log1p => (1, true),
        AddF | SubF | MulF | DivF | RemF | MinNumF | MaxNumF | MinimumF | MaximumF => (2, true),
        CopySign | Atan2 | PowF => (2, true),
        Fma | Mad => (3, true),
        _ => return None,
    })
}

/// What is wrong with a rule's two sides or its flags.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("'{0}' is no expression")]
    Syntax(String),
    #[error("a rule cannot use '{0}'")]
    Unsupported(String),
    #[error("'{0}' has no flag '{1}'")]
    OverflowFlag(String, String),
    #[error("'{0}' is no fast-math flag")]
    FastMathFlag(String),
    #[error("only rules on floats take fast-math flags")]
    FlagsOnIntegers,
    #[error("'{0}' takes {1} operands, not {2}")]
    Arity(&'static str, usize, usize),
    #[error("it mixes integers and floats")]
    MixedTypes,
    #[error("{0} is not on the left")]
    Unbound(&'static str),
    #[error("'{0}' is no {1}")]
    NotA(&'static str, &'static str),
}

fn operation(word: &str) -> Result<(usize, bool), Problem> {
    let (name, suffix) = word.split_once('.').unwrap_or((word, ""));
    let kinds = ["arith", "math", "spmd"].map(|dialect| Kind::from_name(&format!("{dialect}.{name}")));
    let found = kinds.into_iter().find_map(shape).ok_or_else(|| Problem::Unsupported(name.into()))?;
    let can_overflow = ["addi", "subi", "muli", "shli"].contains(&name);
    if word == name || can_overflow && ["nsw", "nuw"].contains(&suffix) {
        Ok(found)
    } else {
        Err(Problem::OverflowFlag(name.into(), suffix.into()))
    }
}

fn check(left: &str, right: &str, needs: Flags) -> Result<(), Problem> {
    let read = |side: &str| side.parse::<RecExpr<SymbolLang>>().map_err(|_| Problem::Syntax(side.into()));
    let (left, right) = (read(left)?, read(right)?);
    let (_, is_float) = operation(left[left.root()].op.as_str())?;
    if !is_float && !needs.is_empty() {
        return Err(Problem::FlagsOnIntegers);
    }
    for node in left.iter().chain(right.iter()) {
        let (word, count) = (node.op.as_str(), node.children.len());
        if word.starts_with(char::is_alphabetic) {
            match operation(word)? {
                (arity, _) if arity != count => return Err(Problem::Arity(word, arity, count)),
                (_, takes_floats) if takes_floats != is_float => return Err(Problem::MixedTypes),
                _ => {}
            }
        } else if count > 0 {
            return Err(Problem::NotA(word, "operation"));
        } else if word.starts_with(['?', '#']) {
            if !left.iter().any(|bound| bound.op == node.op) {
                return Err(Problem::Unbound(word));
            }
        } else if literal(if is_float { Scalar::F64 } else { Scalar::I64 }, word).is_none() {
            return Err(Problem::NotA(word, if is_float { "number" } else { "integer" }));
        }
    }
    Ok(())
}

impl FromStr for RewriteRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Any other character could break the parsing of the pass option that carries the rules.
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "()?#:=>,._+- ".contains(letter);
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let parts = text.split_once(':').and_then(|(name, rest)| Some((name.trim(), rest.split_once("=>")?)));
        let Some((name, (left, rest))) = parts.filter(|(name, _)| !name.is_empty() && text.chars().all(is_plain))
        else {
            return Err(format!("'{text}' is no rule; write 'NAME: LEFT => RIGHT', and perhaps 'if FLAG, FLAG'"));
        };
        let (right, flags) = rest.split_once(" if ").unwrap_or((rest, ""));
        let flag = |word: &str| {
            let flag = Flags::from_name(&word.to_uppercase()).filter(|&flag| flag < Flags::NSW);
            flag.ok_or_else(|| Problem::FastMathFlag(word.into()))
        };
        let needs = flags.split([',', ' ']).filter(|word| !word.is_empty()).map(flag).collect::<Result<_, _>>();
        let needs = needs.and_then(|needs| check(left.trim(), right.trim(), needs).map(|()| needs));
        let needs = needs.map_err(|problem| format!("in the rule {name}: {problem}"))?;
        Ok(Self { name: name.to_owned(), left: left.trim().to_owned(), right: right.trim().to_owned(), needs })
    }
}

impl fmt::Display for RewriteRule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags: Vec<_> = self.needs.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        let condition = if flags.is_empty() { String::new() } else { format!(" if {}", flags.join(", ")) };
        write!(formatter, "{}: {} => {}{condition}", self.name, self.left, self.right)
    }
}

/// The built-in rules, and those of the pass's option, which `;` separates.
pub(super) fn with_built_in(option: Option<String>) -> Result<Cow<'static, RuleSet>> {
    let mut all = Cow::Borrowed(rules::all());
    for text in option.iter().flat_map(|texts| texts.split(';')) {
        let RewriteRule { name, left, right, needs } = text.parse().map_err(Diagnostic::error)?;
        let new: Rule = rule(&name, &left, &right).needs(needs).one_way();
        if let Pattern::Apply { kind, .. } = new.left {
            all.to_mut().entry(kind).or_default().push(new);
        }
    }
    Ok(all)
}
