//! NumPy's `.npy` files.

use std::io::{self, Read, Write};

use npyz::{
    DType, DTypeError, Endianness, NpyHeader, Order, TypeChar, TypeStr, TypeWrite, WriteOptions, WriterBuilder,
};

use super::{
    Buffer, Element,
    buffer::{offsets, product},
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

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

impl Buffer {
    /// Reads a `.npy` file. Column-major and big-endian arrays are converted.
    pub fn read_npy(mut reader: impl Read) -> io::Result<Self> {
        let header =
            NpyHeader::from_reader(&mut reader).map_err(|error| invalid(format!("bad .npy header: {error}")))?;
        let (stored, shape) = (Stored(header.dtype()), header.shape().to_vec());
        let item = stored.0.num_bytes().unwrap_or(usize::MAX);
        let size = product(item as u64, &shape).ok_or_else(|| invalid("its shape is too large".to_owned()))?;
        let mut bytes = Vec::new();
        reader.take(size).read_to_end(&mut bytes)?;
        if bytes.len() as u64 != size {
            return Err(invalid(format!("it holds {} of the {size} bytes that its header promises", bytes.len())));
        }
        stored.reorder(&mut bytes);
        if header.order() == Order::Fortran && size > 0 {
            let strides: Vec<_> = header.strides().iter().map(|&stride| stride as i64).collect();
            bytes = offsets(&shape, &strides).flat_map(|at| &bytes[at as usize * item..][..item]).copied().collect();
        }
        Ok(Self { element: stored.element(), shape, bytes, stored })
    }

    /// Writes a `.npy` file, with the type that the buffer was read with.
    pub fn write_npy(&self, writer: impl Write) -> io::Result<()> {
        let options = WriteOptions::<Item>::new().dtype(self.stored.0.clone()).shape(&self.shape);
        let mut file = options.writer(writer).begin_nd()?;
        let mut item = Item(vec![0; self.stored.0.num_bytes().unwrap_or(0)]);
        for bytes in self.bytes.chunks(item.0.len().max(1)) {
            item.0.copy_from_slice(bytes);
            self.stored.reorder(&mut item.0);
            file.push(&item)?;
        }
        file.finish()
    }
}

/// An element of any type, as its bytes.
struct Item(Vec<u8>);

impl TypeWrite for Item {
    type Value = Self;

    fn write_one<W: Write>(&self, mut writer: W, value: &Self) -> io::Result<()> {
        writer.write_all(&value.0)
    }
}

impl npyz::Serialize for Item {
    type TypeWriter = Self;

    fn writer(_: &DType) -> Result<Self, DTypeError> {
        Ok(Self(Vec::new()))
    }
}
