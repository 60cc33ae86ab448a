//! Reads and writes the header of a `.npy` file, which is a Python literal.
//!
//! npyz supplies the types. Its own reader takes time exponential in the nesting and lacks Latin-1 and titles, and it
//! panics on large shapes and long headers.

use std::io::{self, Read, Write};
use std::str::Chars;

use npyz::{DType, Field};
use serde::Deserialize;
use serde_json::Value;

const MAX_LENGTH: u64 = 1 << 20;
const MAX_TYPE_DEPTH: usize = 32;

pub struct Header {
    pub ty: DType,
    pub is_column_major: bool,
    pub shape: Vec<u64>,
}

pub fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

fn malformed(cause: impl std::fmt::Display) -> io::Error {
    invalid(format!("bad .npy header: {cause}"))
}

impl Header {
    pub fn read(reader: &mut impl Read) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Fields {
            descr: Value,
            fortran_order: bool,
            shape: Vec<u64>,
        }
        let fields = serde_json::from_str(&to_json(&read_text(reader)?));
        let fields = fields.map_err(|_| malformed("it is no Python dictionary"))?;
        let Fields { descr, fortran_order, shape } = serde_json::from_value(fields).map_err(malformed)?;
        Ok(Self { ty: ty(&descr, 0)?, is_column_major: fortran_order, shape })
    }
}

/// Writes the header of a row-major array, in the oldest version that can hold it.
pub fn write(writer: &mut impl Write, ty: &DType, shape: &[u64]) -> io::Result<()> {
    let sides = String::from_iter(shape.iter().map(|side| format!("{side},")));
    let text = format!("{{'descr': {}, 'fortran_order': False, 'shape': ({sides}), }}", ty.descr());
    let (version, length_bytes) = match text.len() {
        _ if !text.is_ascii() => (3, 4),
        65000.. => (2, 4),
        _ => (1, 2),
    };
    // The data starts at a multiple of 64 bytes.
    let padding = " ".repeat(63 - (8 + length_bytes + text.len()) % 64) + "\n";
    let length = &(text.len() + padding.len()).to_le_bytes()[..length_bytes];
    writer.write_all(&[b"\x93NUMPY", &[version, 0][..], length, text.as_bytes(), padding.as_bytes()].concat())
}

fn read_text(reader: &mut impl Read) -> io::Result<String> {
    let mut take = |count: u64| {
        let mut bytes = Vec::new();
        reader.take(count).read_to_end(&mut bytes).map(|read| (read as u64 == count).then_some(bytes))
    };
    let version = match take(8)?.as_deref() {
        Some(&[0x93, b'N', b'U', b'M', b'P', b'Y', version @ 1..=3, 0]) => version,
        Some([0x93, b'N', b'U', b'M', b'P', b'Y', major, minor]) => {
            return Err(malformed(format!("version {major}.{minor} is unknown")));
        }
        Some([b'P', b'K', ..]) => return Err(invalid("it is a zip or .npz archive; write each array with np.save")),
        _ => return Err(malformed("the file does not start as np.save's do")),
    };
    let cut_short = || malformed("the file ends within it");
    let length = take(if version == 1 { 2 } else { 4 })?.ok_or_else(cut_short)?;
    let length = length.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
    if length > MAX_LENGTH {
        return Err(malformed(format!("it has {length} bytes, but the limit is {MAX_LENGTH}")));
    }
    let text = take(length)?.ok_or_else(cut_short)?;
    if version == 3 {
        String::from_utf8(text).map_err(malformed)
    } else {
        Ok(text.into_iter().map(char::from).collect())
    }
}

/// Respells the literals that NumPy writes. Anything else comes out as no JSON.
fn to_json(python: &str) -> String {
    let (mut json, mut rest) = (String::new(), python.chars());
    while let Some(next) = rest.next() {
        if matches!(next, ')' | ']' | '}') && json.ends_with(',') {
            json.pop();
        }
        match next {
            '\'' | '"' => json += &Value::from(string(&mut rest, next)).to_string(),
            '(' => json.push('['),
            ')' => json.push(']'),
            // Python 2 marks long integers and Unicode strings.
            'L' | ' ' | '\n' => {}
            'u' if rest.as_str().starts_with(['\'', '"']) => {}
            _ => json.push(next.to_ascii_lowercase()),
        }
    }
    json
}

fn string(rest: &mut Chars<'_>, quote: char) -> String {
    let code = |rest: &mut Chars<'_>, digits| {
        let code = u32::from_str_radix(&String::from_iter(rest.take(digits)), 16);
        code.ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    let next = || match rest.next().filter(|&next| next != quote)? {
        '\\' => Some(match rest.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'x' => code(rest, 2),
            'u' => code(rest, 4),
            'U' => code(rest, 8),
            other => other,
        }),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

fn ty(description: &Value, depth: usize) -> io::Result<DType> {
    match description {
        _ if depth > MAX_TYPE_DEPTH => Err(malformed("its type nests too deeply")),
        Value::String(name) if name.get(1..2) == Some("O") => {
            Err(invalid("it holds Python objects; convert them to numbers, as with astype(np.float32)"))
        }
        Value::String(name) => {
            name.parse().map(DType::Plain).map_err(|_| invalid(format!("its type {name:.40?} is not supported")))
        }
        Value::Array(fields) => {
            fields.iter().map(|it| field(it, depth + 1)).collect::<Result<_, _>>().map(DType::Record)
        }
        _ => Err(malformed("a type is neither a string nor a list")),
    }
}

fn field(description: &Value, depth: usize) -> io::Result<Field> {
    let (name, element, sides) = match description.as_array().map(Vec::as_slice) {
        Some([name, element]) => (name, element, Vec::new()),
        Some([name, element, sides]) => (name, element, Vec::<u64>::deserialize(sides).map_err(malformed)?),
        _ => return Err(malformed("a field is not a name, a type and perhaps a shape")),
    };
    // A title may come before the name.
    let name = name.get(1).unwrap_or(name).as_str().ok_or_else(|| malformed("a field's name is no string"))?;
    let element = ty(element, depth + sides.len())?;
    let dtype = sides.into_iter().rev().fold(element, |inner, side| DType::Array(side, inner.into()));
    Ok(Field { name: name.into(), dtype })
}
