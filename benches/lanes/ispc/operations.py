"""Each operation of the library as ISPC and as `spmd`, and a kernel in each language that holds them.

In both, `x` and `y` are a lane's values, `c` its condition and `s` its selector, `u` is a number that all lanes share,
`given` holds 128 values, and `row` is room for 128 results. The result `r` is stored unless the operation fills `row`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

ROUNDS = 3
ROW = 128
NAMES = {"i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64", "f32": "float", "f64": "double"}
ALL = tuple(NAMES)
INTEGERS, WORDS, WIDE, FLOATS = ALL[:4], ALL[2:4], ALL[2:], ALL[4:]
P = "!spmd.ptr<global>"


@dataclass(frozen=True)
class Operation:
    """`T` stands for the type, and in ISPC `U` for its unsigned form."""

    name: str
    types: tuple[str, ...]
    ispc: str
    spmd: str
    # "masked" is defined under any mask, "whole" needs every lane, and "real" takes fractions and any mask.
    group: str = "masked"
    # Of the result, where neither language fixes the rounding.
    tolerance: float = 0


def truth(spmd: str) -> str:
    return f"%t = {spmd}\n%r = arith.select %t, %one, %zero : T"


def votes() -> Iterator[Operation]:
    for name in ("any", "all", "none"):
        yield Operation(name, ("i32",), f"{name}(c) ? 1 : 0", truth(f"spmd.{name} %c"))
    yield Operation("ballot", ("i32",), "packmask(c)", "%r = spmd.ballot %c")
    yield Operation("active_mask", ("i32",), "lanemask()", "%r = spmd.active_mask")
    yield Operation("lanes_below", ("i32",), "exclusive_scan_or((int32)1 << programIndex)", "%r = spmd.lanes_below")
    yield Operation("count_below", ("i32",), "exclusive_scan_add((int32)c)", "%r = spmd.count_below %c")
    yield Operation("all_equal", WIDE, "reduce_equal(x) ? 1 : 0", truth("spmd.all_equal %x : T"))


def moves() -> Iterator[Operation]:
    for name in ("broadcast", "extract", "rotate", "shift"):
        yield Operation(name, ALL, f"{name}(x, u)", f"%r = spmd.{name} %x, %u : T", "whole")
    for name in ("rotate", "shift"):
        back = f"%t = arith.subi %c0, %u : i32\n%r = spmd.{name} %x, %t : T"
        yield Operation(f"{name} back", ALL, f"{name}(x, -u)", back, "whole")
    yield Operation("insert", ALL, "insert(x, u, (uniform T)1)", "%r = spmd.insert %x, %u, %one : T", "whole")
    yield Operation("shuffle", ALL, "shuffle(x, s & 31)", "%r = spmd.shuffle idx %x, %s : T", "whole")
    yield Operation("shuffle xor", ALL, "shuffle(x, programIndex ^ u)", "%r = spmd.shuffle xor %x, %u : T", "whole")
    yield Operation("shuffle2", ALL, "shuffle(x, y, s)", "%r = spmd.shuffle2 %x, %y, %s : T", "whole")


def combinations() -> Iterator[Operation]:
    yield Operation("reduce add", ALL, "reduce_add(x)", "%r = spmd.reduce add %x : T")
    for word in ("min", "max"):
        yield Operation(f"reduce {word}", WIDE, f"reduce_{word}(x)", f"%r = spmd.reduce {word} %x : T")
        yield Operation(f"reduce u{word}", WORDS, f"reduce_{word}((U)x)", f"%r = spmd.reduce u{word} %x : T")
    for word, sign, types in (("add", "+", WIDE), ("and", "&", WORDS), ("or", "|", WORDS)):
        for form, own in (("exclusive", ""), ("inclusive", f" {sign} x")):
            spmd = f"%r = spmd.{form}_scan {word} %x : T"
            yield Operation(f"{form}_scan {word}", types, f"exclusive_scan_{word}(x){own}", spmd)


def accesses() -> Iterator[Operation]:
    yield Operation("gather", ALL, "given[s]", f"%r = spmd.gather %given[%s] : {P}, i32 -> T")
    scatter = f"%t = arith.xori %lane, %u : i32\nspmd.scatter %row[%t], %x if %c : {P}, i32, T"
    yield Operation("scatter", ALL, "if (c) row[programIndex ^ u] = x;", scatter)
    packed = f"%n = spmd.packed_store %row, %x : {P}, T\nspmd.scatter %row[%second], %n : {P}, i32, i32"
    yield Operation("packed_store", ("i32",), "row[32 + programIndex] = packed_store_active(row, x);", packed)
    load = "T r = 0; packed_load_active(given, &r); row[programIndex] = r;"
    yield Operation("packed_load", WORDS, load, f"%r, %n = spmd.packed_load %given : {P} -> T")
    for count in (3, 4):
        fields, types = "abde"[:count], ", ".join("T" * count)
        declared, addresses = ", ".join(fields), ", ".join(f"&{field}" for field in fields)
        for number, field in enumerate(fields):
            ispc = f"T {declared}; aos_to_soa{count}(given, {addresses}); row[programIndex] = {field};"
            results = ", ".join("%r" if other == field else f"%{other}" for other in fields)
            spmd = f"{results} = spmd.aos_to_soa %given : {P} -> {types}"
            yield Operation(f"aos_to_soa {number} of {count}", WIDE, ispc, spmd, "whole")
        values = ["x", "y", "one", "x"][:count]
        spmd = f"spmd.soa_to_aos %row, {', '.join('%' + value for value in values)} : {P}, {types}"
        yield Operation(f"soa_to_aos {count}", WIDE, f"soa_to_aos{count}({', '.join(values)}, row);", spmd, "whole")
    for word in ("add", "sub", "and", "or", "xor", "min", "max"):
        # ISPC's varying subtraction subtracts the lanes from each other first, so there they go one by one.
        one_by_one = "foreach_active (lane) atomic_subtract_global(row, extract(x, lane));"
        ispc = one_by_one if word == "sub" else f"atomic_{word}_global(row, x);"
        yield Operation(f"atomic {word}", WORDS, ispc, f"%old = spmd.atomic {word} %row, %x : {P}, T")


def numbers() -> Iterator[Operation]:
    for name, function in (("ctpop", "popcnt"), ("ctlz", "count_leading_zeros"), ("cttz", "count_trailing_zeros")):
        yield Operation(name, WORDS, f"{function}(x)", f"%r = math.{name} %x : T")
    pairs = {"avg_up": "avg_up", "avg_down": "avg_down", "add_sat": "saturating_add", "sub_sat": "saturating_sub"}
    for name, function in pairs.items():
        for sign, cast in (("signed", "T"), ("unsigned", "U")):
            ispc, spmd = f"{function}(({cast})x, ({cast})y)", f"%r = spmd.{name} {sign} %x, %y : T"
            # Below zero ISPC divides toward zero, so that its `avg_up(-2, -2)` is -1.
            if name.startswith("avg") and sign == "signed":
                ispc, spmd = f"max({ispc}, (T)0)", f"{spmd.replace('%r', '%t')}\n%r = arith.maxsi %t, %zero : T"
            yield Operation(f"{name} {sign}", INTEGERS[:2], ispc, spmd)
    halves = "%t = arith.truncf %x : T to f16\n%r = arith.extf %t : f16 to T"
    yield Operation("halves", ("f32",), "half_to_float(float_to_half(x))", halves, "real")
    for name, function in (("roundeven", "round"), ("floor", "floor"), ("ceil", "ceil")):
        yield Operation(name, FLOATS, f"{function}(x)", f"%r = math.{name} %x : T", "real")
    for name, tolerance in (("sqrt", 0), ("rsqrt", 1e-5), ("log", 1e-5)):
        spmd = f"%t = math.absf %x : T\n%r = math.{name} %t : T"
        yield Operation(name, ("f32",), f"{name}(abs(x))", spmd, "real", tolerance)
    yield Operation("rcp", ("f32",), "rcp(x)", "%r = spmd.rcp %x : T", "real", 1e-5)
    for name in ("sin", "cos", "tan", "atan", "exp"):
        yield Operation(name, FLOATS, f"{name}(x)", f"%r = math.{name} %x : T", "real", 1e-5)
    for name in ("asin", "acos"):
        spmd = f"%t = math.sin %x : T\n%r = math.{name} %t : T"
        yield Operation(name, ("f32",), f"{name}(sin(x))", spmd, "real", 1e-3)
    yield Operation("atan2", FLOATS, "atan2(x, y)", "%r = math.atan2 %x, %y : T", "real", 1e-5)
    yield Operation("pow", FLOATS, "pow(abs(x), y)", "%t = math.absf %x : T\n%r = math.powf %t, %y : T", "real", 1e-5)


OPERATIONS = [*votes(), *moves(), *combinations(), *accesses(), *numbers()]


def ispc_kernel(ty: str, operations: list[Operation]) -> str:
    """A lane returns at once if bit 0 of its control is set. Bits 1 and 2 count its rounds, and bit 3 + k picks
    round k."""
    body = "".join(
        f"{{ uniform T *uniform row = out + ({number} * {ROUNDS} + k) * {ROW};\n"
        f"{op.ispc if op.ispc.endswith(';') else f'row[programIndex] = (T)({op.ispc});'} }}\n"
        for number, op in enumerate(operations)
    )
    return f"""
