//! Rules as data. `rules/mod.rs` describes the notation.

use std::collections::BTreeSet;

use egg::{Id, RecExpr, SymbolLang};
use kopt_dialects::{Axis, Flags, Keyword, Kind, PairFunction, Predicate, Scalar, float_predicate};
use smallvec::SmallVec;

use super::graph::{Class, Graph};

#[derive(Clone)]
pub(super) enum Pattern {
    /// `?name`, or `#name` for a constant.
    Variable(&'static str),
    Literal(&'static str),
    Apply {
        kind: Kind,
        flags: Flags,
        detail: u8,
        children: Vec<Pattern>,
    },
}

#[derive(Clone)]
pub(super) struct Rule {
    pub name: String,
    pub left: Pattern,
    pub right: Pattern,
    /// The fast-math flags that every matched operation must have.
    pub needs: Flags,
    pub guard: Option<fn(&Match<'_>) -> bool>,
    /// Whether the two sides are the same value for all inputs, poison included, when nothing has flags.
    pub is_equation: bool,
}

pub(super) fn rule(name: &str, left: &str, right: &str) -> Rule {
    let (left, right) = (Pattern::parse(left), Pattern::parse(right));
    // If one side lacks a variable, the two differ when that variable is poison.
    let is_equation = left.variables() == right.variables();
    Rule { name: name.to_owned(), left, right, needs: Flags::empty(), guard: None, is_equation }
}

impl Rule {
    pub fn needs(self, needs: Flags) -> Self {
        Self { needs, is_equation: false, ..self }
    }

    pub fn when(self, guard: fn(&Match<'_>) -> bool) -> Self {
        Self { guard: Some(guard), ..self }
    }

    /// The right side is one of several results that the left side allows.
    pub fn one_way(self) -> Self {
        Self { is_equation: false, ..self }
    }
}

impl Pattern {
    fn parse(text: &str) -> Self {
        let expression: RecExpr<SymbolLang> = text.parse().unwrap_or_else(|error| panic!("in {text}: {error}"));
        Self::from_expression(&expression, expression.root())
    }

    fn from_expression(expression: &RecExpr<SymbolLang>, id: Id) -> Self {
        let word = expression[id].op.as_str();
        if word.starts_with(['?', '#']) {
            return Self::Variable(word);
        }
        if !word.starts_with(char::is_alphabetic) {
            return Self::Literal(word);
        }
        let (name, suffix) = word.split_once('.').unwrap_or((word, ""));
        let kinds = ["arith", "math", "spmd"].map(|dialect| Kind::from_name(&format!("{dialect}.{name}")));
        let kind = kinds
            .into_iter()
            .min()
            .filter(|&kind| kind != Kind::Other)
            .unwrap_or_else(|| panic!("no operation {name}"));
        let flags = Flags::from_name(&suffix.to_uppercase());
        let detail = match kind {
            Kind::CmpI => Predicate::from_word(suffix).map(Keyword::number),
            Kind::CmpF => float_predicate(suffix),
            Kind::Pack => {
                ["f16", "bf16"].into_iter().zip(0..).find_map(|(ty, number)| (ty == suffix).then_some(number))
            }
            Kind::F16x2 | Kind::Bf16x2 => PairFunction::from_word(suffix).map(Keyword::number),
            _ => Axis::from_word(suffix).map(Keyword::number),
        };
        assert!(suffix.is_empty() || flags.is_some() || detail.is_some(), "unknown suffix in {word}");
        let children = expression[id].children.iter().map(|&child| Self::from_expression(expression, child)).collect();
        Self::Apply { kind, flags: flags.unwrap_or_default(), detail: detail.unwrap_or(0) as u8, children }
    }

    /// The variables that need not be constants.
    fn variables(&self) -> BTreeSet<&'static str> {
        match self {
            Self::Variable(name) if name.starts_with('?') => [*name].into(),
            Self::Apply { children, .. } => children.iter().flat_map(Self::variables).collect(),
            _ => BTreeSet::new(),
        }
    }
}

/// The type that a conversion has among the operands of an operation on a rule's right side.
pub(super) fn root_type(kind: Kind, detail: u8, outer: Scalar) -> Scalar {
    if kind == Kind::Pack { [Scalar::F16, Scalar::BF16][usize::from(detail)] } else { outer }
}

/// The type of an operation on a rule's right side, where `root` is that of the whole, and `last` of its last operand.
pub(super) fn result_type(kind: Kind, root: Scalar, last: Scalar) -> Scalar {
    use Kind::*;
    match kind {
        CmpI | CmpF => Scalar::BOOL,
        Pack | F16x2 | Bf16x2 => Scalar::I32,
        ExtSI | ExtUI | TruncI | TruncF | Bitcast | LowHalf | HighHalf | PtrAdd | Cast => root,
        _ => last,
    }
}

#[derive(Clone)]
pub(super) struct Bindings {
    pub variables: SmallVec<[(&'static str, Id); 6]>,
    /// The flags that all matched operations have.
    pub shared_flags: Flags,
    /// Whether the match has no flags and crossed no stand-in.
    pub is_plain: bool,
}

impl Bindings {
    pub fn get(&self, name: &str) -> Option<Id> {
        self.variables.iter().find(|(bound, _)| *bound == name).map(|&(_, class)| class)
    }
}

/// What a rule's guard can ask.
pub(super) struct Match<'m> {
    pub graph: &'m Graph,
    pub bindings: &'m Bindings,
    /// The type of the whole left side.
    pub ty: Scalar,
}

impl Match<'_> {
    pub fn suits(&self, rule: &Rule) -> bool {
        let keeps_type = !matches!(rule.right, Pattern::Variable(name) if self.class(name).ty != self.ty);
        keeps_type && rule.guard.is_none_or(|guard| guard(self))
    }

    pub fn class(&self, variable: &str) -> Class {
        self.graph[self.bindings.get(variable).expect("the left side binds it")].data
    }

    /// The value of a `#name`, as a signed number.
    pub fn number(&self, variable: &str) -> i64 {
        let class = self.class(variable);
        class.ty.signed(class.constant.expect("the variable is a constant"))
    }
}
