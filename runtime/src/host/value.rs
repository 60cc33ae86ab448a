//! A kernel's arguments as a person gives them.

use std::{fmt, fs::File, io::BufReader, path::Path};

use super::{Buffer, Element};

/// What is given for one parameter, or for a whole `memref`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// A number, as it is written. The parameter gives it a type.
    Number(String),
    /// A buffer, or the bytes of a vector or struct.
    Buffer(Buffer),
    /// This many bytes of dynamic shared memory.
    Local(u32),
    /// A place in another argument's buffer.
    Same {
        /// That argument's position.
        position: usize,
        /// The distance in bytes from its start.
        offset: u64,
    },
    /// A struct that is passed by value.
    Struct(Vec<Field>),
}

/// A field of a struct. Each lies at the next multiple of its alignment, as in C.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Field {
    /// A number, or an array of them.
    Data(Buffer),
    /// A pointer to a buffer, or to a place in another argument's.
    Pointer(Value),
}

/// Why a word gives no value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ValueError {
    /// It has none of the forms.
    Form(String),
    /// It names a file that cannot be read as an array.
    File(String),
}

impl fmt::Display for ValueError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Form(message) | Self::File(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for ValueError {}

impl Value {
    /// Reads the word at `position` among a command's arguments: a number, `FILE.npy`, `zeros:f32:4x8`, `iota:i32:64`,
    /// `random:f32:64`, `list:f32:1,2.5`, `local:BYTES`, `same:N[+BYTES]` or `struct:FIELD;FIELD…`. A field is a buffer,
    /// which it points to, or numbers such as `i32=1,2`. The position seeds `random`.
    pub fn parse(word: &Path, position: usize) -> Result<Self, ValueError> {
        let text = word.to_str().unwrap_or_default();
        let count = |text: &str| text.parse::<u32>().map_err(|_| ValueError::Form(format!("'{text}' is no count")));
        let is_number =
            text.parse::<f64>().is_ok() || Element::I64.parse(text).is_ok() || Element::Bool.parse(text).is_ok();
        Ok(match text.split_once(':') {
            _ if is_number => Self::Number(text.to_owned()),
            Some(("struct", fields)) => {
                let field = |(number, text): (usize, &str)| match text.split_once('=') {
                    Some((element, numbers)) if element.parse::<Element>().is_ok() => {
                        generate("list", &format!("{element}:{numbers}"), 0).map(Field::Data).map_err(ValueError::Form)
                    }
                    _ => Self::parse(Path::new(text), position + ((number + 1) << 16)).map(Field::Pointer),
                };
                Self::Struct(fields.split(';').enumerate().map(field).collect::<Result<_, _>>()?)
            }
            Some(("local", bytes)) => Self::Local(count(bytes)?),
            Some(("same", place)) => {
                let (position, offset) = place.split_once('+').unwrap_or((place, "0"));
                Self::Same { position: count(position)? as usize, offset: count(offset)?.into() }
            }
            Some((form @ ("zeros" | "iota" | "random" | "list"), rest)) => {
                Self::Buffer(generate(form, rest, position).map_err(ValueError::Form)?)
            }
            _ if word.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) || word.exists() => {
                let read = File::open(word).and_then(|file| Buffer::read_npy(BufReader::new(file)));
                Self::Buffer(
                    read.map_err(|error| ValueError::File(format!("cannot read {}: {error}", word.display())))?,
                )
            }
            _ => {
                let forms =
                    "a number, FILE.npy, zeros:f32:N, iota:i32:N, random:f32:N, list:f32:A,B, local:BYTES or same:N";
                return Err(ValueError::Form(format!("'{}' is not {forms}", word.display())));
            }
        })
    }
}

fn generate(form: &str, description: &str, seed: usize) -> Result<Buffer, String> {
    let (element, rest) = description.split_once(':').ok_or_else(|| format!("write it as {form}:TYPE:…"))?;
    let element: Element = element.parse()?;
    if form == "list" {
        let bits = rest.split(',').map(|number| element.parse(number)).collect::<Result<Vec<_>, _>>()?;
        return Buffer::from_fn(element, &[bits.len() as u64], |index| bits[index]);
    }
    let sides = rest.split_terminator('x').map(|side| side.parse().map_err(|_| format!("'{side}' is no size")));
    let shape = sides.collect::<Result<Vec<u64>, _>>()?;
    let mut random = fastrand::Rng::with_seed(seed as u64);
    match form {
        "zeros" => Buffer::zeros(element, &shape),
        "iota" => Buffer::from_fn(element, &shape, |index| element.encode(index as f64)),
        // Small integers do not overflow in sums, and can serve as indices.
        _ => Buffer::from_fn(element, &shape, |_| {
            element.encode(random.f64() * if element.is_float() { 1.0 } else { 100.0 })
        }),
    }
}
