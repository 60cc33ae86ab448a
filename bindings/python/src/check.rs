//! `kopt check`, on a launch's arguments.

use kopt::{
    Options,
    check::{self, Failure, Report, Request},
    runtime::{
        Argument,
        host::{Buffer, Element, Role, Value},
    },
};
use pyo3::prelude::*;

use crate::{
    arguments::{self, Binding},
    errors::{CheckError, Error},
    kernel::Kernel,
    program::Program,
    staging::Staging,
};

/// `request` lacks only its values.
pub(crate) fn run(
    program: &Program,
    kernel: &Kernel,
    values: &[arguments::Value],
    mut request: Request,
) -> PyResult<Report> {
    let signature = &kernel.signature;
    let binding = Binding::new(kernel, values, request.shared_bytes)?;
    if binding.device().is_some() {
        return Err(Error::unfit(signature, "a check runs on the host, so its arrays must be there").into());
    }
    let values = convert(kernel, values, &binding).map_err(|cause| Error::unfit(signature, cause))?;
    request.values = values.into_iter().map(Ok).collect();
    let mut options: Options = program.options.clone();
    options.line_tables = true;
    check::check(&program.source, &options, None, request).map_err(|failure| match failure {
        Failure::Usage(message) => Error::Argument(message).into(),
        Failure::Fault(diagnostic) => CheckError::new_err(diagnostic.to_string()),
    })
}

/// The arguments as the command would have read them.
fn convert(kernel: &Kernel, values: &[arguments::Value], binding: &Binding<'_>) -> Result<Vec<Value>, String> {
    let staging = Staging::new(binding).map_err(|error| error.to_string())?;
    let inputs = kernel.signature.parameters.iter().zip(&binding.arguments);
    let inputs = inputs.filter(|(parameter, _)| parameter.role != Role::MemRefPart).zip(values);
    let convert = |((parameter, argument), value)| match (argument, value) {
        (&Argument::Pointer { buffer, .. }, _) => array(binding, &staging, buffer),
        (_, &arguments::Value::Local(bytes)) => Ok(Value::Local(bytes)),
        (Argument::Bytes(bytes), _) => by_value(parameter, bytes),
        _ => unreachable!("a binding has only pointers and bytes"),
    };
    inputs.map(convert).collect()
}

fn by_value(parameter: &kopt::runtime::host::Parameter, bytes: &[u8]) -> Result<Value, String> {
    Ok(match parameter.role {
        Role::Number { element } => Value::Number(element.format(bits(bytes))),
        Role::Bytes { element } => Value::Buffer(buffer(element, bytes, None)?),
        _ => Value::Number("0".to_owned()),
    })
}

/// Among arrays that overlap, the one that starts first holds the memory of all.
fn array(binding: &Binding<'_>, staging: &Staging<'_>, index: usize) -> Result<Value, String> {
    let ((shared, bytes), array) = (&staging.places[index], binding.arrays[index].1);
    let sharers = || staging.places.iter().enumerate().filter(|(_, place)| place.0 == *shared);
    let (owner, (_, first)) = sharers().min_by_key(|(_, place)| place.1.start).expect("it is one of them");
    if owner != index {
        return Ok(Value::Same { position: binding.arrays[owner].0, offset: (bytes.start - first.start) as u64 });
    }
    let buffer = match sharers().all(|(_, place)| place.1.end <= bytes.end) && array.element.is_some() {
        true => buffer(array.element, &array.gather(), Some(&array.shape)),
        false => buffer(array.element, &staging.buffers[*shared][bytes.start..], None),
    };
    buffer.map(Value::Buffer)
}

/// One of rank 1, unless it is given a shape.
fn buffer(element: Option<Element>, bytes: &[u8], shape: Option<&[u64]>) -> Result<Buffer, String> {
    let element = element.filter(|element| bytes.len().is_multiple_of(element.size())).unwrap_or(Element::U8);
    let (size, flat) = (element.size(), [(bytes.len() / element.size()) as u64]);
    Buffer::from_fn(element, shape.unwrap_or(&flat), |index| bits(&bytes[index * size..][..size]))
}

fn bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}
