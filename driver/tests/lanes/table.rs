//! The library's operations for one type.
//!
//! `%x` and `%y` are values of the type, `%c` a condition and `%s` any `i32`. `%u` is the same in all lanes, `%k` is a
//! small index that no two lanes share, `%in` is an array, and `%room` is one that only this gang and round writes.

use std::cmp::Ordering;

use kopt_runtime::host::Element;

const POINTER: &str = "!spmd.ptr<global>";

const FLOATS: [&str; 4] = ["f16", "bf16", "f32", "f64"];

/// A scalar or vector type.
#[derive(Clone, Copy)]
pub struct Type {
    pub name: &'static str,
    pub element: Element,
}

impl Type {
    pub fn is_vector(self) -> bool {
        self.name.starts_with("vector")
    }
}

pub struct Operation {
    pub text: String,
    pub results: Vec<&'static str>,
}

struct Table {
    ty: Type,
    operations: Vec<Operation>,
}

/// Adds some operations.
type Group = fn(&mut Table);

impl Table {
    /// Adds `pattern` with each word in place of `*`. In it, `T` is the type and `P` a pointer.
    fn add(&mut self, words: &str, pattern: &str, results: &[&'static str]) {
        let pattern = pattern.replace('T', self.ty.name).replace('P', POINTER);
        let operation = |word| {
            let text = pattern.replace('*', word);
            let is_upstream = text.starts_with("arith.") || text.starts_with("math.");
            Operation { text: if is_upstream { text } else { format!("spmd.{text}") }, results: results.into() }
        };
        self.operations.extend(words.split(' ').map(operation));
    }

    fn votes(&mut self) {
        self.add("any all none", "* %c", &["i1"]);
        self.add("ballot count_below", "* %c", &["i32"]);
        self.add("active_mask lanes_below lane_id gang_size gang_id gang_count", "*", &["i32"]);
    }

    fn moves(&mut self) {
        let same = [self.ty.name];
        self.add("idx xor up down", "shuffle * %x, %s : T", &same);
        self.add("rotate shift extract", "* %x, %s : T", &same);
        self.add("rotate shift broadcast", "* %x, %u : T", &same);
        self.add("broadcast", "* %x : T", &same);
        self.add("shuffle2", "* %x, %y, %s : T", &same);
        self.add("insert", "* %x, %u, %y : T", &same);
        self.add("all_equal", "* %x : T", &["i1"]);
        self.add("match", "* %x : T", &["i32"]);
    }

    fn combinations(&mut self) {
        let (same, is_float) = ([self.ty.name], self.ty.element.is_float());
        let words = if is_float { "add mul min max minimum maximum" } else { "add mul min max umin umax and or xor" };
        // A vector is split before its elements are combined, so one combiner shows all that is new.
        let words = if self.ty.is_vector() { "add" } else { words };
        for form in ["reduce", "inclusive_scan", "exclusive_scan"] {
            self.add(words, &format!("{form} * %x : T"), &same);
        }
        self.add("add", "reduce * %x cluster 4 stride 2 : T", &same);
        self.add("max", "reduce * %x cluster 8 : T", &same);
    }

    fn accesses(&mut self) {
        let name = self.ty.name;
        self.add("masked_load", "* %in if %c else %y : P -> T", &[name]);
        self.add("gather", "* %in[%k] if %c : P, i32 -> T", &[name]);
        self.add("scatter", "* %room[%k], %x if %c : P, i32, T", &[]);
        for condition in ["", " if %c"] {
            self.add("packed_load", &format!("* %in{condition} : P -> T"), &[name, "i32"]);
            self.add("packed_store", &format!("* %room, %x{condition} : P, T"), &["i32"]);
        }
    }

    fn structs(&mut self) {
        for count in 2..=4 {
            let (types, values) = (["T"; 4][..count].join(", "), ["%x", "%y", "%y", "%x"][..count].join(", "));
            self.add("aos_to_soa", &format!("* %in : P -> {types}"), &[self.ty.name; 4][..count]);
            self.add("soa_to_aos", &format!("* %room, {values} : P, {types}"), &[]);
        }
    }

    /// A gang's lanes go in lane order, where they share an integer.
    fn atomics(&mut self) {
        let same = [self.ty.name];
        self.add("swap", "atomic * %own_room, %x : P, T", &same);
        self.add("atomic_cas", "* %own_room, %y, %x : P, T", &same);
        match self.ty.element.is_float() {
            _ if self.ty.name == POINTER => {}
            true => self.add("add sub min max", "atomic * %own_room, %x : P, T", &same),
            false => self.add("add sub min max umin umax and or xor", "atomic * %room, %x : P, T", &same),
        }
    }

    fn integers(&mut self) {
        let (same, name) = ([self.ty.name], self.ty.name);
        for sign in ["signed", "unsigned"] {
            self.add("avg_up avg_down add_sat sub_sat", &format!("* {sign} %x, %y : T"), &same);
        }
        self.add("ctpop ctlz cttz absi", "math.* %x : T", &same);
        self.add("minsi maxsi minui maxui muli", "arith.* %x, %y : T", &same);
        self.add("mulsi_extended mului_extended", "arith.* %x, %y : T", &[name, name]);
        if self.ty.is_vector() {
            return;
        }
        for to in FLOATS {
            self.add("sitofp uitofp", &format!("arith.* %x : T to {to}"), &[to]);
        }
    }

    fn floats(&mut self) {
        let same = [self.ty.name];
        self.add("addf subf mulf divf remf minnumf maxnumf minimumf maximumf", "arith.* %x, %y : T", &same);
        self.add("absf floor ceil round roundeven trunc sqrt rsqrt", "math.* %x : T", &same);
        self.add("sin cos tan asin acos atan exp log", "math.* %x : T", &same);
        self.add("atan2 powf copysign", "math.* %x, %y : T", &same);
        self.add("fma", "math.* %x, %x, %y : T", &same);
        self.add("rcp", "* %x : T", &same);
        self.add("negf", "arith.* %x : T", &same);
        if self.ty.is_vector() {
            return;
        }
        self.add("isnan isinf isfinite isnormal", "math.* %x : T", &["i1"]);
        self.add("oeq one olt uge uno", "arith.cmpf *, %x, %y : T", &["i1"]);
        for to in ["i8", "i32", "i64"] {
            self.add("fptosi fptoui", &format!("arith.* %x : T to {to}"), &[to]);
        }
        for to in FLOATS {
            let word = match to.parse::<Element>().unwrap().size().cmp(&self.ty.element.size()) {
                Ordering::Less => "truncf",
                Ordering::Equal => continue,
                Ordering::Greater => "extf",
            };
            self.add(word, &format!("arith.* %x : T to {to}"), &[to]);
        }
    }
}

/// Those that work in each lane alone.
pub fn arithmetic(ty: Type) -> Vec<Operation> {
    let mut table = Table { ty, operations: Vec::new() };
    match ty.element.is_float() {
        _ if ty.name == POINTER => {}
        true => table.floats(),
        false => table.integers(),
    }
    table.operations
}

/// Those in which lanes meet, or touch memory.
pub fn operations(ty: Type) -> Vec<Operation> {
    let mut table = Table { ty, operations: Vec::new() };
    let (is_number, is_bit) = (ty.name != POINTER, ty.element == Element::Bool);
    let groups: [(bool, Group); 6] = [
        (is_bit, Table::votes),
        (true, Table::moves),
        (is_number, Table::combinations),
        (true, Table::accesses),
        (!ty.is_vector(), Table::structs),
        (!ty.is_vector() && !is_bit, Table::atomics),
    ];
    groups.into_iter().filter(|group| group.0).for_each(|(_, add)| add(&mut table));
    table.operations
}
