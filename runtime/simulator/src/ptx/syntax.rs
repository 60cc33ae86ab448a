//! Functions, variables and instructions, as the text has them.

use rustc_hash::FxHashMap;

use super::types::{Space, Type};

#[derive(Debug, Default)]
pub struct Function {
    pub is_entry: bool,
    pub needs_clusters: bool,
    /// The names of its results and parameters, which the first scope declares.
    pub results: Vec<String>,
    pub parameters: Vec<String>,
    pub scopes: Vec<Scope>,
    pub instructions: Vec<Instruction>,
}

/// What one pair of braces declares.
#[derive(Debug, Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub symbols: FxHashMap<String, Symbol>,
    /// `%r<8>`, by its prefix.
    pub numbered: FxHashMap<String, (Symbol, u64)>,
}

#[derive(Debug)]
pub enum Symbol {
    Variable(Variable),
    /// The position of the instruction that follows it.
    Label(usize),
    /// The labels of `.branchtargets`.
    Targets(Vec<String>),
}

impl Function {
    /// What a name means in a scope, and the scope that declares it.
    pub fn find(&self, name: &str, scope: usize) -> Option<(usize, &Symbol)> {
        let digits = name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..name.len();
        std::iter::successors(Some(scope), |&inner| self.scopes[inner].parent).find_map(|index| {
            let scope = &self.scopes[index];
            let numbered = digits.clone().take(20).find_map(|split| {
                let (symbol, count) = scope.numbered.get(&name[..split])?;
                (name[split..].parse::<u64>().ok()? < *count).then_some(symbol)
            });
            Some((index, numbered.or_else(|| scope.symbols.get(name))?))
        })
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub space: Space,
    pub ty: Type,
    /// 1, or the N of `.vN`.
    pub vector: usize,
    pub is_array: bool,
    pub is_extern: bool,
    pub is_pointer: bool,
    pub size: u64,
    pub align: u64,
    /// Its first bytes. The rest are zero.
    pub initial: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// An address, or one byte of it, in an initialiser.
#[derive(Clone, Debug)]
pub struct Relocation {
    pub position: usize,
    pub symbol: String,
    pub offset: u64,
    pub generic: bool,
    pub shift: u32,
}

/// A `.loc`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub struct Instruction {
    pub line: u32,
    pub position: Position,
    pub scope: usize,
    pub guard: Option<Operand>,
    /// With its modifiers, as in `ld.global.f32`.
    pub name: String,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(u64),
    Single(u32),
    Double(u64),
}

impl Number {
    /// The bits that it stands for where a value of this type is wanted.
    pub fn bits(self, ty: Type) -> u64 {
        let value = match self {
            Self::Integer(value) if ty == Type::PREDICATE => return (value != 0).into(),
            Self::Integer(value) if ty == Type::F32 || ty == Type::F64 => value as i64 as f64,
            Self::Integer(bits) => return bits,
            Self::Single(bits) if ty == Type::F64 => f32::from_bits(bits).into(),
            Self::Single(bits) => return bits.into(),
            Self::Double(bits) => f64::from_bits(bits),
        };
        if ty.bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
    }
}

#[derive(Debug, PartialEq)]
pub enum Operand {
    Number(Number),
    /// A register, variable, label or function, plus an offset.
    Name(String, u64),
    /// `!p`
    Not(String),
    /// `[a]`
    Address(Box<Operand>),
    /// `{a, b}`
    Vector(Vec<Operand>),
    /// `(a, b)`
    List(Vec<Operand>),
    /// `a|b`
    Both(Box<[Operand; 2]>),
    /// Syntax that only instructions outside the simulator use.
    Other,
}

impl Operand {
    /// Calls `visit` on each name in it.
    pub fn names<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        match self {
            Self::Name(name, _) => visit(name),
            Self::Address(inner) => inner.names(visit),
            Self::Vector(parts) | Self::List(parts) => parts.iter().for_each(|part| part.names(visit)),
            _ => {}
        }
    }
}
