//! Raises inline PTX that computes, loads and stores, with no branches, to operations of `spmd`.

mod accesses;
mod instructions;
mod video;

use kopt_dialects::{Builder, Kind, Scalar, Ty, Value, Values, WARP_SIZE};
use rustc_hash::FxHashMap;

use super::{Instruction, reals, threads};
use crate::llvm::operations::bitcast;

/// What a piece of assembly has become.
#[derive(Default)]
pub(super) struct Raised<'a> {
    pub results: Values<'a>,
    /// How many it had, moves aside.
    pub instructions: usize,
    pub has_accesses: bool,
    /// Whether it reads a special register or shuffles.
    pub sees_threads: bool,
    /// Whether its approximations, and what it flushes to zero, are the same.
    pub is_exact: bool,
}

/// The registers of one piece of assembly.
struct Registers<'a> {
    builder: Builder<'a>,
    /// By name. The operands are `$0` and so on.
    values: FxHashMap<String, Value<'a>>,
    /// The bits of each register that can be written.
    widths: FxHashMap<String, u32>,
    /// The names that each open scope has declared.
    scopes: Vec<Vec<String>>,
    /// The carry flag, and whether that is held inverted, as a borrow.
    carry: Option<(Value<'a>, bool)>,
    raised: Raised<'a>,
}

/// The text on one line, without its comments.
pub(super) fn code(instruction: Instruction<'_, '_>) -> String {
    let lines = instruction.text("asm_string").lines().map(|line| line.split("//").next().unwrap_or_default());
    lines.collect::<Vec<_>>().join(" ")
}

/// Whether the carry flag comes from, or is left for, another piece of assembly.
pub(super) fn passes_carry(code: &str) -> bool {
    let takes = |statement: &str| ["addc", "subc", "madc"].iter().any(|word| statement.contains(word));
    let involved: Vec<_> = code.split(';').filter(|it| takes(it) || it.contains(".cc")).collect();
    involved.first().is_some_and(|first| takes(first)) || involved.last().is_some_and(|last| last.contains(".cc"))
}

/// Nothing, if some statement has no counterpart. What is built by then is of no use.
pub(super) fn raise<'a>(builder: Builder<'a>, instruction: Instruction<'a, '_>) -> Option<Raised<'a>> {
    let (code, results) = (code(instruction), instruction.results);
    // For a chip that may lack the instructions, a carry that is left over is taken to be unused.
    (!passes_carry(&code) || instruction.native_ptx.is_none()).then_some(())?;
    let raised =
        Raised { sees_threads: code.contains('%') || code.contains("shfl"), is_exact: true, ..Raised::default() };
    let widths = results.iter().enumerate().map(|(number, &ty)| (format!("${number}"), width_of(ty)));
    let mut registers = Registers {
        builder,
        values: FxHashMap::default(),
        widths: widths.collect(),
        scopes: Vec::new(),
        carry: None,
        raised,
    };
    let constraints = instruction.text("constraints").split(',').filter(|it| !it.starts_with(['=', '~']));
    for (position, (constraint, &input)) in constraints.zip(instruction.operands).enumerate() {
        // A number ties an input to that output.
        for number in [Some(results.len() + position), constraint.parse().ok()].into_iter().flatten() {
            registers.values.insert(format!("${number}"), input);
        }
    }
    code.split(';').try_for_each(|statement| registers.execute(statement))?;
    let Raised { has_accesses, sees_threads, is_exact, .. } = registers.raised;
    let polls = has_accesses && accesses::may_poll(instruction);
    // What accesses memory or sees threads is kept whenever it is raised.
    let would_differ = (has_accesses || sees_threads) && !is_exact && instruction.native_ptx.is_some();
    (registers.scopes.is_empty() && !polls && !would_differ).then_some(())?;
    let outputs = results.iter().enumerate().map(|(number, &ty)| registers.read(&format!("${number}"), ty));
    Some(Raised { results: outputs.collect::<Option<_>>()?, ..registers.raised })
}

/// Splits at the commas that are outside braces.
fn split_operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).collect()
}

/// The operands in `{a, b}`.
fn members(operand: &str) -> Option<Vec<&str>> {
    Some(split_operands(operand.strip_prefix('{')?.strip_suffix('}')?))
}

/// The bits of a register that holds this type.
fn width_of(ty: Ty) -> u32 {
    ty.scalar.bits() * ty.count() as u32
}

/// The type of each of a group's members, if they cut `whole` into whole bytes.
fn member_type(whole: Ty, count: usize) -> Option<Scalar> {
    let bits = width_of(whole) as usize;
    bits.is_multiple_of(8 * count).then(|| Scalar::Int((bits / count) as u32))
}

