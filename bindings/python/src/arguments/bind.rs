//! Matches values to a signature.

use kopt::runtime::{
    Argument,
    host::{Element, Parameter, Role},
};

use super::{Array, Value, memref, numbers};
use crate::{errors::Error, kernel::Kernel};

/// The least alignment of a `__local` argument.
const LOCAL_ALIGNMENT: u64 = 16;

/// Arguments that fit their kernel.
pub(crate) struct Binding<'v> {
    /// One for each parameter of the PTX entry. A pointer's buffer is the span of one of `arrays`.
    pub arguments: Vec<Argument>,
    /// Each with its position among the values.
    pub arrays: Vec<(usize, &'v Array)>,
    /// Dynamic shared memory, with that of `__local` arguments.
    pub shared_bytes: u32,
    kernel: &'v Kernel,
}

impl<'v> Binding<'v> {
    pub fn new(kernel: &'v Kernel, values: &'v [Value], shared_bytes: u32) -> Result<Self, Error> {
        let signature = &kernel.signature;
        let count = signature.inputs().count();
        if count != values.len() {
            let plural = if count == 1 { "" } else { "s" };
            let cause = format!("the kernel takes {count} argument{plural}, not {}", values.len());
            return Err(Error::unfit(signature, cause));
        }
        let arguments = Vec::with_capacity(signature.parameters.len());
        let mut binding = Self { arguments, arrays: Vec::new(), shared_bytes, kernel };
        for (position, (parameter, value)) in signature.inputs().zip(values).enumerate() {
            let blame = |cause| Error::unfit(signature, format!("argument {position} ({}): {cause}", parameter.name));
            binding.add(position, parameter, value).map_err(blame)?;
        }
        Ok(binding)
    }

    /// The GPU that holds the arrays, unless the host does.
    pub fn device(&self) -> Option<u16> {
        self.arrays.first().and_then(|(_, array)| array.device)
    }

    fn add(&mut self, position: usize, parameter: &Parameter, value: &'v Value) -> Result<(), String> {
        let bytes = match (&parameter.role, value) {
            (Role::Pointer { element }, Value::Array(array)) => {
                return self.add_pointer(position, parameter, *element, array);
            }
            (Role::Pointer { .. }, Value::Null) => vec![0; parameter.size as usize],
            (Role::MemRef(ty), Value::Array(array)) => {
                let descriptor = memref::describe(ty, array)?;
                let pointers = if ty.bare { 1 } else { 2 };
                self.add_array(position, parameter, array, descriptor.pointer, pointers)?;
                for number in descriptor.numbers.into_iter().filter(|_| !ty.bare) {
                    let part = &self.kernel.signature.parameters[self.arguments.len()];
                    let field = part.memref_field.as_deref().unwrap_or_default();
                    numbers::check_multiple(field, number.into(), part.multiple_of)?;
                    self.arguments.push(Argument::Bytes(number.to_le_bytes()[..part.size as usize].into()));
                }
                return Ok(());
            }
            (Role::Number { element }, _) => {
                if let Value::Integer(number) = value {
                    numbers::check_multiple("it", *number, parameter.multiple_of)?;
                }
                numbers::encode(value, *element)?
            }
            (Role::Shared, Value::Local(bytes)) => {
                let start = u64::from(self.shared_bytes).next_multiple_of(parameter.multiple_of.max(LOCAL_ALIGNMENT));
                self.shared_bytes = u32::try_from(start + u64::from(*bytes)).map_err(|_| "it is too large")?;
                (start as u32).to_le_bytes().into()
            }
            (Role::Bytes { element }, _) => by_value(value, *element, parameter.size as usize)?,
            (Role::Shared, _) => return Err(format!("it is {}, but must be kopt.Local(BYTES)", value.describe())),
            _ => return Err(format!("it is {}, but must be an array", value.describe())),
        };
        self.arguments.push(Argument::Bytes(bytes));
        Ok(())
    }

    fn add_pointer(
        &mut self,
        position: usize,
        parameter: &Parameter,
        element: Option<Element>,
        array: &'v Array,
    ) -> Result<(), String> {
        // As in C, a pointer to bytes may point to anything.
        let wanted = element.filter(|&it| it != Element::I8 && it != Element::U8 && !array.holds(it));
        if let Some((given, wanted)) = array.element.zip(wanted) {
            return Err(format!("it holds {given}, but the kernel reads it as {wanted}"));
        }
        if !array.is_contiguous() {
            return Err("it is not contiguous in row-major order".to_owned());
        }
        self.add_array(position, parameter, array, 0, 1)
    }

    /// Gives the next `count` parameters the address that is `offset` bytes into the array's span.
    fn add_array(
        &mut self,
        position: usize,
        parameter: &Parameter,
        array: &'v Array,
        offset: i64,
        count: usize,
    ) -> Result<(), String> {
        let place = |array: &Array| array.device.map_or("the host".to_owned(), |ordinal| format!("GPU {ordinal}"));
        if let Some((first, other)) = self.arrays.first().filter(|(_, other)| other.device != array.device) {
            return Err(format!("it is on {}, but argument {first} is on {}", place(array), place(other)));
        }
        let mut parameters = self.arguments.len()..self.arguments.len() + count;
        if array.is_read_only && parameters.any(|parameter| self.kernel.may_write(parameter)) {
            return Err("it is read-only, but the kernel may write it".to_owned());
        }
        // A copy of an array on the host starts at an aligned address.
        let start = if array.device.is_some() { array.span.start } else { 0 };
        let alignment = parameter.multiple_of.max(array.element.map_or(1, Element::size) as u64);
        numbers::check_multiple("its address", i128::from(start) + i128::from(offset), alignment)?;
        let pointer = Argument::Pointer { buffer: self.arrays.len(), offset: offset as u64 };
        self.arguments.extend(std::iter::repeat_n(pointer, count));
        self.arrays.push((position, array));
        Ok(())
    }
}

/// The bytes of a struct, or of a vector of `element`.
fn by_value(value: &Value, element: Option<Element>, size: usize) -> Result<Vec<u8>, String> {
    let mut bytes = match (value, element) {
        (Value::Bytes(bytes), _) => bytes.clone(),
        (Value::Vector(items), Some(element)) => {
            items.iter().map(|item| numbers::encode(item, element)).collect::<Result<Vec<_>, _>>()?.concat()
        }
        (Value::Array(array), _) if array.device.is_none() && element.is_none_or(|it| array.holds(it)) => {
            array.gather()
        }
        _ => {
            let forms = match element {
                Some(element) => format!("a tuple of numbers, or an array of {element} on the host"),
                None => "bytes, a ctypes.Structure, or a record or array of NumPy".to_owned(),
            };
            return Err(format!("it is {}, but must be {forms}", value.describe()));
        }
    };
    // A vector of three takes the room of four.
    if bytes.len() != size && (element.is_none() || bytes.len() * 4 != size * 3) {
        return Err(format!("it has {} bytes, but the parameter has {size}", bytes.len()));
    }
    bytes.resize(size, 0);
    Ok(bytes)
}
