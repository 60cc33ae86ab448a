//! Inline PTX that only computes, as libdevice and `cuda_fp16.h` have it: no branches, and no memory.

mod instructions;

use kopt_dialects::{Attr, Builder, Kind, Op, Result, Scalar, Scope, Ty, Value, Values};
use rustc_hash::FxHashMap;

use super::threads;
use crate::llvm::operations::bitcast;

/// The registers of one piece of assembly.
struct Registers<'a> {
    builder: Builder<'a>,
    /// By name. The operands are `$0` and so on.
    values: FxHashMap<String, Value<'a>>,
    /// The names that each open scope has declared.
    scopes: Vec<Vec<String>>,
    carry: Option<Value<'a>>,
}

pub(crate) fn translate<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    inputs: &[Value<'a>],
    results: &[Ty],
) -> Result<Values<'a>> {
    let text = |name| op.attr(name).and_then(Attr::text).unwrap_or_default();
    let refuse = |part: &str| {
        op.error(format!("unsupported inline assembly '{}'", part.split_whitespace().collect::<Vec<_>>().join(" ")))
    };
    let mut registers = Registers { builder, values: FxHashMap::default(), scopes: vec![Vec::new()], carry: None };
    let constraints = text("constraints").split(',').filter(|it| !it.starts_with(['=', '~']));
    for (position, (constraint, &input)) in constraints.zip(inputs).enumerate() {
        // A number ties an input to that output.
        for number in [Some(results.len() + position), constraint.parse().ok()].into_iter().flatten() {
            registers.values.insert(format!("${number}"), input);
        }
    }
    let code: Vec<_> = text("asm_string").lines().map(|line| line.split("//").next().unwrap_or_default()).collect();
    for statement in code.join(" ").split(';') {
        registers.execute(statement).ok_or_else(|| refuse(statement.trim_start_matches(['{', '}', ' ', '\t'])))?;
    }
    if text("constraints").contains("~{memory}") {
        builder.op(Kind::Fence, &[]).keyword(Scope::Block).build();
    }
    let outputs: Option<_> =
        results.iter().enumerate().map(|(number, &ty)| registers.read(&format!("${number}"), ty)).collect();
    outputs.ok_or_else(|| refuse(text("asm_string")))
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

impl<'a> Registers<'a> {
    fn execute(&mut self, statement: &str) -> Option<()> {
        let statement = statement.trim();
        if let Some(rest) = statement.strip_prefix('{') {
            self.scopes.push(Vec::new());
            return self.execute(rest);
        }
        if let Some(rest) = statement.strip_prefix('}') {
            self.scopes.pop()?.iter().for_each(|name| _ = self.values.remove(name));
            return self.execute(rest);
        }
        if let Some(rest) = statement.strip_prefix(".reg") {
            let names = split_operands(rest.trim_start().split_once(char::is_whitespace)?.1);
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
        let (opcode, operands) = statement.split_at(statement.find(|c: char| c.is_whitespace() || c == '{')?);
        let (operands, words): (_, Vec<_>) = (split_operands(operands), opcode.split('.').collect());
        let mut value = self.compute(&words, &operands[1..])?;
        if let Some(guard) = guard {
            (!words.contains(&"cc")).then_some(())?;
            let old = self.read(operands[0], value.ty()).unwrap_or_else(|| self.builder.zero(value.ty()));
            value = self.builder.select(self.read(guard, Scalar::BOOL.into())?, value, old);
        }
        self.write(operands[0], value)
    }

    /// A register, a number or a group, as a value of type `ty`.
    fn read(&self, operand: &str, ty: Ty) -> Option<Value<'a>> {
        let (builder, width) = (self.builder, ty.scalar.bits() * ty.count() as u32);
        if let Some(members) = members(operand) {
            let part = Scalar::Int(width / members.len() as u32);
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
        let own = Scalar::Int(value.scalar().bits() * value.ty().count() as u32);
        match value.scalar().space() {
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
            return (!operand.contains(['[', '|'])).then_some(());
        };
        let part = Scalar::Int(value.ty().bytes() as u32 * 8 / members.len() as u32);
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
        (Some(("0x", digits)), _) => hexadecimal(digits)?,
        // A leading zero would mean octal.
        _ => lower.parse::<i64>().ok().filter(|number| number.to_string() == lower)? as u64,
    };
    Some(builder.bits(ty, bits))
}
