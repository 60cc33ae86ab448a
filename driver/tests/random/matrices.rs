//! Products of matrices: `spmd.matmul` as a statement, and whole kernels whose loops a plan puts on the tensor cores.

use std::fmt::Write;

use crate::{
    dice::Dice,
    kernel::{Case, Kernel, Statement},
    values::{self, Ty},
};

pub const STATEMENTS: &[(u64, Statement)] = &[(1, matmul)];

/// Each format, with the types of its elements and of its sums.
const FORMATS: &[(&str, Ty, Ty)] = &[
    ("f16", Ty::F16, Ty::F32),
    ("s8", Ty::I8, Ty::I32),
    ("bf16", Ty::BF16, Ty::F32),
    ("tf32", Ty::F32, Ty::F32),
    ("u8", Ty::I8, Ty::I32),
    ("s8u8", Ty::I8, Ty::I32),
    ("u8s8", Ty::I8, Ty::I32),
];

fn matmul(kernel: &mut Kernel) {
    if kernel.scope.is_divergent || !kernel.block_size().is_multiple_of(32) {
        return;
    }
    let (format, element, sum) = kernel.dice.pick(FORMATS);
    let shapes = [(element, 16), (element, 8), (sum, 16)].map(|(ty, bytes)| (ty, bytes / ty.bytes()));
    let types = shapes.map(|(ty, count)| format!("vector<{count}x{ty}>"));
    let fragments = [0, 1, 2].map(|at| {
        let elements: Vec<_> =
            kernel.input_run(shapes[at].0, Some(shapes[at].1)).iter().map(ToString::to_string).collect();
        kernel.name(format!("vector.from_elements {} : {}", elements.join(", "), types[at]))
    });
    let result = kernel.name(format!("spmd.matmul {format} {} : {}", fragments.join(", "), types.join(", ")));
    for lane in 0..4 {
        let element =
            kernel.define(sum, !sum.is_float(), format!("vector.extract {result}[{lane}] : {sum} from {}", types[2]));
        kernel.offer(element);
    }
}

/// A matrix in a buffer. Where an instance has several of its elements, its strides are constants.
struct Matrix {
    name: char,
    ty: Ty,
    /// In elements: from row to row, and from column to column.
    strides: [u64; 2],
    length: u64,
}

impl Matrix {
    fn new(dice: &mut Dice, name: char, ty: Ty, [rows, columns]: [u64; 2]) -> Self {
        let padding = dice.pick(&[0, 0, 16, 1]);
        let strides = if dice.chance(40) { [1, rows + padding] } else { [columns + padding, 1] };
        Self { name, ty, strides, length: 1 + rows * strides[0] + columns * strides[1] }
    }

    /// Defines `%{name}_start`, the address of the element in this row and column.
    fn start(&self, text: &mut String, row: &str, column: &str, flags: &str) {
        let (name, [down, across], bytes) = (self.name, self.strides, self.ty.bytes());
        _ = write!(
            text,
            "%{name}_down = arith.constant {down} : i32
             %{name}_across = arith.constant {across} : i32
             %{name}_size = arith.constant {bytes} : i64
             %{name}_row = arith.muli {row}, %{name}_down{flags} : i32
             %{name}_column = arith.muli {column}, %{name}_across{flags} : i32
             %{name}_index = arith.addi %{name}_row, %{name}_column{flags} : i32
             %{name}_wide = arith.extsi %{name}_index : i32 to i64
             %{name}_bytes = arith.muli %{name}_wide, %{name}_size : i64
             %{name}_start = spmd.ptradd %{name}, %{name}_bytes : !spmd.ptr<global>\n"
        );
    }

    /// Loads the element that lies this far from the start as `%{name}_ROW_COLUMN`, from the address `%…_at`.
    fn load(&self, text: &mut String, [row, column]: [u64; 2]) -> String {
        let (name, ty) = (format!("%{}_{row}_{column}", self.name), self.ty);
        _ = write!(
            text,
            "{name}_offset = arith.constant {} : i64
             {name}_at = spmd.ptradd %{}_start, {name}_offset : !spmd.ptr<global>
             {name} = spmd.load {name}_at : !spmd.ptr<global> -> {ty}\n",
            (row * self.strides[0] + column * self.strides[1]) * ty.bytes(),
            self.name,
        );
        name
    }

    fn argument(&self, dice: &mut Dice, is_tame: bool) -> String {
        let mut random = fastrand::Rng::with_seed(dice.below(1 << 16));
        let numbers: Vec<_> = (0..self.length).map(|_| values::number(self.ty, is_tame, &mut random)).collect();
        format!("list:{}:{}", self.ty, numbers.join(","))
    }
}

