//! C's `printf` formatting, as a device does it: `long` and pointers have 64 bits, and there is no `%n`.

use kopt_target::printf::{self, Piece};

/// Where a format's arguments come from, in order.
pub trait Arguments {
    /// Why an argument cannot be read.
    type Error;

    /// The bits of the next argument, an integer or pointer of 4 or 8 bytes.
    fn integer(&mut self, bytes: usize) -> Result<u64, Self::Error>;

    /// The next argument, a `double`.
    fn double(&mut self) -> Result<f64, Self::Error>;

    /// The string that the next argument points to, up to its NUL or to `limit` bytes.
    fn string(&mut self, limit: usize) -> Result<Vec<u8>, Self::Error>;
}

/// Widths and precisions stop here, so that a stray `*` cannot exhaust memory.
const MAX_WIDTH: usize = 4096;

/// The text that `format` prints. A conversion that C lacks is copied as it stands.
pub fn format<A: Arguments>(format: &[u8], arguments: &mut A) -> Result<Vec<u8>, A::Error> {
    let mut text = Vec::new();
    for piece in printf::scan(format) {
        let printed = match piece {
            Piece::Conversion(written) if written.vector_length.is_none() => {
                Conversion::new(written, arguments)?.print(arguments)?
            }
            Piece::Percent => Some(b"%".into()),
            _ => None,
        };
        text.extend(printed.as_deref().unwrap_or(piece.text()));
    }
    Ok(text)
}

/// A conversion, with the width and precision that its arguments give.
struct Conversion<'a> {
    flags: &'a [u8],
    /// Negative to pad on the right.
    width: i64,
    precision: Option<usize>,
    bits: u32,
    letter: u8,
}

fn count<A: Arguments>(written: &[u8], arguments: &mut A) -> Result<i64, A::Error> {
    let widest = MAX_WIDTH as i64;
    match written {
        b"*" => Ok(i64::from(arguments.integer(4)? as i32).clamp(-widest, widest)),
        digits => Ok(printf::number(digits).min(MAX_WIDTH) as i64),
    }
}

impl<'a> Conversion<'a> {
    fn new<A: Arguments>(written: printf::Conversion<'a>, arguments: &mut A) -> Result<Self, A::Error> {
        let printf::Conversion { flags, length, letter, .. } = written;
        let width = count(written.width, arguments)?;
        let width = if flags.contains(&b'-') { -width.abs() } else { width };
        let precision = written.precision.map(|it| count(it, arguments)).transpose()?.and_then(|it| it.try_into().ok());
        let bits = written.narrows_to().unwrap_or(if matches!(length, b"" | b"hl") { 32 } else { 64 });
        Ok(Self { flags, width, precision, bits, letter })
    }

    fn print<A: Arguments>(&self, arguments: &mut A) -> Result<Option<Vec<u8>>, A::Error> {
        Ok(Some(match self.letter {
            b'%' => b"%".into(),
            b'c' => self.pad("", &[arguments.integer(4)? as u8], false),
            b's' => self.pad("", &arguments.string(self.precision.unwrap_or(usize::MAX))?, false),
            b'p' => match arguments.integer(8)? {
                0 => self.pad("", b"(nil)", false),
                address => self.pad("0x", format!("{address:x}").as_bytes(), true),
            },
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => self.integer(arguments.integer(self.bits.max(32) as usize / 8)?),
            letter if b"fFeEgGaA".contains(&letter) => self.float(arguments.double()?),
            _ => return Ok(None),
        }))
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        let signs = [(negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")];
        signs.iter().find(|(applies, _)| *applies).map_or("", |(_, sign)| sign)
    }

    fn pad(&self, prefix: &str, body: &[u8], may_use_zeros: bool) -> Vec<u8> {
        let missing = (self.width.unsigned_abs() as usize).saturating_sub(prefix.len() + body.len());
        let mut text = if self.width < 0 {
            [prefix.as_bytes(), body, &vec![b' '; missing]].concat()
        } else if may_use_zeros && self.has(b'0') {
            [prefix.as_bytes(), &vec![b'0'; missing], body].concat()
        } else {
            [&vec![b' '; missing], prefix.as_bytes(), body].concat()
        };
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    fn integer(&self, bits: u64) -> Vec<u8> {
        let unused = 64 - self.bits;
        let (value, signed) = (bits << unused >> unused, (bits << unused) as i64 >> unused);
        let (prefix, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", value.to_string()),
            b'o' => ("", format!("{value:o}")),
            _ => (if self.has(b'#') && value != 0 { "0x" } else { "" }, format!("{value:x}")),
        };
        let mut digits = format!("{:0>1$}", digits.trim_start_matches('0'), self.precision.unwrap_or(1));
        if self.letter == b'o' && self.has(b'#') && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let mut prefix = self.sign(value.is_sign_negative()).to_owned();
        if !value.is_finite() {
            return self.pad(&prefix, if value.is_nan() { b"nan" } else { b"inf" }, false);
        }
        let (value, precision) = (value.abs(), self.precision.unwrap_or(6));
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            b'f' => (format!("{value:.precision$}"), String::new()),
            b'e' => {
                let (digits, exponent) = scientific(value, precision);
                (digits, format!("e{exponent:+03}"))
            }
            b'g' => self.shortest(value, precision.max(1)),
            _ => {
                prefix += "0x";
                hexadecimal(value, self.precision)
            }
        };
        if self.has(b'#') && !digits.contains('.') {
            digits.push('.');
        }
        self.pad(&prefix, (digits + &exponent).as_bytes(), true)
    }

    fn shortest(&self, value: f64, significant: usize) -> (String, String) {
        let (digits, exponent) = match scientific(value, significant - 1) {
            (_, exponent) if (-4..significant as i32).contains(&exponent) => {
                (format!("{value:.0$}", (significant as i32 - 1 - exponent) as usize), String::new())
            }
            (digits, exponent) => (digits, format!("e{exponent:+03}")),
        };
        let keeps_zeros = self.has(b'#') || !digits.contains('.');
        (if keeps_zeros { digits } else { without_trailing_zeros(&digits) }, exponent)
    }
}

fn without_trailing_zeros(digits: &str) -> String {
    digits.trim_end_matches('0').trim_end_matches('.').into()
}

fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (digits.into(), exponent.parse().expect("an exponent is an integer"))
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let biased = (value.to_bits() >> 52) as i32;
    let mut significand = value.to_bits() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
    if let Some(kept @ ..13) = precision {
        let dropped = 4 * (13 - kept);
        significand = (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped << dropped;
    }
    let all = format!("{:x}.{:013x}", significand >> 52, significand & ((1 << 52) - 1));
    let digits = match precision {
        Some(kept) => format!("{all:0<0$.0$}", kept + 2).trim_end_matches('.').into(),
        None => without_trailing_zeros(&all),
    };
    (digits, format!("p{:+}", if value == 0.0 { 0 } else { biased.max(1) - 1023 }))
}
