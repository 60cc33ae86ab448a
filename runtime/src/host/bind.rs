//! Matches values to a signature.

use std::mem::take;

use super::{Buffer, Element, Field, Parameter, Role, Signature, Value, memref::Layout};
use crate::{Argument, Launch};

/// A launch that is ready to be made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bound {
    /// The entry, its threads and its shared memory.
    pub launch: Launch,
    /// The value of each parameter.
    pub arguments: Vec<Argument>,
    /// The bytes of each buffer, which the kernel reads and writes.
    pub memory: Vec<Vec<u8>>,
    /// What is allowed, but may not be meant.
    pub warnings: Vec<String>,
    origins: Vec<Origin>,
}

/// The argument that a piece of memory came from.
#[derive(Clone, Debug)]
struct Origin {
    position: usize,
    /// That argument's buffer, without its bytes.
    buffer: Buffer,
    /// Absent if the memory is the array itself.
    layout: Option<Layout>,
}

impl Bound {
    /// Gives each of the signature's inputs a value, or says which does not fit and why.
    pub fn new(signature: &Signature, launch: Launch, mut values: Vec<Value>) -> Result<Self, String> {
        signature.check_launch(launch.grid, launch.block)?;
        let inputs: Vec<_> = signature.inputs().collect();
        if inputs.len() != values.len() {
            let plural = if inputs.len() == 1 { "" } else { "s" };
            return Err(format!("the kernel takes {} argument{plural}, not {}", inputs.len(), values.len()));
        }
        let mut bound =
            Self { launch, arguments: Vec::new(), memory: Vec::new(), warnings: Vec::new(), origins: Vec::new() };
        let blame = |position: usize| format!("argument {position} ({})", inputs[position].name);
        // Buffers come first, so that `same` may name a later one.
        for (position, (parameter, value)) in inputs.iter().zip(&mut values).enumerate() {
            if takes_address(parameter) {
                bound.adopt(value, position);
            }
        }
        // Those in structs are numbered after the last argument.
        let fields = values.iter_mut().flat_map(|value| match value {
            Value::Struct(fields) => &mut fields[..],
            _ => &mut [],
        });
        let buffers = fields.filter_map(|field| match field {
            Field::Pointer(value @ Value::Buffer(_)) => Some(value),
            _ => None,
        });
        (inputs.len()..).zip(buffers).for_each(|(position, value)| bound.adopt(value, position));
        for (position, (parameter, value)) in inputs.iter().zip(values).enumerate() {
            let warning = bound.add(parameter, value).map_err(|cause| format!("{}: {cause}", blame(position)))?;
            bound.warnings.extend(warning.map(|cause| format!("{}: {cause}", blame(position))));
        }
        Ok(bound)
    }

    /// The position of the argument that gave a piece of memory, and its type of element.
    pub fn origin(&self, buffer: usize) -> (usize, Option<Element>) {
        (self.origins[buffer].position, self.origins[buffer].buffer.element)
    }

    /// Each buffer as it is now, with its position, in the type and shape that it came with.
    pub fn into_buffers(self) -> Vec<(usize, Buffer)> {
        let restore = |(origin, memory): (Origin, Vec<u8>)| (origin.position, origin.restore(memory));
        self.origins.into_iter().zip(self.memory).map(restore).collect()
    }

    /// Takes the memory of a value that is a buffer, and leaves a reference to it.
    fn adopt(&mut self, value: &mut Value, position: usize) {
        if let Value::Buffer(buffer) = value {
            self.memory.push(take(&mut buffer.bytes));
            self.origins.push(Origin { position, buffer: buffer.clone(), layout: None });
            *value = Value::Same { position, offset: 0 };
        }
    }

    fn buffer_at(&self, position: usize) -> Result<usize, String> {
        let buffer = self.origins.iter().position(|origin| origin.position == position);
        buffer.ok_or_else(|| format!("argument {position} is no buffer"))
    }

    fn lay_out(&self, given: Vec<Field>, size: usize) -> Result<Argument, String> {
        let (mut fields, mut end) = (Vec::new(), 0usize);
        for field in given {
            let (align, argument) = match field {
                Field::Data(data) => (data.element.map_or(1, Element::size), Argument::Bytes(data.bytes)),
                Field::Pointer(Value::Same { position, offset }) => {
                    (8, Argument::Pointer { buffer: self.buffer_at(position)?, offset })
                }
                Field::Pointer(_) => return Err("a field must be a buffer, or numbers such as i32=1".to_owned()),
            };
            let start = end.next_multiple_of(align);
            end = start + argument.bytes(|_| 0).len();
            fields.push((start, argument));
        }
        // Only padding may be left.
        match (end..end + 16).contains(&size) {
            true => Ok(Argument::Struct { size, fields }),
            false => Err(format!("its fields have {end} bytes, but the parameter has {size}")),
        }
    }

