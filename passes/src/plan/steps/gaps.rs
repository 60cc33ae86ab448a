//! `plan-load-across-gaps`: one wide load for `a[4 * i]` and `a[4 * i + 2]`, or for three fields of four.
//!
//! It reads bytes that the source does not. The entry requires that the buffer starts and ends on a multiple of the
//! width, so they are in bounds, and that nothing writes it, so there is no race.

use kopt_dialects::{Builder, Function, Kind, PassContext, Result, target::MAX_ACCESS_BYTES};

use super::Transformation;
use crate::{
    analysis::{
        address::{Addresses, Root},
        dependence::Segment,
        wide::{self, Group},
        writes::Writes,
    },
    plan::{
        draft::{Draft, Failure},
        recipe::{Assumption, Layout, Recipe},
        search::Survey,
    },
};

pub(super) static STEP: Transformation =
    Transformation::new("plan-load-across-gaps", "Merge an entry's loads that leave gaps in a padded buffer", apply)
        .proposed_by(propose, "wide loads across gaps");

fn propose(survey: &Survey<'_, '_>) -> Result<Vec<Recipe>> {
    let mut buffers: Vec<_> = survey.prepared(survey.start, |function| {
        find(function, survey.cx).into_iter().map(|(parameter, _)| parameter).collect()
    })?;
    buffers.sort_unstable();
    buffers.dedup();
    if buffers.is_empty() {
        return Ok(Vec::new());
    }
    let padded = buffers.into_iter().map(|parameter| Assumption::Padded { parameter, bytes: MAX_ACCESS_BYTES });
    let mut recipe = survey.best.recipe.with(&STEP, 1);
    recipe.assumptions.extend(padded);
    // Separate loads touch more sectors once coarsened, which may have kept the search from that.
    let coarsened = Recipe { layout: Layout { instances: [4, 1, 1], ..recipe.layout }, ..recipe.clone() };
    let coarsened = survey.in_rows(&coarsened).filter(|_| !survey.has_loops());
    Ok([recipe].into_iter().chain(coarsened).collect())
}

/// The groups with gaps, each with the position of its buffer.
fn find<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Vec<(usize, Group<'a>)> {
    let addresses = cx.analysis::<Addresses>(function);
    let writes = Writes::new(function, &addresses);
    let blocks = [function.body()].into_iter().chain(function.0.walk().into_iter().flat_map(|op| op.blocks()));
    let segments = blocks.flat_map(|block| Segment::all_in(block, &addresses));
    let buffer = |group: Group<'a>| match addresses.of(group.members[0].access.address).root {
        Root::Parameter { value, restrict: true } if !writes.may_go_through(value) => Some((value.position(), group)),
        _ => None,
    };
    segments.flat_map(|segment| wide::groups_with_gaps(&segment)).filter_map(buffer).collect()
}

fn apply<'a>(draft: &mut Draft<'a>, cx: &PassContext<'a>) -> Result<(), Failure<'a>> {
    let (function, recipe) = (draft.function, draft.recipe());
    if recipe.setting(&STEP).is_none() {
        return Ok(());
    }
    let mut groups = find(function, cx);
    groups.retain(|&(parameter, _)| {
        recipe.assumptions.contains(&Assumption::Padded { parameter, bytes: MAX_ACCESS_BYTES })
    });
    if groups.is_empty() {
        return Err(draft.blocked(function.0, "it has no loads that one wide load could cover"));
    }
    for (_, group) in groups {
        let first = &group.members[0];
        let (builder, ty) = (Builder::before(first.access.op), group.element().vector(group.length()));
        let start = builder.offset(first.access.address, -(first.offset as i64));
        let wide = builder.start_load(start, ty, group.bytes, false).hints(group.hints()).value(ty);
        let parts = |member: wide::Member<'a>| {
            let access = member.access;
            let part = |lane| {
                builder.convert(
                    Kind::Bitcast,
                    builder.extract(wide, group.first_element(&member) + lane),
                    access.ty.scalar,
                )
            };
            builder.assemble(&(0..access.ty.count()).map(part).collect::<Vec<_>>(), access.ty)
        };
        let values: Vec<_> = group.members.iter().copied().map(parts).collect();
        group.members.iter().zip(values).for_each(|(member, value)| member.access.op.replace_with(&[value]));
    }
    Ok(())
}
