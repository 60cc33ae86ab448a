//! OpenCL's `printf`, and CUDA's `vprintf` and `__assertfail`.

use kopt_dialects::{
    Builder, Kind, Op, Predicate, Result, Scalar, Space, Translate, Ty, Value, Values, ops,
    target::printf::{self, Class, Conversion, MAX_VALUES, Piece},
};

use super::translation::Importer;
use crate::{numbers::reals, objects};

impl<'a> Importer<'a> {
    /// Translates a call to one of these functions.
    pub(super) fn printing_call(
        &mut self,
        builder: Builder<'a>,
        op: Op<'a>,
        symbol: &str,
        types: &[Ty],
    ) -> Result<Option<Values<'a>>> {
        let operands = op.operands();
        match (symbol, &operands[..]) {
            ("printf", &[format, ..]) | ("vprintf", &[format, _]) => {
                let count = self.print_any_of(builder, op, format, symbol == "vprintf")?;
                Ok(Some(types.iter().map(|&ty| builder.convert(Kind::TruncI, count, ty)).collect()))
            }
            ("__assertfail", &[condition, file, line, _, _]) => {
                let text = |pointer| Some(String::from_utf8_lossy(self.globals.text(pointer)?));
                let place =
                    text(file).zip(self.mapping.get(line).constant()).map(|(file, line)| format!("{file}:{line}: "));
                let condition = text(condition).map(|condition| format!(" `{condition}`"));
                let message = format!("{}assertion{} failed", place.unwrap_or_default(), condition.unwrap_or_default());
                builder.op(Kind::Abort, &[]).attr(ops::Abort::MESSAGE, builder.string_attr(&message)).build();
                Ok(Some(Values::new()))
            }
            _ => Ok(None),
        }
    }

    /// An optimiser merges calls, and their format is then a choice among constants. Returns the call's result.
    fn print_any_of(
        &mut self,
        builder: Builder<'a>,
        op: Op<'a>,
        format: Value<'a>,
        is_cuda: bool,
    ) -> Result<Value<'a>> {
        let mut choices = Vec::new();
        self.find_choices(format, &mut choices).ok_or_else(|| op.error("printf needs a constant format"))?;
        if let [(_, text)] = choices[..] {
            return self.print(builder, op, text, is_cuda);
        }
        let number = |pointer| builder.convert(Kind::PtrToInt, pointer, Scalar::I64);
        let (chosen, mut result) = (number(self.mapping.get(format)), builder.zero(Scalar::I32));
        for (pointer, text) in choices {
            let address = self.again(builder, pointer)?;
            let is_chosen = builder.compare(Predicate::Eq, chosen, number(address));
            let branch = builder.branch(is_chosen, &[result.type_()], |inside, taken| {
                Ok([if taken { self.print(inside, op, text, is_cuda)? } else { result }].into_iter().collect())
            });
            result = branch?.result();
        }
        Ok(result)
    }

    fn find_choices(&self, pointer: Value<'a>, choices: &mut Vec<(Value<'a>, &'a [u8])>) -> Option<()> {
        if let Some(text) = self.globals.text(pointer) {
            choices.extend(choices.iter().all(|choice| choice.0 != pointer).then_some((pointer, text)));
            return Some(());
        }
        let op = pointer.def()?;
        let sources: Values<'a> = match op.name() {
            "llvm.select" => op.operands()[1..].into(),
            "scf.if" | "scf.index_switch" => {
                op.blocks().into_iter().map(|arm| arm.terminator().operand(pointer.position())).collect()
            }
            "ub.poison" | "llvm.mlir.poison" => Values::new(),
            _ => return None,
        };
        sources.into_iter().try_for_each(|source| self.find_choices(source, choices))
    }

    /// Builds a constant address anew, since the first may be in a branch.
    fn again(&mut self, builder: Builder<'a>, pointer: Value<'a>) -> Result<Value<'a>> {
        let op = pointer.def().expect("a constant is a result");
        let Some(&source) = op.operands().first() else { return self.globals.address_of(builder, op) };
        let space = self.types_of(builder, &[pointer])?[0].ty().scalar.space().unwrap_or(Space::Generic);
        Ok(objects::cast(builder, self.again(builder, source)?, space))
    }

    fn print(&self, builder: Builder<'a>, op: Op<'a>, format: &[u8], is_cuda: bool) -> Result<Value<'a>> {
        let conversions = printf::scan(format).filter_map(|piece| match piece {
            Piece::Conversion(conversion) => Some(conversion),
            _ => None,
        });
        let conversions: Vec<_> = conversions.collect();
        if let Some(unknown) = conversions.iter().find(|it| it.class().is_none() || it.has_star() || it.length == b"L")
        {
            let written = String::from_utf8_lossy(unknown.text);
            return Err(op.error(format!("printf's conversion '{}' is not supported", written.escape_debug())));
        }
        let given = self.mapping.all(&op.operands()[1..]);
        let arguments = if is_cuda { unpack(builder, given[0], &conversions) } else { given };
        if arguments.len() < conversions.len() {
            return Err(op.error("printf has fewer arguments than its format needs"));
        }
        let (mut text, mut values) = (Vec::new(), Vec::new());
        let emit = |text: &[u8], values: &[Value<'a>]| {
            _ = builder.op(Kind::Print, values).attr(ops::Print::FORMAT, builder.string_attr(text)).build()
        };
        let mut arguments = arguments.into_iter();
        for piece in printf::scan(format) {
            let Piece::Conversion(conversion) = &piece else {
                text.extend(piece.text());
                continue;
            };
            let argument = arguments.next().expect("there are enough");
            let letter = char::from(conversion.letter);
            let argument = fit(builder, conversion, argument)
                .ok_or_else(|| op.error(format!("printf's conversion '{letter}' does not fit its argument")))?;
            if values.len() + argument.ty().count() > MAX_VALUES {
                emit(&std::mem::take(&mut text), &std::mem::take(&mut values));
            }
            // `spmd.print` takes sizes from types, but for `h` and `hh`.
            let narrows = matches!(conversion.length, b"h" | b"hh") && conversion.class() != Some(Class::Float);
            let element = conversion.with_length(if narrows { conversion.length } else { b"" });
            text.extend(vec![element; argument.ty().count()].join(&b','));
            values.extend(builder.elements(argument));
        }
        emit(&text, &values);
        Ok(builder.int(Scalar::I32, if is_cuda { conversions.len() as i64 } else { 0 }))
    }
}

