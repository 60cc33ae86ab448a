//! Formatting, against the C library's.

use std::convert::Infallible;
use std::process::Command;

use kopt_simulator::printf::{self, Arguments};

/// One argument, as the `printf` command takes it.
struct Text<'a>(&'a str);

impl Arguments for Text<'_> {
    type Error = Infallible;

    fn integer(&mut self, _: usize) -> Result<u64, Infallible> {
        Ok(self.0.parse::<i64>().unwrap() as u64)
    }

    fn double(&mut self) -> Result<f64, Infallible> {
        Ok(self.0.parse().unwrap())
    }

    fn string(&mut self, limit: usize) -> Result<Vec<u8>, Infallible> {
        Ok(self.0.bytes().take(limit).collect())
    }
}

fn ours(format: &str, argument: &str) -> String {
    let Ok(text) = printf::format(format.as_bytes(), &mut Text(argument));
    String::from_utf8(text).unwrap()
}

#[test]
fn formats_as_c_does() {
    // The command reads long doubles, so these are exact in binary.
    let floats = ["0", "-0.0", "2.5", "-0.00006103515625", "999999.75", "1e15", "inf", "nan"];
    let integers = ["0", "-42", "9000000000"];
    for (flags, letters, values) in [
        (&["", "-", "+", " ", "0", "#"][..], &["f", "e", "E", "g"][..], &floats[..]),
        (&["", "-", "+", " ", "0"], &["ld", "lu"], &integers),
        (&["", "-", "#", "#0"], &["lx", "lX", "lo"], &integers),
        (&["", "-"], &["s"], &["", "kernel"]),
    ] {
        let sized = flags.iter().flat_map(|flag| ["", "12", ".0", "12.3"].map(|size| format!("%{flag}{size}")));
        let formats = sized.flat_map(|start| letters.iter().map(move |letter| format!("{start}{letter}|\n")));
        let cases = Vec::from_iter(formats.flat_map(|format| values.iter().map(move |value| (format.clone(), *value))));
        let mut command = Command::new("printf");
        command.arg(String::from_iter(cases.iter().map(|case| case.0.as_str()))).args(cases.iter().map(|case| case.1));
        let theirs = String::from_utf8(command.env("LC_ALL", "C").output().unwrap().stdout).unwrap();
        assert_eq!(theirs.lines().count(), cases.len());
        for ((format, value), want) in cases.iter().zip(theirs.split_inclusive('\n')) {
            // glibc drops the zeros of this one, against the standard.
            if !(format.starts_with("%#") && format.contains('g') && *value == "999999.75") {
                assert_eq!(ours(format, value), want, "{format} of {value}");
            }
        }
    }
    assert_eq!(ours("%hhd %hu %x %c %% %y", "-191"), "65 65345 ffffff41 A % %y");
    assert_eq!(ours("%a %.0a %A", "-3"), "-0x1.8p+1 -0x2p+1 -0X1.8P+1");
}
