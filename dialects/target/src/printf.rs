//! The formats of a device's `printf`. Front ends, the lowering, the interpreter and the simulator all scan them here.

/// CUDA prints no more values in one call.
pub const MAX_VALUES: usize = 32;

/// A part of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'f> {
    /// Text to print as it is, with no `%` in it.
    Text(&'f [u8]),
    /// `%%`.
    Percent,
    /// Any other `%…`.
    Conversion(Conversion<'f>),
}

impl<'f> Piece<'f> {
    /// It as the format has it.
    pub fn text(&self) -> &'f [u8] {
        match self {
            Self::Text(text) | Self::Conversion(Conversion { text, .. }) => text,
            Self::Percent => b"%%",
        }
    }
}

/// A conversion, such as `%-8.3v4hlf`, in parts that may each be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion<'f> {
    /// All of it.
    pub text: &'f [u8],
    /// Of `-`, `+`, space, `#` and `0`.
    pub flags: &'f [u8],
    /// Digits, or `*`.
    pub width: &'f [u8],
    /// What follows a dot: digits, or `*`.
    pub precision: Option<&'f [u8]>,
    /// The `N` of OpenCL's `vN`.
    pub vector_length: Option<usize>,
    /// Such as `hh` or `l`.
    pub length: &'f [u8],
    /// The last letter, or 0 if the format ends before it.
    pub letter: u8,
}

/// What a conversion prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// `d`, `i`, `u`, `o`, `x`, `X` and `c`.
    Integer,
    /// `f`, `e`, `g`, `a` and their capitals.
    Float,
    /// `s` and `p`.
    Pointer,
}

/// The pieces of a format, up to its first NUL.
pub fn scan(format: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = format.split(|&byte| byte == 0).next().unwrap_or_default();
    std::iter::from_fn(move || match rest {
        [] => None,
        [b'%', b'%', after @ ..] => {
            rest = after;
            Some(Piece::Percent)
        }
        [b'%', ..] => Some(Piece::Conversion(Conversion::scan(&mut rest))),
        _ => Some(Piece::Text(take(&mut rest, |byte| byte != b'%'))),
    })
}

fn take<'f>(rest: &mut &'f [u8], is_wanted: impl Fn(u8) -> bool) -> &'f [u8] {
    let (taken, after) = rest.split_at(rest.iter().take_while(|&&byte| is_wanted(byte)).count());
    *rest = after;
    taken
}

fn skip(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|after| *rest = after).is_some()
}

fn count<'f>(rest: &mut &'f [u8]) -> &'f [u8] {
    if skip(rest, b'*') { b"*" } else { take(rest, |byte| byte.is_ascii_digit()) }
}

/// The number that `digits` spell, or the largest there is.
pub fn number(digits: &[u8]) -> usize {
    digits.iter().fold(0, |sum: usize, digit| sum.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
}

impl<'f> Conversion<'f> {
    fn scan(rest: &mut &'f [u8]) -> Self {
        let whole = *rest;
        skip(rest, b'%');
        let flags = take(rest, |byte| b"-+ #0".contains(&byte));
        let width = count(rest);
        let precision = skip(rest, b'.').then(|| count(rest));
        let vector_length = skip(rest, b'v').then(|| number(take(rest, |byte| byte.is_ascii_digit())));
        let length = take(rest, |byte| b"hljztL".contains(&byte));
        let letter = rest.split_off_first().copied().unwrap_or(0);
        Self { text: &whole[..whole.len() - rest.len()], flags, width, precision, vector_length, length, letter }
    }

    /// What it prints, unless C lacks its letter.
    pub fn class(&self) -> Option<Class> {
        match self.letter {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c' => Some(Class::Integer),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => Some(Class::Float),
            b's' | b'p' => Some(Class::Pointer),
            _ => None,
        }
    }

    /// Whether its width or precision is `*`, and so an argument.
    pub fn has_star(&self) -> bool {
        self.width == b"*" || self.precision == Some(b"*")
    }

    /// Whether it takes one argument, which is no vector.
    pub fn takes_one_scalar(&self) -> bool {
        !self.has_star() && self.vector_length.is_none()
    }

    /// The bits to which it cuts an integer, if its letter or length does.
    pub fn narrows_to(&self) -> Option<u32> {
        match (self.length, self.letter) {
            (b"hh", _) | (_, b'c') => Some(8),
            (b"h", _) => Some(16),
            _ => None,
        }
    }

    /// It for a scalar, with another length.
    pub fn with_length(&self, length: &[u8]) -> Vec<u8> {
        let (dot, precision) = self.precision.map_or((&b""[..], &b""[..]), |digits| (b".", digits));
        [b"%", self.flags, self.width, dot, precision, length, &[self.letter]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_is_cut_into_text_and_conversions() {
        let pieces: Vec<_> = scan(b"a%%%-08.3v4hlf|%*s%\0%d").collect();
        let [Piece::Text(b"a"), Piece::Percent, Piece::Conversion(vector), _, Piece::Conversion(star), last] =
            pieces[..]
        else {
            panic!("{pieces:?}")
        };
        assert_eq!((vector.vector_length, vector.class()), (Some(4), Some(Class::Float)));
        assert_eq!(vector.with_length(b""), b"%-08.3f");
        assert!(star.has_star() && !vector.has_star());
        assert!(matches!(last, Piece::Conversion(Conversion { letter: 0, .. })));
    }
}