/// C leaves it open what a conversion makes of another kind of number. clang warns, and here it reads the bits.
fn fit<'a>(builder: Builder<'a>, conversion: &Conversion<'_>, argument: Value<'a>) -> Option<Value<'a>> {
    let Ty { scalar, length: lanes } = argument.ty();
    let kind = (scalar.is_float(), scalar.space().is_some());
    if lanes != conversion.vector_length {
        return None;
    }
    if kind == (conversion.class() == Some(Class::Float), conversion.class() == Some(Class::Pointer)) {
        return Some(argument);
    }
    let word =
        if kind.1 { builder.convert(Kind::PtrToInt, argument, Scalar::I64) } else { reals::bits(builder, argument) };
    let wide = builder.resize(word, Scalar::I64, false);
    match conversion.letter {
        b'p' if lanes.is_none() => Some(builder.convert(Kind::IntToPtr, wide, Scalar::Ptr(Space::Generic))),
        b'p' | b's' => None,
        _ if conversion.class() == Some(Class::Float) => {
            Some(builder.convert(Kind::Bitcast, wide, wide.ty().of(Scalar::F64)))
        }
        _ => Some(word),
    }
}

/// Reads `vprintf`'s arguments from their buffer, where each is promoted and aligned.
fn unpack<'a>(builder: Builder<'a>, buffer: Value<'a>, conversions: &[Conversion<'_>]) -> Values<'a> {
    let mut end = 0u64;
    let read = |conversion: &Conversion<'_>| {
        let scalar = match conversion.length {
            _ if conversion.class() == Some(Class::Float) => Scalar::F64,
            _ if conversion.class() == Some(Class::Pointer) => Scalar::Ptr(Space::Generic),
            b"" | b"h" | b"hh" => Scalar::I32,
            _ => Scalar::I64,
        };
        let offset = end.next_multiple_of(scalar.bytes());
        end = offset + scalar.bytes();
        builder.load(builder.offset(buffer, offset as i64), scalar.into(), scalar.bytes(), false)
    };
    conversions.iter().map(read).collect()
}
