//! Reads operations and keywords from the JSON that `llvm-tblgen` makes of the definitions.

use serde_json::Value as Json;

/// All the records of one TableGen file.
pub struct Records(pub Json);

pub struct Operation {
    /// Its case of `Kind`.
    pub kind: String,
    pub name: String,
    pub summary: String,
    pub arguments: Vec<Argument>,
    /// The methods of `Kind` that are true of it.
    pub traits: Vec<String>,
    /// The views that it shares with other operations.
    pub shared_views: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub struct Argument {
    pub name: String,
    pub form: Form,
}

#[derive(Clone, PartialEq)]
pub enum Form {
    Operand(usize),
    /// The last operand, which may be absent.
    OptionalOperand(usize),
    /// The operands from this position on.
    Variadic(usize),
    /// An attribute, with its C++ types.
    Attribute {
        storage: String,
        value: String,
        is_optional: bool,
    },
}

pub struct Keyword {
    pub name: String,
    pub attribute: String,
    pub meaning: String,
    pub bits: u64,
    /// Each case's name in Rust, and its word, by number.
    pub cases: Vec<(String, String)>,
}

fn text(value: &Json) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_a(record: &Json, class: &str) -> bool {
    items(&record["!superclasses"]).iter().any(|name| name == class)
}

impl Records {
    fn resolve(&self, reference: &Json) -> &Json {
        &self.0[reference["def"].as_str().unwrap_or_default()]
    }

    fn instances(&self, class: &str) -> impl Iterator<Item = &Json> {
        items(&self.0["!instanceof"][class]).iter().map(|name| &self.0[text(name)])
    }

    /// Each method of `Kind` that a trait stands for, with its summary.
    pub fn kind_traits(&self) -> Vec<(String, String)> {
        self.instances("KindTrait").map(|record| (text(&record["method"]), text(&record["summary"]))).collect()
    }

    /// kopt's own operations, and those that `Upstream.td` adopts.
    pub fn operations(&self) -> Vec<Operation> {
        let adopted = items(&self.0["Adopted"]["ops"]).iter().map(|op| self.resolve(op));
        adopted.chain(self.instances("KoptOp")).map(|record| self.operation(record)).collect()
    }

    fn operation(&self, record: &Json) -> Operation {
        let extends = |extension: &&Json| items(&extension["ops"]).iter().any(|op| op["def"] == record["!name"]);
        let added = self.instances("Extend").filter(extends).map(|extension| &extension["trait"]);
        let traits: Vec<_> = items(&record["traits"]).iter().chain(added).map(|it| self.resolve(it)).collect();
        let fields = |class, field: &str| -> Vec<_> {
            traits.iter().filter(|it| is_a(it, class)).map(|it| text(&it[field])).collect()
        };
        let (dialect, record_name) = (text(&self.resolve(&record["opDialect"])["name"]), text(&record["!name"]));
        let stem = record_name.rsplit('_').next().and_then(|name| name.strip_suffix("Op")).unwrap_or_default();
        let prefix = if dialect == "simt" { "Simt" } else { "" };
        Operation {
            kind: fields("Named", "kind").pop().unwrap_or_else(|| format!("{prefix}{stem}")),
            name: format!("{dialect}.{}", text(&record["opName"])),
            summary: if is_a(record, "KoptOp") { text(&record["summary"]) } else { String::new() },
            arguments: self.arguments(record),
            traits: fields("KindTrait", "method"),
            shared_views: fields("ViewedAs", "view"),
        }
    }

    /// The attributes, and the operands whose positions are fixed.
    fn arguments(&self, record: &Json) -> Vec<Argument> {
        let constraint = |argument: &Json| match self.resolve(&argument[0]) {
            decorated if is_a(decorated, "OpVariable") => self.resolve(&decorated["constraint"]),
            plain => plain,
        };
        let all = items(&record["arguments"]["args"]).iter().map(|it| (text(&it[1]), constraint(it)));
        let operands: Vec<_> = all.clone().filter(|(_, it)| is_a(it, "TypeConstraint")).collect();
        let mut found = Vec::new();
        for (position, (name, constraint)) in operands.iter().enumerate() {
            let form = match (is_a(constraint, "Optional"), is_a(constraint, "Variadic")) {
                (false, false) => Form::Operand(position),
                _ if position + 1 < operands.len() => break,
                (true, _) => Form::OptionalOperand(position),
                (_, true) => Form::Variadic(position),
            };
            found.push(Argument { name: name.clone(), form });
        }
        for (name, attribute) in all.filter(|(_, it)| is_a(it, "Attr")) {
            let is_optional = attribute["isOptional"] == 1 || !attribute["defaultValue"].is_null();
            let (storage, value) = (text(&attribute["storageType"]), text(&attribute["returnType"]));
            found.push(Argument { name, form: Form::Attribute { storage, value, is_optional } });
        }
        found
    }

    pub fn keywords(&self) -> Vec<Keyword> {
        let keyword = |it: &Json| self.keyword(it, &text(&it["!name"]), &text(&it["attribute"]), &text(&it["meaning"]));
        self.instances("Keywords").map(keyword).collect()
    }

    /// `arith.cmpi`'s predicates.
    pub fn predicate(&self) -> Keyword {
        self.keyword(&self.0["Arith_CmpIPredicateAttr"], "Predicate", "predicate", "An integer comparison")
    }

    fn keyword(&self, record: &Json, name: &str, attribute: &str, meaning: &str) -> Keyword {
        let case = |reference: &Json| {
            let word = text(&self.resolve(reference)["str"]);
            let spelling = items(&record["spellings"]).iter().find(|pair| pair[0] == word);
            (spelling.map_or_else(|| word[..1].to_uppercase() + &word[1..], |pair| text(&pair[1])), word)
        };
        Keyword {
            name: name.to_owned(),
            attribute: attribute.to_owned(),
            meaning: meaning.to_owned(),
            bits: record["bitwidth"].as_u64().unwrap_or_default(),
            cases: items(&record["enumerants"]).iter().map(case).collect(),
        }
    }
}
