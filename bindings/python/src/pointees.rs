//! What the pointers of a CUDA kernel point to. LLVM IR does not say, and NumPy's default of `float64` for a `float *`
//! is the commonest wrong argument.
//!
//! A C++ symbol holds its parameters' types. For `extern "C"` they are read from the declaration, where it is plain.

use cpp_demangle::{DemangleOptions, Symbol};
use kopt::runtime::host::{Element, Role, Signature};

const QUALIFIERS: [&str; 5] = ["const", "volatile", "restrict", "__restrict", "__restrict__"];

/// Gives each pointer of `signature` its type of element, where that is certain.
pub(crate) fn add(signature: &mut Signature, source: &str) {
    let types = demangled(&signature.name).or_else(|| declared(signature, source)).unwrap_or_default();
    if types.len() != signature.parameters.len() {
        return;
    }
    for (parameter, ty) in signature.parameters.iter_mut().zip(types) {
        if let (Role::Pointer { element: known @ None }, Some(element)) = (&mut parameter.role, pointee(&ty)) {
            *known = Some(element);
            parameter.ty = format!("global {element}*");
        }
    }
}

fn demangled(symbol: &str) -> Option<Vec<String>> {
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    let [whole, head] = [DemangleOptions::new(), DemangleOptions::new().no_params()]
        .map(|options| symbol.demangle(&options.no_return_type()).ok());
    Some(split(whole?.strip_prefix(&head?)?.strip_prefix('(')?)?.into_iter().map(str::to_owned).collect())
}

/// The types in the kernel's declarations, if all agree and no macro can have changed them.
fn declared(signature: &Signature, source: &str) -> Option<Vec<String>> {
    let is_redefined = |line: &str| {
        let mut words = line.split(|c: char| c == '#' || c.is_whitespace()).filter(|word| !word.is_empty());
        words.next() == Some("define") && words.next().and_then(element_named).is_some()
    };
    let types_at = |(start, name): (usize, &str)| {
        source[..start].ends_with(|c: char| c.is_whitespace() || c == ')').then_some(())?;
        let list = split(source[start + name.len()..].trim_start().strip_prefix('(')?)?;
        let types = list.iter().zip(&signature.parameters).map(|(text, it)| text.trim().strip_suffix(&it.name));
        types.map(|ty| ty.map(str::to_owned)).collect::<Option<Vec<_>>>()
    };
    let all: Vec<_> = source.match_indices(&signature.name).filter_map(types_at).collect();
    let pointees = |types: &[String]| types.iter().map(|ty| pointee(ty)).collect::<Vec<_>>();
    let agree = all.windows(2).all(|pair| pointees(&pair[0]) == pointees(&pair[1]));
    all.into_iter().next().filter(|_| agree && !source.lines().any(is_redefined))
}

/// The items of a list, up to its closing parenthesis.
fn split(text: &str) -> Option<Vec<&str>> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (position, character) in text.char_indices() {
        match character {
            ',' | ')' if depth == 0 => {
                items.push(&text[start..position]);
                start = position + 1;
                if character == ')' {
                    return Some(items);
                }
            }
            '(' | '<' => depth += 1,
            ')' | '>' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The element of a pointer to numbers, or to vectors of them.
fn pointee(ty: &str) -> Option<Element> {
    let (target, rest) = ty.split_once('*')?;
    let is_qualifier = |word: &&str| QUALIFIERS.contains(word);
    rest.split_whitespace().all(|word| is_qualifier(&word)).then_some(())?;
    let words: Vec<_> = target.split_whitespace().filter(|word| !is_qualifier(word)).collect();
    // A kernel's integers have no sign.
    match words[..] {
        ["unsigned" | "signed"] => Some(Element::I32),
        [name] | ["unsigned" | "signed", name] => element_named(name),
        ["long", "long"] | ["unsigned", "long", "long"] => Some(Element::I64),
        _ => None,
    }
}

/// Vectors of integers are left out, since kernels use them to move any 16 bytes.
fn element_named(name: &str) -> Option<Element> {
    Some(match name {
        "float" | "float2" | "float3" | "float4" => Element::F32,
        "double" | "double2" | "double3" | "double4" => Element::F64,
        "__half" | "__half2" | "_Float16" => Element::F16,
        "__nv_bfloat16" | "__nv_bfloat162" | "__bf16" => Element::BF16,
        "bool" => Element::Bool,
        "char" | "int8_t" | "uint8_t" => Element::I8,
        "short" | "int16_t" | "uint16_t" => Element::I16,
        "int" | "int32_t" | "uint32_t" => Element::I32,
        "long" | "int64_t" | "uint64_t" | "size_t" => Element::I64,
        _ => return None,
    })
}
