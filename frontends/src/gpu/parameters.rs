//! A kernel's parameters, in the layout in which upstream's host code passes them.

use kopt_dialects::{Attr, Builder, Diagnostic, Result, Scalar, Space, Translate, Type, Value, Values, names};

use super::{
    launches,
    memrefs::{Element, Shape},
    translation::{Importer, one},
};
use crate::objects;

type Attributes<'a, 's> = &'s [(&'s str, Attr<'a>)];

/// The layout of a vector that does not lie as a flat one does: its rows are padded, or its lanes are bits.
fn passed_as_bytes(ty: Type<'_>) -> Option<Element> {
    ty.vector_sides().filter(|(scalar, sides)| sides.len() > 1 || *scalar == Scalar::BOOL).and_then(|_| Element::of(ty))
}

impl<'a> Importer<'a> {
    /// The parameters that one becomes, with their attributes.
    pub(super) fn expand_parameter(
        &self,
        builder: Builder<'a>,
        value: Value<'a>,
        attributes: Attributes<'a, '_>,
    ) -> Result<Vec<(Type<'a>, Attr<'a>)>> {
        let (ty, find) = (value.type_(), |name| Attr::among(attributes, name));
        let refuse = |why: &str| Err(Diagnostic::at(builder.location(), format!("'{ty}' {why}")));
        let with = |scalar: Scalar, facts: Attributes<'a, '_>| (builder.type_(scalar), builder.dictionary_attr(facts));
        let (parts, shape) = (self.types_of(builder, &[value])?, Shape::of(ty));
        if let Some(element) = passed_as_bytes(ty) {
            let facts = [(names::BY_VALUE, element.size()), (names::ALIGN, element.align)];
            return Ok(vec![with(
                Scalar::Ptr(Space::Private),
                &facts.map(|(name, it)| (name, builder.number_attr(it))),
            )]);
        }
        if shape.is_none() && (parts.len() != 1 || find("llvm.byval").is_some()) {
            return refuse("cannot be a kernel's parameter; pass its fields");
        }
        let pointer = match parts[0].ty().scalar.space() {
            None => {
                let guess = Vec::from_iter(find(launches::LIKELY).map(|number| (launches::LIKELY, number)));
                return Ok(vec![(parts[0], builder.dictionary_attr(&guess))]);
            }
            Some(Space::Generic) => Scalar::Ptr(Space::Global),
            Some(Space::Shared | Space::Private) => {
                return refuse("cannot be a kernel's parameter: the host cannot reach it");
            }
            Some(space) => Scalar::Ptr(space),
        };
        let align = find("llvm.align").and_then(Attr::bits).max(shape.as_ref().map(|shape| shape.element.align));
        let mut facts = Vec::from_iter(align.map(|align| (names::ALIGN, builder.number_attr(align))));
        facts.extend(find("llvm.noalias").map(|unit| (names::NOALIAS, unit)));
        let Some(shape) = shape else { return Ok(vec![with(pointer, &facts)]) };
        let memref = (names::MEMREF, builder.type_attr(ty));
        match self.bare_pointers {
            true if shape.statics().all(|known| known.is_some()) => {
                facts.extend([memref, (names::BARE, builder.unit_attr())]);
                Ok(vec![with(pointer, &facts)])
            }
            true => refuse("is not static, so it cannot be passed as a bare pointer"),
            false => {
                let numbers = shape.statics().map(|_| with(Scalar::Index, &[]));
                Ok([with(pointer, &[memref]), with(pointer, &facts)].into_iter().chain(numbers).collect())
            }
        }
    }

    /// The parts of an old parameter, from the next of the new ones.
    pub(super) fn receive_parameter(
        &self,
        builder: Builder<'a>,
        value: Value<'a>,
        attributes: Attributes<'a, '_>,
        arguments: &mut impl Iterator<Item = Value<'a>>,
    ) -> Result<Values<'a>> {
        let first = arguments.next().expect("each parameter became at least one");
        let Some(shape) = Shape::of(value.type_()) else {
            return Ok(one(
                match (passed_as_bytes(value.type_()), self.types_of(builder, &[value])?[0].ty().scalar.space()) {
                    (Some(element), _) => element.load(builder, first, element.align),
                    (_, Some(space)) => objects::cast(builder, first, space),
                    _ => first,
                },
            ));
        };
        // A descriptor starts with the allocated pointer, which only deallocation needs.
        let fields: Vec<_> =
            if self.bare_pointers { vec![first] } else { arguments.take(2 + 2 * shape.rank()).collect() };
        let known = Attr::among(attributes, launches::KNOWN_DESCRIPTOR).map(Attr::integers).unwrap_or_default();
        Ok(shape.parts(builder, fields[0], |position| match known.get(position) {
            None | Some(&i64::MIN) => fields[1 + position],
            Some(&number) => builder.int(Scalar::Index, number),
        }))
    }
}
