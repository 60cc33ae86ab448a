//! Reads the statements of a function.

use super::lexer::Lexer;
use super::syntax::{Function, Instruction, Operand, Position, Scope, Symbol};
use super::{Error, expression, variable};

const MAX_SCOPE_DEPTH: usize = 256;

/// Reads from after the opening brace to after the closing one.
pub fn parse(lexer: &mut Lexer, function: &mut Function) -> Result<(), Error> {
    let mut open = vec![0];
    let mut position = Position::default();
    while let Some(&scope) = open.last() {
        if lexer.eat("{") {
            if open.len() == MAX_SCOPE_DEPTH {
                return Err(lexer.error("braces nest too deeply"));
            }
            open.push(function.scopes.len());
            function.scopes.push(Scope { parent: Some(scope), ..Scope::default() });
        } else if lexer.eat("}") {
            open.pop();
        } else if lexer.eat(".loc") {
            position = location(lexer)?;
        } else if lexer.eat(".pragma") {
            lexer.skip_past(";")?;
        } else if variable::space(lexer.token).is_some() {
            declaration(lexer, &mut function.scopes[scope])?;
        } else if !lexer.eat(";") {
            statement(lexer, function, scope, position)?;
        }
    }
    Ok(())
}

fn location(lexer: &mut Lexer) -> Result<Position, Error> {
    let position = Position { file: lexer.integer()?, line: lexer.integer()?, column: lexer.integer()? };
    let line = lexer.line;
    if lexer.eat(",") {
        while lexer.line == line && !lexer.advance().is_empty() {}
    }
    Ok(position)
}

fn declaration(lexer: &mut Lexer, scope: &mut Scope) -> Result<(), Error> {
    let specifiers = variable::specifiers(lexer)?;
    lexer.list(";", |lexer| {
        let name = lexer.name()?.to_owned();
        if lexer.eat("<") {
            scope.numbered.insert(name, (Symbol::Variable(specifiers.clone()), lexer.integer()?));
            return lexer.expect(">");
        }
        scope.symbols.insert(name, Symbol::Variable(variable::complete(lexer, specifiers.clone())?));
        Ok(())
    })?;
    Ok(())
}

fn statement(lexer: &mut Lexer, function: &mut Function, scope: usize, position: Position) -> Result<(), Error> {
    let line = lexer.line;
    let guard = if lexer.eat("@") { Some(scalar(lexer)?) } else { None };
    let mut name = lexer.name().map_err(|_| lexer.expected("an instruction or `}`"))?.to_owned();
    if guard.is_none() && lexer.eat(":") {
        let symbol = if lexer.eat(".branchtargets") {
            Symbol::Targets(lexer.list(";", |lexer| lexer.name().map(String::from))?)
        } else if lexer.eat(".callprototype") || lexer.eat(".calltargets") {
            return lexer.skip_past(";");
        } else {
            Symbol::Label(function.instructions.len())
        };
        return match function.scopes[scope].symbols.insert(name, symbol) {
            Some(_) => Err(Error { line, message: "this label's name is already in use".into() }),
            None => Ok(()),
        };
    }
    while lexer.token.starts_with('.') {
        name += lexer.advance();
    }
    let operands = match lexer.list(";", |lexer| operand(lexer, name.starts_with("call"))) {
        Ok(operands) => operands,
        Err(error) => lexer.skip_past(";").map(|()| vec![Operand::Other]).map_err(|_| error)?,
    };
    function.instructions.push(Instruction { line, position, scope, guard, name, operands });
    Ok(())
}

fn operand(lexer: &mut Lexer, is_call: bool) -> Result<Operand, Error> {
    let first = if lexer.eat("{") {
        Operand::Vector(lexer.list("}", scalar)?)
    } else if is_call && lexer.eat("(") {
        Operand::List(lexer.list(")", scalar)?)
    } else if lexer.eat("[") {
        let address = scalar(lexer)?;
        lexer.expect("]")?;
        Operand::Address(address.into())
    } else {
        scalar(lexer)?
    };
    Ok(if lexer.eat("|") { Operand::Both([first, scalar(lexer)?].into()) } else { first })
}

fn scalar(lexer: &mut Lexer) -> Result<Operand, Error> {
    Ok(if lexer.eat("!") {
        Operand::Not(lexer.name()?.into())
    } else if lexer.at_name() {
        Operand::Name(lexer.advance().into(), expression::offset(lexer)?)
    } else {
        Operand::Number(expression::constant(lexer)?)
    })
}
