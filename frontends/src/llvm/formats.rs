//! The format strings of `printf`.

/// One `%…` and the text before it.
pub(super) struct Conversion<'f> {
    pub text: &'f [u8],
    /// The flags, width and precision.
    pub options: &'f [u8],
    /// The `N` of OpenCL's `%vN`.
    pub lanes: Option<usize>,
    /// Such as `hh` or `l`.
    pub length: &'f [u8],
    pub letter: u8,
}

/// The conversions, and the text after the last. `%%` counts as text.
pub(super) fn parse(format: &[u8]) -> Result<(Vec<Conversion<'_>>, &[u8]), String> {
    let (mut conversions, mut start, mut next) = (Vec::new(), 0, 0);
    while let Some(distance) = format[next..].iter().position(|&byte| byte == b'%') {
        let percent = next + distance;
        next = percent + 1;
        let mut take = |allowed: &[u8], most: usize| {
            let count = format[next..].iter().take(most).take_while(|byte| allowed.contains(byte)).count();
            next += count;
            &format[next - count..next]
        };
        if !take(b"%", 1).is_empty() {
            continue;
        }
        let options = take(b"-+ #.0123456789", usize::MAX);
        let digits = (!take(b"v", 1).is_empty()).then(|| take(b"0123456789", 2));
        let lanes = digits.map(|digits| digits.iter().fold(0, |number, digit| 10 * number + usize::from(digit - b'0')));
        let length = take(b"hlzjt", 2);
        let &[letter] = take(b"diouxXcfFeEgGaAsp", 1) else {
            let written = String::from_utf8_lossy(&format[percent..format.len().min(next + 1)]);
            return Err(format!("printf's conversion '{}' is not supported", written.escape_debug()));
        };
        conversions.push(Conversion { text: &format[start..percent], options, lanes, length, letter });
        start = next;
    }
    Ok((conversions, &format[start..]))
}

impl Conversion<'_> {
    pub(super) fn takes_float(&self) -> bool {
        b"fFeEgGaA".contains(&self.letter)
    }

    pub(super) fn takes_pointer(&self) -> bool {
        b"sp".contains(&self.letter)
    }

    /// It for one element, as `spmd.print` reads it. That takes sizes from types, but for `h` and `hh`.
    pub(super) fn for_element(&self) -> Vec<u8> {
        let narrows = matches!(self.length, b"h" | b"hh") && !self.takes_float();
        [&b"%"[..], self.options, if narrows { self.length } else { b"" }, &[self.letter]].concat()
    }
}