fn grid([rows, columns]: [u64; 2]) -> impl Iterator<Item = [u64; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}

/// `c += a * b`, where an instance has a rectangle of sums, and an iteration adds a few terms to each.
pub fn product(dice: &mut Dice) -> Case {
    let (format, element, sum) = dice.pick(FORMATS);
    let [height, width, depth] =
        dice.pick(&[[1, 1, 1], [1, 1, 1], [1, 1, 2], [2, 2, 1], [1, 4, 1], [4, 4, 4], [8, 2, 2]]);
    let granule = dice.pick(&[16, 16, 1]);
    let [m, n, k] = [40 / height, 80 / width, 70 / depth].map(|most| (1 + dice.below(most)).next_multiple_of(granule));
    let shapes = [
        ('a', element, [m * height, k * depth]),
        ('b', element, [k * depth, n * width]),
        ('c', sum, [m * height, n * width]),
    ];
    let [a, b, c] = shapes.map(|(name, ty, sides)| Matrix::new(dice, name, ty, sides));
    let (flags, is_float) = (dice.pick(&[" overflow<nsw>", ""]), sum.is_float());

    let [mut before, mut body, mut after] = [(); 3].map(|()| String::new());
    c.start(&mut before, "%row", "%column", flags);
    let starts: Vec<_> = grid([height, width]).map(|at| c.load(&mut before, at)).collect();
    a.start(&mut body, "%row", "%term", flags);
    b.start(&mut body, "%term", "%column", flags);
    for (matrix, sides, is_unsigned) in
        [(&a, [height, depth], format.starts_with('u')), (&b, [depth, width], format.ends_with("u8"))]
    {
        for at in grid(sides) {
            let (value, widen) = (
                matrix.load(&mut body, at),
                if is_float {
                    "extf"
                } else if is_unsigned {
                    "extui"
                } else {
                    "extsi"
                },
            );
            _ = writeln!(
                body,
                "{value}_wide = arith.{} {value} : {element} to {sum}",
                if element == sum { "bitcast" } else { widen }
            );
        }
    }
    let (suffix, loose) = if is_float { ("f", " fastmath<reassoc,contract>") } else { ("i", "") };
    for (start, [row, column]) in starts.iter().zip(grid([height, width])) {
        for term in 0..depth {
            _ = writeln!(
                body,
                "{start}_product{term} = arith.mul{suffix} %a_{row}_{term}_wide, %b_{term}_{column}_wide{loose} : {sum}"
            );
            _ = writeln!(
                body,
                "{start}_sum{} = arith.add{suffix} {start}_sum{term}, {start}_product{term}{loose} : {sum}",
                term + 1
            );
        }
        _ = writeln!(after, "spmd.store {start}_at, {start}_total : !spmd.ptr<global>, {sum}");
    }
    let list = |each: &dyn Fn(&String) -> String| starts.iter().map(each).collect::<Vec<_>>().join(", ");
    let (totals, carried) = (list(&|it| format!("{it}_total")), list(&|it| format!("{it}_sum0 = {it}")));
    let (yielded, types) = (list(&|it| format!("{it}_sum{depth}")), list(&|_| sum.to_string()));
    let text = format!(
        "func.func @random(%a: !spmd.ptr<global>, %b: !spmd.ptr<global>, %c: !spmd.ptr<global>, %m: i32, %n: i32, %k: i32)
             attributes {{spmd.kernel, spmd.tf32}} {{
           %zero = arith.constant 0 : i32
           %height = arith.constant {height} : i32
           %width = arith.constant {width} : i32
           %depth = arith.constant {depth} : i32
           %x = spmd.global_id x : i32
           %y = spmd.global_id y : i32
           %has_row = arith.cmpi slt, %y, %m : i32
           %has_column = arith.cmpi slt, %x, %n : i32
           %is_inside = arith.andi %has_row, %has_column : i1
           scf.if %is_inside {{
             %row = arith.muli %y, %height{flags} : i32
             %column = arith.muli %x, %width{flags} : i32
             {before}{totals} = scf.for %term = %zero to %k step %depth iter_args({carried}) -> ({types}) : i32 {{
               {body}scf.yield {yielded} : {types}
             }}
             {after}}}
           return
         }}\n"
    );
    let is_tame = !dice.chance(30);
    let mut arguments: Vec<_> = [a, b, c].iter().map(|matrix| matrix.argument(dice, is_tame)).collect();
    arguments.extend([m, n, k * depth].map(|size| size.to_string()));
    let (grid, chip) = ([n.div_ceil(8) as u32, m.div_ceil(4) as u32, 1], dice.pick(&["sm_80", "sm_90", "sm_75"]));
    Case { text, grid, block: [8, 4, 1], arguments, chip, fp: None, is_planned: true }
}