    /// Returns any warning.
    fn add(&mut self, parameter: &Parameter, value: Value) -> Result<Option<String>, String> {
        let size = parameter.size as usize;
        let bytes = match (&parameter.role, value) {
            (_, Value::Same { position, offset }) if takes_address(parameter) => {
                return self.add_address(parameter, position, offset);
            }
            (Role::Number { element }, Value::Number(text)) => number(parameter, *element, &text)?,
            (Role::Word, Value::Number(text)) => {
                let of_size = |is_float| {
                    let fits = |element: &Element| element.size() == size && element.is_float() == is_float;
                    Element::ALL[1..].iter().copied().find(fits)
                };
                let is_float = parameter.ty.starts_with('b') && Element::I64.parse(&text).is_err();
                number(parameter, of_size(is_float).ok_or("it takes a buffer with its bytes")?, &text)?
            }
            (Role::Pointer { .. }, Value::Number(text)) if text == "0" => vec![0; size],
            (Role::Shared | Role::Word, Value::Local(bytes)) if size == 4 => {
                let start = u64::from(self.launch.shared_bytes).next_multiple_of(parameter.multiple_of.max(16));
                self.launch.shared_bytes = u32::try_from(start + u64::from(bytes)).map_err(|_| "it is too large")?;
                (start as u32).to_le_bytes().into()
            }
            (Role::Bytes { .. } | Role::Word, Value::Buffer(mut buffer)) => {
                // A vector of three takes the room of four.
                let is_vector = matches!(parameter.role, Role::Bytes { element: Some(_) });
                if buffer.bytes.len() != size && !(is_vector && buffer.bytes.len().next_power_of_two() == size) {
                    return Err(format!("it has {} bytes, but the parameter has {size}", buffer.bytes.len()));
                }
                buffer.bytes.resize(size, 0);
                self.arguments.push(Argument::Bytes(take(&mut buffer.bytes)));
                return Ok(type_warning(parameter, &buffer));
            }
            (Role::Bytes { .. }, Value::Struct(fields)) => {
                self.arguments.push(self.lay_out(fields, size)?);
                return Ok(None);
            }
            (role, _) => return Err(format!("it must be {}", expectation(role))),
        };
        self.arguments.push(Argument::Bytes(bytes));
        Ok(None)
    }

    fn add_address(&mut self, parameter: &Parameter, position: usize, offset: u64) -> Result<Option<String>, String> {
        let buffer = self.buffer_at(position)?;
        let (origin, memory) = (&mut self.origins[buffer], &mut self.memory[buffer]);
        if !offset.is_multiple_of(parameter.multiple_of) {
            return Err(format!("its address must be a multiple of {}", parameter.multiple_of));
        }
        let pointer = Argument::Pointer { buffer, offset };
        let is_first_use = !self.arguments.contains(&pointer);
        self.arguments.push(pointer.clone());
        let Role::MemRef(memref) = &parameter.role else { return Ok(type_warning(parameter, &origin.buffer)) };

        let array = origin.clone().restore(take(memory));
        let layout = memref.layout(&array)?;
        if !memref.bare {
            let numbers = layout.numbers.iter().map(|number| Argument::Bytes(number.to_le_bytes().into()));
            self.arguments.extend([pointer].into_iter().chain(numbers));
        }
        let layout = Some(layout).filter(|layout| !layout.is_dense(&array));
        if offset != 0 || !is_first_use && layout != origin.layout {
            return Err("a memref can only share a whole buffer of the same layout".to_owned());
        }
        *memory = match &layout {
            Some(layout) => layout.scatter(&array)?,
            None => array.bytes,
        };
        origin.layout = layout;
        Ok(None)
    }
}

impl Origin {
    fn restore(self, memory: Vec<u8>) -> Buffer {
        let size = self.buffer.element.map_or(1, Element::size);
        let bytes = self.layout.map(|layout| layout.gather(&memory, size)).unwrap_or(memory);
        Buffer { bytes, ..self.buffer }
    }
}

fn takes_address(parameter: &Parameter) -> bool {
    matches!(parameter.role, Role::Pointer { .. } | Role::MemRef(_))
        || parameter.role == Role::Word && parameter.size == 8
}

fn number(parameter: &Parameter, element: Element, text: &str) -> Result<Vec<u8>, String> {
    let bits = element.parse(text)?;
    let unused = 64 - 8 * element.size();
    if !((bits << unused) as i64 >> unused).unsigned_abs().is_multiple_of(parameter.multiple_of) {
        return Err(format!("it must be a multiple of {}", parameter.multiple_of));
    }
    Ok(bits.to_le_bytes()[..element.size()].into())
}

fn type_warning(parameter: &Parameter, buffer: &Buffer) -> Option<String> {
    let (Role::Pointer { element } | Role::Bytes { element }) = parameter.role else { return None };
    let (given, wanted) = buffer.element.zip(element).filter(|(given, wanted)| !given.can_stand_for(*wanted))?;
    Some(format!("it holds {given}, but the kernel reads it as {wanted}"))
}

fn expectation(role: &Role) -> &'static str {
    match role {
        Role::Number { .. } | Role::Word => "a number",
        Role::Shared => "local:BYTES",
        Role::Bytes { .. } => "a buffer with its bytes, such as FILE.npy or list:f32:1,2, or struct:FIELD;FIELD",
        _ => "a buffer, such as FILE.npy or zeros:f32:1024",
    }
}
