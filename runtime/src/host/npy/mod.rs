//! NumPy's `.npy` files.

mod header;

use std::io::{self, Read, Write};

use header::{Header, invalid};
use npyz::{DType, Endianness, TypeChar, TypeStr};

use super::{
    Buffer, Element,
    buffer::{byte_size, offsets},
};

/// A type as NumPy names it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Stored(DType);

impl Stored {
    pub fn of(element: Element) -> Self {
        let letter = match element {
            // This is how the package ml_dtypes saves it.
            Element::BF16 => 'V',
            _ => element.to_string().chars().next().unwrap_or_default(),
        };
        let order = if element.size() == 1 { '|' } else { '<' };
        Self(DType::Plain(format!("{order}{letter}{}", element.size()).parse().expect("NumPy has this type")))
    }

    fn element(&self) -> Option<Element> {
        let kind = |ty: &DType| match ty {
            DType::Plain(plain) => Some((plain.type_char(), plain.size_field())),
            _ => None,
        };
        Element::ALL.into_iter().find(|&element| kind(&Self::of(element).0) == kind(&self.0))
    }

    /// Turns the file's byte order into the kernel's, or back.
    fn reorder(&self, bytes: &mut [u8]) {
        fn within(ty: &DType, bytes: &mut [u8]) {
            let size = |ty: &DType| ty.num_bytes().unwrap_or(0);
            match ty {
                DType::Plain(plain) if plain.endianness() == Endianness::Big => {
                    bytes.chunks_mut(word_size(plain).max(1)).for_each(<[u8]>::reverse);
                }
                DType::Plain(_) => {}
                DType::Array(_, inner) => within(inner, bytes),
                DType::Record(fields) => {
                    for mut record in bytes.chunks_mut(size(ty).max(1)) {
                        for field in fields {
                            let (own, rest) = record.split_at_mut(size(&field.dtype));
                            within(&field.dtype, own);
                            record = rest;
                        }
                    }
                }
            }
        }
        within(&self.0, bytes);
    }
}

/// The size of the numbers that make up an element.
fn word_size(ty: &TypeStr) -> usize {
    match ty.type_char() {
        TypeChar::Complex => ty.size_field() as usize / 2,
        TypeChar::UnicodeStr => 4,
        TypeChar::ByteStr | TypeChar::RawData => 1,
        _ => ty.size_field() as usize,
    }
}

fn has_big_endian_part(ty: &DType) -> bool {
    match ty {
        DType::Plain(plain) => plain.endianness() == Endianness::Big,
        DType::Array(_, inner) => has_big_endian_part(inner),
        DType::Record(fields) => fields.iter().any(|field| has_big_endian_part(&field.dtype)),
    }
}

impl Buffer {
    /// Reads a `.npy` file. Column-major and big-endian arrays are converted.
    pub fn read_npy(mut reader: impl Read) -> io::Result<Self> {
        let Header { ty, is_column_major, shape } = Header::read(&mut reader)?;
        let item = ty.num_bytes().ok_or_else(|| invalid("its type is too large"))?;
        let size = byte_size(item, &shape).map_err(invalid)?;
        let mut bytes = Vec::new();
        reader.take(size).read_to_end(&mut bytes)?;
        if bytes.len() as u64 != size {
            return Err(invalid(format!("it holds {} of the {size} bytes that its header promises", bytes.len())));
        }
        let stored = Stored(ty);
        if has_big_endian_part(&stored.0) {
            stored.reorder(&mut bytes);
        }
        if is_column_major && size > 0 {
            let strides = Vec::from_iter((0..shape.len()).map(|axis| shape[..axis].iter().product::<u64>() as i64));
            bytes = offsets(&shape, &strides).flat_map(|at| &bytes[at as usize * item..][..item]).copied().collect();
        }
        Ok(Self { element: stored.element(), shape, bytes, stored })
    }

    /// Writes a `.npy` file, with the type that the buffer was read with.
    pub fn write_npy(&self, mut writer: impl Write) -> io::Result<()> {
        header::write(&mut writer, &self.stored.0, &self.shape)?;
        if has_big_endian_part(&self.stored.0) {
            let mut bytes = self.bytes.clone();
            self.stored.reorder(&mut bytes);
            writer.write_all(&bytes)?;
        } else {
            writer.write_all(&self.bytes)?;
        }
        writer.flush()
    }
}
