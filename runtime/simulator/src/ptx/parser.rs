//! Reads the top level of a module.

use super::lexer::Lexer;
use super::syntax::{Function, Scope, Symbol, Variable};
use super::types::Class;
use super::{Entry, Error, Module, Parameter, ParameterKind, body, shared, variable};

const MAX_PARAMETER_BYTES: u64 = 32764;

pub fn parse(text: &str) -> Result<Module, Error> {
    let lexer = &mut Lexer::new(text);
    let mut module = Module::default();
    lexer.expect(".version")?;
    lexer.number()?;
    while !lexer.token.is_empty() {
        directive(lexer, &mut module)?;
    }
    let sizes = shared::static_bytes(&module);
    module.entries.iter_mut().zip(sizes).for_each(|(entry, bytes)| entry.static_shared_bytes = bytes);
    Ok(module)
}

fn directive(lexer: &mut Lexer, module: &mut Module) -> Result<(), Error> {
    let is_extern = lexer.eat(".extern");
    while [".visible", ".weak", ".common"].iter().any(|linkage| lexer.eat(linkage)) {}
    if variable::space(lexer.token).is_some() {
        let specifiers = Variable { is_extern, ..variable::specifiers(lexer)? };
        let variables =
            lexer.list(";", |lexer| Ok((lexer.name()?.into(), variable::complete(lexer, specifiers.clone())?)))?;
        module.variables.extend(variables);
        return Ok(());
    }
    let start = lexer.clone();
    match lexer.advance() {
        ".target" => _ = lexer.separated(Lexer::name)?,
        ".address_size" if lexer.eat("64") => {}
        ".address_size" => return Err(start.error("only `.address_size 64` is supported")),
        ".pragma" => lexer.skip_past(";")?,
        ".section" => lexer.skip_past("}")?,
        ".file" => file(lexer, module)?,
        ".alias" => {
            let alias = lexer.name()?;
            lexer.expect(",")?;
            module.aliases.insert(alias.into(), lexer.name()?.into());
        }
        ".entry" => function(lexer, module, true)?,
        ".func" => function(lexer, module, false)?,
        ";" => {}
        _ => return Err(start.expected("a directive")),
    }
    Ok(())
}

fn file(lexer: &mut Lexer, module: &mut Module) -> Result<(), Error> {
    let index = lexer.integer()?;
    let first = lexer.string().ok_or_else(|| lexer.expected("a file name"))?;
    let path = match lexer.string() {
        Some(name) => std::path::Path::new(&first).join(name).display().to_string(),
        None => first,
    };
    module.files.insert(index, path);
    while lexer.eat(",") {
        lexer.number()?;
    }
    Ok(())
}

fn function(lexer: &mut Lexer, module: &mut Module, is_entry: bool) -> Result<(), Error> {
    let results = parameters(lexer)?;
    let start = lexer.clone();
    let name = lexer.name()?.to_owned();
    let parameters = parameters(lexer)?;
    let mut entry = Entry { name: name.clone(), ..Entry::default() };
    let mut cluster = None;
    attributes(lexer, &mut entry, &mut cluster)?;
    if lexer.token != "{" {
        return Ok(());
    }
    lexer.advance();
    if is_entry {
        if parameters.iter().map(|(_, variable)| variable.size).sum::<u64>() > MAX_PARAMETER_BYTES {
            return Err(start.error(format!("an entry's parameters may take {MAX_PARAMETER_BYTES} bytes at most")));
        }
        entry.parameters = parameters.iter().map(describe).collect();
        module.entries.push(entry);
    }
    let names = |list: &[(String, Variable)]| list.iter().map(|(name, _)| name.clone()).collect();
    let mut function =
        Function { is_entry, results: names(&results), parameters: names(&parameters), ..Function::default() };
    function.needs_clusters = cluster.is_some_and(|sides| sides != [1; 3]);
    let symbols = results.into_iter().chain(parameters).map(|(name, variable)| (name, Symbol::Variable(variable)));
    function.scopes.push(Scope { symbols: symbols.collect(), ..Scope::default() });
    body::parse(lexer, &mut function)?;
    match module.functions.insert(name, function) {
        Some(_) => Err(start.error(format!("`{}` is defined twice", start.token))),
        None => Ok(()),
    }
}

fn parameters(lexer: &mut Lexer) -> Result<Vec<(String, Variable)>, Error> {
    if !lexer.eat("(") {
        return Ok(Vec::new());
    }
    lexer.list(")", |lexer| {
        let specifiers = variable::specifiers(lexer)?;
        Ok((lexer.name()?.into(), variable::complete(lexer, specifiers)?))
    })
}

/// Reads the directives between the parameters and the body. Most of them only tune ptxas.
fn attributes(lexer: &mut Lexer, entry: &mut Entry, cluster: &mut Option<[u32; 3]>) -> Result<(), Error> {
    loop {
        let block = match lexer.token {
            "{" | ";" | ".visible" | ".extern" | ".weak" | ".func" | ".entry" => return Ok(()),
            ".reqntid" => &mut entry.required_block,
            ".maxntid" => &mut entry.maximum_block,
            ".reqnctapercluster" => &mut *cluster,
            ".pragma" => {
                lexer.skip_past(";")?;
                continue;
            }
            token if token.starts_with('.') => &mut None,
            _ => return Err(lexer.expected("`{`")),
        };
        lexer.advance();
        if lexer.token.starts_with(|c: char| c.is_ascii_digit()) {
            let sides = lexer.separated(Lexer::integer)?;
            *block = Some([0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1)));
        }
    }
}

fn describe((name, variable): &(String, Variable)) -> Parameter {
    let kind = match variable.ty.class {
        _ if variable.is_array || variable.vector > 1 => ParameterKind::Array,
        Class::Unsigned => ParameterKind::Unsigned,
        Class::Signed => ParameterKind::Signed,
        Class::Float => ParameterKind::Float,
        Class::Bits | Class::Brain | Class::Predicate => ParameterKind::Bits,
    };
    let (size, align) = (variable.size as usize, variable.align as usize);
    Parameter { name: name.clone(), size, align, kind, pointer: variable.is_pointer }
}
