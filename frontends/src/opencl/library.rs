//! The long tail of math functions, which link from libclc, or from libdevice where libclc is wrong.
//!
//! Only functions on one `float` or `double` are used. Vectors, `half`, and results in any address space
//! reach them through a generated wrapper, so that they do not depend on how a target mangles those.

use std::{fmt::Write, fs, path::Path};

use kopt_dialects::{
    llvm::{self, Function, Module},
    process::MissingTool,
};

use super::mangling;
use crate::tools;

/// Each function's parameters: `x` is a float, `n` an integer, and `N` a pointer to an integer result.
const FUNCTIONS: &[(&str, &str)] = &[
    ("acospi", "x"),
    ("asinpi", "x"),
    ("atan2pi", "xx"),
    ("atanpi", "x"),
    ("cospi", "x"),
    ("exp10", "x"),
    ("frexp", "xN"),
    ("ilogb", "x"),
    ("ldexp", "xn"),
    ("lgamma", "x"),
    ("lgamma_r", "xN"),
    ("logb", "x"),
    ("remainder", "xx"),
    ("remquo", "xxN"),
    ("rootn", "xn"),
    ("sinpi", "x"),
    ("tanpi", "x"),
    ("tgamma", "x"),
];

/// libclc's `ldexp` and `remainder` lose subnormals, and its `tgamma` is hundreds of ulps off.
const FROM_LIBDEVICE: &[&str] = &["ldexp", "remainder", "tgamma"];

/// libclc loses subnormals in `float`, and libdevice has no equal.
const IN_DOUBLE: &[&str] = &["remquo", "rootn"];

/// libclc's bitcode, or what the user must do to get it.
pub(crate) fn read(named: Option<&Path>) -> Result<Vec<u8>, MissingTool> {
    let path = match tools::libclc(named)? {
        tools::Libclc::File(path) => path,
        tools::Libclc::BuiltIn(bitcode) => return Ok(bitcode.to_vec()),
    };
    fs::read(&path)
        .map_err(|error| MissingTool::new("libclc").because(format!("but {} cannot be read: {error}", path.display())))
}

/// Defines the wrappers that a module needs, and returns the symbols that libclc must give.
pub(crate) fn wrap(module: &mut Module<'_>) -> llvm::Result<Vec<String>> {
    let (mut text, mut symbols) = (String::new(), Vec::new());
    for function in module.declarations() {
        let Some(wrapper) = Wrapper::of(function) else { continue };
        let symbol = wrapper.symbol();
        if function.name().starts_with("llvm.") {
            function.rename(&format!("kopt.{}", function.name()));
        }
        if function.name() != symbol {
            text += &wrapper.definition(&function.name());
            let declaration = wrapper.declaration();
            text += if text.contains(&declaration) { "" } else { &declaration };
        }
        symbols.extend((!FROM_LIBDEVICE.contains(&wrapper.name)).then_some(symbol));
    }
    if !text.is_empty() {
        module.link_text(&text)?;
    }
    Ok(symbols)
}

struct Wrapper {
    name: &'static str,
    kinds: &'static str,
    result: String,
    parameters: Vec<String>,
    lanes: usize,
    /// The caller's float type, and the library's.
    outer: String,
    inner: &'static str,
}

/// Splits `<4 x float>`. A scalar has no count.
fn split_vector(ty: &str) -> (Option<usize>, &str) {
    let parts = ty.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')?.split_once(" x "));
    parts.map_or((None, ty), |(count, element)| (count.parse().ok(), element))
}