impl<'a> Registers<'a> {
    fn execute(&mut self, statement: &str) -> Option<()> {
        let statement = statement.trim();
        if let Some(rest) = statement.strip_prefix('{') {
            self.scopes.push(Vec::new());
            return self.execute(rest);
        }
        if let Some(rest) = statement.strip_prefix('}') {
            for name in self.scopes.pop()? {
                self.values.remove(&name);
                self.widths.remove(&name);
            }
            return self.execute(rest);
        }
        if let Some(rest) = statement.strip_prefix(".reg") {
            // A register that is declared outside braces may serve later assembly.
            let (ty, names) = rest.trim_start().split_once(char::is_whitespace)?;
            let (ty, names) = (instructions::type_named(ty.strip_prefix('.')?)?, split_operands(names));
            self.widths.extend(names.iter().map(|&name| (name.to_owned(), width_of(ty))));
            let shadows = self.scopes.iter().flatten().any(|name| names.contains(&name.as_str()));
            self.scopes.last_mut()?.extend(names.into_iter().map(str::to_owned));
            return (!shadows).then_some(());
        }
        if statement.is_empty() {
            return Some(());
        }
        let (guard, statement) = match statement.strip_prefix('@') {
            Some(rest) => rest.split_once(char::is_whitespace).map(|(guard, rest)| (Some(guard), rest.trim_start()))?,
            None => (None, statement),
        };
        let (opcode, operands) =
            statement.split_at(statement.find(|c: char| c.is_whitespace() || c == '{' || c == '[')?);
        let (operands, words): (_, Vec<_>) = (split_operands(operands), opcode.split('.').collect());
        self.raised.instructions += usize::from(words[0] != "mov");
        self.raised.is_exact &= reals::is_exact_when_raised(&words);
        if let ("ld" | "st", &[first, second]) = (words[0], &operands[..]) {
            self.raised.has_accesses = true;
            return self.access(&words, [first, second], guard);
        }
        if let (["atom", qualifiers @ ..], &[result, place, operand], None) = (&words[..], &operands[..], guard) {
            self.raised.has_accesses = true;
            return self.atomic_sum(qualifiers, place, operand).and_then(|old| self.write(result, old));
        }
        if let (true, &[result, a, b, _], None) = (opcode.starts_with('v'), &operands[..], guard) {
            let (a, b) = (self.read(a, Scalar::I32.into())?, self.read(b, Scalar::I32.into())?);
            self.raised.instructions += video::EMULATION;
            return self.write(result, video::compute(self.builder, &words, a, b)?);
        }
        let mut value = self.compute(&words, &operands[1..])?;
        if let Some(guard) = guard {
            (!words.contains(&"cc") && words[0] != "shfl").then_some(())?;
            let old = self.read(operands[0], value.ty()).unwrap_or_else(|| self.builder.zero(value.ty()));
            value = self.builder.select(self.read(guard, Scalar::BOOL.into())?, value, old);
        }
        self.write(operands[0], value)
    }

    /// A register, a number or a group, as a value of type `ty`.
    fn read(&self, operand: &str, ty: Ty) -> Option<Value<'a>> {
        let (builder, width) = (self.builder, width_of(ty));
        if let Some(members) = members(operand) {
            let part = member_type(ty, members.len())?;
            let parts: Option<Vec<_>> = members.into_iter().map(|member| self.read(member, part.into())).collect();
            return Some(bitcast(builder, builder.vector(&parts?), ty));
        }
        if let Some(negated) = operand.strip_prefix('!') {
            return Some(builder.with_constant(Kind::XOrI, self.read(negated, Scalar::BOOL.into())?, 1));
        }
        let special = || threads::register(builder, &operand.strip_prefix('%')?.split(['.', '_']).collect::<Vec<_>>());
        let Some(value) = self.values.get(operand).copied().or_else(special) else {
            return number(builder, operand, ty);
        };
        let own = Scalar::Int(width_of(value.ty()));
        match value.scalar().space() {
            None if ty.scalar.space().is_some() => None,
            None if own.bits() == width => Some(bitcast(builder, value, ty)),
            None if own.bits() > width => Some(bitcast(
                builder,
                builder.resize(bitcast(builder, value, own.into()), Scalar::Int(width), false),
                ty,
            )),
            _ => None,
        }
    }

    fn write(&mut self, operand: &str, value: Value<'a>) -> Option<()> {
        let Some(members) = members(operand) else {
            self.values.insert(operand.to_owned(), value);
            return self.widths.contains_key(operand).then_some(());
        };
        let part = member_type(value.ty(), members.len())?;
        let parts = self.builder.elements(bitcast(self.builder, value, part.vector(members.len())));
        members.into_iter().zip(parts).try_for_each(|(member, part)| self.write(member, part))
    }
}

fn number<'a>(builder: Builder<'a>, text: &str, ty: Ty) -> Option<Value<'a>> {
    let (lower, hexadecimal) =
        (text.trim_end_matches('U').to_ascii_lowercase(), |digits| u64::from_str_radix(digits, 16).ok());
    let bits = match (lower.split_at_checked(2), ty.scalar.bits()) {
        _ if ty.length.is_some() => return None,
        (Some(("0f", digits)), 32) | (Some(("0d", digits)), 64) => hexadecimal(digits)?,
        _ if ty.scalar.is_float() => return Some(builder.float(ty, lower.parse().ok()?)),
        _ if text == "WARP_SZ" => WARP_SIZE.into(),
        (Some(("0x", digits)), _) => hexadecimal(digits)?,
        // A leading zero would mean octal.
        _ => lower.parse::<i64>().ok().filter(|number| number.to_string() == lower)? as u64,
    };
    Some(builder.bits(ty, bits))
}
