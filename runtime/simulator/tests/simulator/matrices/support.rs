//! Matrices of small integers, and their bits in memory.

use std::process::Command;

use kopt_simulator::sim::{Options, Schedule};

use crate::support::{cuda_tool, kernel, run_with};

/// Rows of values.
pub type Matrix = Vec<Vec<i32>>;

/// The width of a PTX type.
pub fn bits(ty: &str) -> usize {
    match ty {
        "e4m3" | "e5m2" => 8,
        _ => ty.trim_start_matches(char::is_alphabetic).parse().unwrap(),
    }
}

fn encode(ty: &str, value: i32) -> u64 {
    let half = u64::from(half::f16::from_f32(value as f32).to_bits());
    match ty {
        "e4m3" if value == 0 => 0,
        "e4m3" => half >> 8 & 0x80 | (((half & 0x7fff) >> 7) - ((15 - 7) << 3)),
        "e5m2" => half >> 8,
        "f16" => half,
        "bf16" => ((value as f32).to_bits() >> 16).into(),
        "tf32" | "f32" => (value as f32).to_bits().into(),
        "f64" => f64::from(value).to_bits(),
        _ => value as u64 & ((1 << bits(ty)) - 1),
    }
}

/// Values that the type holds exactly. Those of an integer type fill its range, to tell signed from unsigned.
pub fn random(rng: &mut fastrand::Rng, ty: &str, rows: usize, columns: usize) -> Matrix {
    let range = match ty {
        "b1" | "u4" | "u8" => 0..1 << bits(ty),
        "s4" | "s8" => -1 << (bits(ty) - 1)..1 << (bits(ty) - 1),
        _ => -4..5,
    };
    (0..rows).map(|_| (0..columns).map(|_| rng.i32(range.clone())).collect()).collect()
}

/// `c` plus the sums of `multiply` over the rows of `a` and the columns of `b`.
pub fn product(a: &Matrix, b: &Matrix, c: &Matrix, multiply: impl Fn(i32, i32) -> i32) -> Matrix {
    let element = |i: usize, j: usize| c[i][j] + (0..b.len()).map(|k| multiply(a[i][k], b[k][j])).sum::<i32>();
    (0..c.len()).map(|i| (0..c[0].len()).map(|j| element(i, j)).collect()).collect()
}

/// What stands for multiplication in an instruction with these modifiers.
pub fn multiplication(modifiers: &str) -> fn(i32, i32) -> i32 {
    if modifiers.contains("xor") { |a, b| a ^ b } else { |a, b| a * b }
}

/// A kernel's one buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Image(pub Vec<u32>);

impl Image {
    /// Writes element `index` of an array that starts at a byte offset, over zeros.
    pub fn put(&mut self, start: usize, ty: &str, index: usize, value: i32) {
        let (bit, encoded) = (8 * start + index * bits(ty), encode(ty, value));
        self.0[bit / 32] |= (encoded << (bit % 32)) as u32;
        if bits(ty) == 64 {
            self.0[bit / 32 + 1] = (encoded >> 32) as u32;
        }
    }

    /// Writes each thread's fragment, `THREAD_BYTES` apart. `position` gives the place of a thread's element.
    pub fn put_fragments(
        &mut self,
        start: usize,
        (ty, matrix): (&str, &Matrix),
        threads: usize,
        position: impl Fn(usize, usize) -> (usize, usize),
    ) {
        for thread in 0..threads {
            for index in 0..matrix.len() * matrix[0].len() / threads {
                let (row, column) = position(thread, index);
                self.put(start + THREAD_BYTES * thread, ty, index, matrix[row][column]);
            }
        }
    }
}

/// The room for one thread's fragment.
pub const THREAD_BYTES: usize = 64;

/// A vector of registers, such as `{a0, a1}`.
pub struct Vector {
    name: &'static str,
    bits: usize,
    count: usize,
}

impl Vector {
    /// The registers for this many elements.
    pub fn new(name: &'static str, ty: &str, elements: usize) -> Self {
        let width = bits(ty).max(32);
        Self { name, bits: width, count: elements * bits(ty) / width }
    }

    pub fn declare(&self) -> String {
        format!(".reg .b{} {}<{}>;", self.bits, self.name, self.count)
    }

    fn each(&self, start: usize, statement: impl Fn(&str, &str) -> String) -> String {
        let access = |n| statement(&format!("{}{n}", self.name), &format!("[d+{}]", start + n * self.bits / 8));
        format!("mad.wide.u32 d, t, {THREAD_BYTES}, data; {}", String::from_iter((0..self.count).map(access)))
    }

    /// Declares them, and loads what `Image::put_fragments` wrote.
    pub fn load(&self, start: usize) -> String {
        self.declare() + &self.each(start, |register, address| format!("ld.b{} {register}, {address};", self.bits))
    }

    pub fn store(&self, start: usize) -> String {
        self.each(start, |register, address| format!("st.b{} {address}, {register};", self.bits))
    }
}

impl std::fmt::Display for Vector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{{{}}}", Vec::from_iter((0..self.count).map(|n| format!("{}{n}", self.name))).join(", "))
    }
}

/// A kernel's body, with its buffer before and after.
pub struct Case {
    pub body: String,
    pub before: Image,
    pub after: Image,
}

/// Runs each case under each schedule.
pub fn check(cases: &[Case], threads: u32) {
    for Case { body, before, after } in cases {
        for schedule in [Schedule::Together, Schedule::Apart, Schedule::Alone] {
            let mut options = Options::default();
            options.schedule = schedule;
            let (got, _) = run_with(body, threads, &before.0, options).unwrap_or_else(|it| panic!("{it}\n{body}"));
            let wrong = got.iter().zip(&after.0).position(|(got, want)| got != want);
            assert_eq!(wrong, None, "the first wrong word under {schedule:?} of\n{body}");
        }
    }
}

/// Has ptxas confirm that the ISA has these forms, with this many registers.
pub fn assert_valid<'a>(cases: impl IntoIterator<Item = &'a Case>) {
    let folder = tempfile::tempdir().unwrap();
    let text = kernel(&String::from_iter(cases.into_iter().map(|case| format!("{{ {} }}\n", case.body))));
    std::fs::write(folder.path().join("cases.ptx"), text.replace("8.6 .target sm_100", "8.7 .target sm_90a")).unwrap();
    let output = Command::new(cuda_tool("ptxas")).args(["-arch=sm_90a", "cases.ptx"]).current_dir(&folder).output();
    let output = output.expect("ptxas is missing: run scripts/setup");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