impl Wrapper {
    fn of(function: Function<'_>) -> Option<Self> {
        let (symbol, (result, parameters)) = (function.name(), function.signature());
        let intrinsic = symbol.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
        let wanted = intrinsic.or_else(|| Some(mangling::demangle(&symbol)?.name))?;
        let &(name, kinds) =
            FUNCTIONS.iter().find(|(name, kinds)| *name == wanted && kinds.len() == parameters.len())?;
        let (lanes, outer) = split_vector(&parameters[0]);
        let inner = match outer {
            "float" if IN_DOUBLE.contains(&name) => "double",
            "half" | "float" => "float",
            "double" => "double",
            _ => return None,
        };
        let fits = |ty: &str, kind| match (kind, split_vector(ty)) {
            ('N', _) => ty.starts_with("ptr"),
            (_, (count, element)) => {
                element == if kind == 'x' { outer } else { "i32" } && (count.is_none() || count == lanes)
            }
        };
        let is_built_in = parameters.iter().zip(kinds.chars()).all(|(ty, kind)| fits(ty, kind))
            && fits(&result, if name == "ilogb" { 'n' } else { 'x' });
        let (lanes, outer) = (lanes.unwrap_or(1), outer.to_owned());
        is_built_in.then_some(Self { name, kinds, result, parameters, lanes, outer, inner })
    }

    fn symbol(&self) -> String {
        if FROM_LIBDEVICE.contains(&self.name) {
            return format!("__nv_{}{}", self.name, if self.inner == "float" { "f" } else { "" });
        }
        let parameters = self.kinds.replace('n', "i").replace('N', "Pi").replace('x', &self.inner[..1]);
        format!("_Z{}{}{parameters}", self.name.len(), self.name)
    }

    fn inner_type(&self, kind: char) -> &'static str {
        match kind {
            'x' => self.inner,
            'n' => "i32",
            _ => "ptr",
        }
    }

    fn inner_result(&self) -> &'static str {
        if split_vector(&self.result).1 == "i32" { "i32" } else { self.inner }
    }

    fn declaration(&self) -> String {
        let parameters: Vec<_> = self.kinds.chars().map(|kind| self.inner_type(kind)).collect();
        format!("declare {} @{}({})\n", self.inner_result(), self.symbol(), parameters.join(", "))
    }

    fn definition(&self, symbol: &str) -> String {
        let mut body = Body::default();
        let (slot, mut whole) = (body.value("alloca i32"), "poison".to_owned());
        for lane in 0..self.lanes {
            let (mut arguments, mut target) = (Vec::new(), None);
            for (index, (ty, kind)) in self.parameters.iter().zip(self.kinds.chars()).enumerate() {
                let mut value = format!("%p{index}");
                if kind == 'N' {
                    target =
                        Some(format!("{ty} {}", body.value(&format!("getelementptr i32, {ty} {value}, i64 {lane}"))));
                    value.clone_from(&slot);
                } else if split_vector(ty).0.is_some() {
                    value = body.value(&format!("extractelement {ty} {value}, i32 {lane}"));
                }
                if kind == 'x' && self.outer != self.inner {
                    value = body.value(&format!("fpext {} {value} to {}", self.outer, self.inner));
                }
                arguments.push(format!("{} {value}", self.inner_type(kind)));
            }
            let (returned, (lanes, element)) = (self.inner_result(), split_vector(&self.result));
            let mut value = body.value(&format!("call {returned} @{}({})", self.symbol(), arguments.join(", ")));
            if returned != element {
                value = body.value(&format!("fptrunc {returned} {value} to {element}"));
            }
            if let Some(target) = target {
                let second = body.value(&format!("load i32, ptr {slot}"));
                _ = writeln!(body.text, "store i32 {second}, {target}");
            }
            whole = match lanes {
                Some(_) => body.value(&format!("insertelement {} {whole}, {element} {value}, i32 {lane}", self.result)),
                None => value,
            };
        }
        let parameters: Vec<_> =
            self.parameters.iter().enumerate().map(|(index, ty)| format!("{ty} %p{index}")).collect();
        let result = &self.result;
        format!("define {result} @\"{symbol}\"({}) {{\n{}ret {result} {whole}\n}}\n", parameters.join(", "), body.text)
    }
}

#[derive(Default)]
struct Body {
    text: String,
    count: usize,
}

impl Body {
    fn value(&mut self, instruction: &str) -> String {
        self.count += 1;
        _ = writeln!(self.text, "%v{} = {instruction}", self.count);
        format!("%v{}", self.count)
    }
}
