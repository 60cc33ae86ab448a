//! Reads kernel arguments and binds them. Each line is a letter, which picks a parameter, and a word to give it.

#![no_main]

use std::path::Path;

use kopt_runtime::Launch;
use kopt_runtime::host::{Bound, Element, Field, MemRef, Parameter, Role, Signature, Value};

fn parameter(letter: u8) -> Parameter {
    let memref = |lanes, offset, sizes: &[Option<i64>], strides: &[Option<i64>]| {
        let mut memref = MemRef::new("memref".into(), Element::F32);
        (memref.lanes, memref.offset, memref.sizes, memref.strides) = (lanes, offset, sizes.into(), strides.into());
        Role::MemRef(memref)
    };
    let number = |element: Element| (element.size() as u64, Role::Number { element });
    let (size, role) = match letter | 0x20 {
        b'a' => number(Element::Bool),
        b'b' => number(Element::I8),
        b'c' => number(Element::U64),
        b'd' => number(Element::F16),
        b'e' => number(Element::F32),
        b'f' => (8, Role::Pointer { element: Some(Element::F32) }),
        b'g' => (4, Role::Shared),
        b'h' => (16, Role::Bytes { element: Some(Element::F32) }),
        b'i' => (4, Role::Word),
        b'j' => (8, Role::Word),
        b'k' => (16, Role::Word),
        b'l' => (8, memref(None, Some(0), &[], &[])),
        b'm' => (8, memref(None, None, &[None, None], &[None, Some(1)])),
        b'n' => (8, memref(None, None, &[None, Some(3)], &[Some(-5), Some(0)])),
        b'o' => (8, memref(Some(3), Some(2), &[None], &[Some(2)])),
        _ => (8, memref(None, Some(i64::MAX), &[None, None], &[Some(i64::MIN), Some(i64::MAX)])),
    };
    let mut parameter = Parameter::new("x".into(), "b".into(), size, role);
    parameter.multiple_of = if letter.is_ascii_uppercase() { 16 } else { 1 };
    parameter
}

/// Whether a word asks for a buffer that is large, yet not so large that it is refused.
fn is_costly(word: &str) -> bool {
    let sides = word.splitn(3, ':').nth(2).unwrap_or_default().split('x');
    (1e4..1e15).contains(&sides.map(|side| side.parse().unwrap_or(1.0)).product::<f64>())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut signature, mut values) = (Signature::default(), Vec::new());
    for (position, (letter, word)) in text.lines().filter_map(|line| line.split_at_checked(1)).enumerate() {
        // A path would have it read the machine's files.
        if word.contains('/') || word.split(';').any(|field| is_costly(field.trim_start_matches("struct:"))) {
            return;
        }
        let Ok(value) = Value::parse(Path::new(word), position) else { return };
        signature.parameters.push(parameter(letter.as_bytes()[0]));
        values.push(value);
    }
    let Ok(bound) = Bound::new(&signature, Launch::new("k", [1; 3], [1; 3]), values.clone()) else { return };
    // The buffers in structs are numbered after the last argument.
    for value in values.clone() {
        let Value::Struct(fields) = value else { continue };
        values.extend(fields.into_iter().filter_map(|field| match field {
            Field::Pointer(buffer @ Value::Buffer(_)) => Some(buffer),
            _ => None,
        }));
    }
    for (position, buffer) in bound.into_buffers() {
        let Value::Buffer(given) = &values[position] else { panic!("argument {position} was no buffer") };
        assert_eq!((buffer.element(), buffer.shape()), (given.element(), given.shape()));
        assert_eq!(buffer.bytes().len(), given.bytes().len());
        buffer.write_npy(std::io::sink()).unwrap();
    }
});