#define T {NAMES[ty]}
#define U unsigned {NAMES[ty]}
export void kernel(uniform T out[], uniform T given[], uniform int control[], uniform int u) {{
  int m = control[programIndex];
  int s = m >> 8 & 63;
  bool c = (m & 64) != 0;
  T x = given[programIndex], y = given[32 + programIndex], one = 1;
  if ((m & 1) != 0) return;
  for (uniform int k = 0; k < {ROUNDS}; k++) {{
    if (k >= (m >> 1 & 3)) break;
    if ((m >> (3 + k) & 1) != 0) {{
{body}}} }} }}"""


def spmd_kernel(ty: str, operations: list[Operation]) -> str:
    """The same, with a block for each call of ISPC's."""
    size, point = int(ty[1:]) // 8, ".0" if ty in FLOATS else ""
    stored = f"spmd.scatter %row[%lane], %r : {P}, i32, T"
    body = "".join(
        f"""scf.if %true {{
%offset = arith.constant {number * ROUNDS * ROW * size} : i64
%row = spmd.ptradd %rows, %offset : {P}
{op.spmd}
{stored if "%r " in op.spmd or "%r," in op.spmd else ""}
}}\n"""
        for number, op in enumerate(operations)
    )
    constants = "\n".join(f"%c{number} = arith.constant {number} : i32" for number in (0, 1, 3, 6, 8, 32, 63))
    return f"""
func.func private @moved(%base: {P}, %count: i32, %size: i64) -> {P} {{
  %wide = arith.extui %count : i32 to i64
  %bytes = arith.muli %wide, %size : i64
  %moved = spmd.ptradd %base, %bytes : {P}
  return %moved : {P}
}}
func.func private @bit(%word: i32, %number: i32) -> i1 {{
  %shifted = arith.shrui %word, %number : i32
  %bit = arith.trunci %shifted : i32 to i1
  return %bit : i1
}}
func.func @kernel(%outs: {P}, %ins: {P}, %control: {P}, %u: i32) attributes {{spmd.kernel}} {{
  {constants}
  %true = arith.constant true
  %zero = arith.constant 0{point} : T
  %one = arith.constant 1{point} : T
  %row_size = arith.constant {ROW * size} : i64
  %out_size = arith.constant {len(operations) * ROUNDS * ROW * size} : i64
  %block = spmd.block_id x : i32
  %out = func.call @moved(%outs, %block, %out_size) : ({P}, i32, i64) -> {P}
  %given = func.call @moved(%ins, %block, %row_size) : ({P}, i32, i64) -> {P}
  %lane = spmd.lane_id
  %id = spmd.global_id x : i32
  %m = spmd.gather %control[%id] : {P}, i32 -> i32
  %high = arith.shrui %m, %c8 : i32
  %s = arith.andi %high, %c63 : i32
  %c = func.call @bit(%m, %c6) : (i32, i32) -> i1
  %x = spmd.gather %given[%lane] : {P}, i32 -> T
  %second = arith.addi %lane, %c32 : i32
  %y = spmd.gather %given[%second] : {P}, i32 -> T
  %returns = func.call @bit(%m, %c0) : (i32, i32) -> i1
  scf.if %returns {{
  }} else {{
    %half = arith.shrui %m, %c1 : i32
    %rounds = arith.andi %half, %c3 : i32
    scf.for %k = %c0 to %rounds step %c1 : i32 {{
      %place = arith.addi %k, %c3 : i32
      %is_picked = func.call @bit(%m, %place) : (i32, i32) -> i1
      %rows = func.call @moved(%out, %k, %row_size) : ({P}, i32, i64) -> {P}
      scf.if %is_picked {{
{body}}} }} }}
  return
}}""".replace("T", ty)
