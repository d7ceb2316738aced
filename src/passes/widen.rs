//! Makes one wide access of neighbouring ones, where their alignment is known.
//!
//! For an array it follows from the index. A pointer may be anywhere, so there only the type of a struct tells it.

use super::Change;
use super::analysis::{Effect, LowBits, Place, REACH, Survey, Usage};
use super::dead::is_worth_loading;
use super::size::is_branching_call;
use super::tree::{Node, Unit, each_list};
use crate::collect::Collect;
use crate::ir::{Access, Expr, Field, Space, Stmt, fold};
use crate::sort::sort_by_key;
use rustc_hash::FxHashMap;

const WIDEST: u8 = 16;

/// nvcc goes by a struct's type, and makes vectors of up to four equal scalars. ptxas then joins accesses of any
/// widths, but has only those widths and the indices of arrays to go by.
#[derive(Clone, Copy, PartialEq)]
pub enum Widener {
    Nvcc,
    Ptxas,
}

pub fn widen_accesses(unit: &mut Unit, body: &mut Vec<Node>, widener: Widener) {
    let (survey, usage) = (Survey::of(unit, body), Usage::of(unit, body));
    each_list(body, &mut |list| {
        let mut replacements = FxHashMap::default();
        for group in groups(unit, &survey, widener, list) {
            for (bytes, parts) in group.wide_accesses(&survey, list) {
                join(unit, &usage, list, bytes, parts, &mut replacements);
            }
        }
        for (position, node) in std::mem::take(list).into_iter().enumerate() {
            list.extend(replacements.remove(&position).unwrap_or_else(|| vec![node]));
        }
    });
}

/// An access, by its position in the list.
#[derive(Clone, Copy)]
struct Part {
    position: usize,
    place: Place,
}

/// Loads, or stores, at constant offsets from one address, with nothing between them that keeps them apart.
struct Group {
    parts: Vec<Part>,
    are_loads: bool,
    widener: Widener,
    /// What has been written since its first load.
    writes: Vec<Effect>,
}

fn groups(unit: &Unit, survey: &Survey, widener: Widener, list: &[Node]) -> Vec<Group> {
    let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
    for (position, node) in list.iter().enumerate() {
        let effect = node.notes.effect;
        if node.stmt.exprs().into_iter().any(|expr| fold::contains(expr, &is_branching_call)) {
            closed.append(&mut open);
        }
        if matches!(effect, Effect::None) {
            if node.is_loop() || node.exits() > 0 || node.any(&|inner| !matches!(inner.notes.effect, Effect::None)) {
                closed.append(&mut open);
            }
            continue;
        }
        let is_in_memory =
            |access: &Access| access.array.is_none_or(|array| unit.kernel.arrays[array].space != Space::Registers);
        let part = node.movable().filter(|(access, _)| is_in_memory(access)).map(|(_, place)| Part { position, place });
        let is_kin = |group: &Group| part.is_some() && are_kin(&list[group.parts[0].position], node);
        closed.extend(open.extract_if(.., |group| group.ends_at(survey, &effect, part.filter(|_| is_kin(group)))));
        match (part, open.iter_mut().find(|group| is_kin(group))) {
            (Some(part), Some(group)) => group.parts.push(part),
            (Some(part), None) => {
                open.push(Group { parts: vec![part], are_loads: node.is_load(), widener, writes: Vec::new() })
            }
            (None, _) => {}
        }
        open.iter_mut()
            .filter(|group| group.are_loads && effect.is_write())
            .for_each(|group| group.writes.push(effect));
        if open.len() > REACH / 4 {
            closed.push(open.remove(0));
        }
    }
    closed.into_iter().chain(open).filter(|group| group.parts.len() > 1).collect_vec()
}

fn are_kin(a: &Node, b: &Node) -> bool {
    let kind = |node: &Node| {
        node.movable().map(|(access, place)| (node.is_load(), access.array, place.address.base, access.read_only))
    };
    kind(a) == kind(b) && a.stmt.accesses()[0].hints == b.stmt.accesses()[0].hints
}

impl Group {
    /// Loads move up to the first of them, and stores down to the last.
    fn ends_at(&self, survey: &Survey, effect: &Effect, joining: Option<Part>) -> bool {
        let conflicts = match (self.are_loads, joining) {
            (true, Some(part)) => {
                let place = part.place.between(&self.parts[0].place);
                self.writes.iter().any(|write| survey.may_change(write, &place))
            }
            (true, None) => false,
            (false, _) => self.parts.iter().any(|part| survey.may_observe(effect, &part.place)),
        };
        conflicts || self.parts.len().max(self.writes.len()) == REACH
    }

    /// The low bits of the address that its offsets are from.
    fn alignment(&self, survey: &Survey, list: &[Node]) -> LowBits {
        let known = self.parts.iter().flat_map(|Part { position, place }| {
            let of_index = place.array.map(|_| survey.facts.about(list[*position].stmt.exprs()[0]).low);
            let member = place.member.filter(|_| self.widener == Widener::Nvcc);
            let of_record = member.map(|member| LowBits::new(member.record_align.ilog2(), member.offset.into()));
            let all =
                [of_index.unwrap_or_default(), LowBits::new(place.bytes.ilog2(), 0), of_record.unwrap_or_default()];
            all.map(|low| LowBits::new(low.count, i64::from(low.bits).wrapping_sub(place.address.offset)))
        });
        known.max_by_key(|low| low.count).unwrap_or_default()
    }

    /// The width and the parts of each, with the lowest address first.
    fn wide_accesses(mut self, survey: &Survey, list: &[Node]) -> Vec<(u8, Vec<Part>)> {
        let alignment = self.alignment(survey, list);
        sort_by_key(&mut self.parts, |part| part.place.address.offset);
        let (mut found, mut rest) = (Vec::new(), &self.parts[..]);
        while let Some(first) = rest.first() {
            let start = first.place.address.offset;
            let aligned = LowBits::new(alignment.count, start.wrapping_add(alignment.bits.into())).zeros();
            let widths = (1..=aligned.min(WIDEST.ilog2())).rev().map(|power| 1 << power);
            let best = widths.map(|bytes| (bytes, self.filling(rest, bytes))).find(|&(_, count)| count > 1);
            found.extend(best.map(|(bytes, count)| (bytes, rest[..count].to_vec())));
            rest = &rest[best.map_or(1, |(_, count)| count)..];
        }
        found
    }

    /// How many of the parts an access of this width would take in, or 0 if they leave too much of it unused.
    fn filling(&self, parts: &[Part], bytes: u8) -> usize {
        let (mut count, mut covered, mut words) = (0, 0u32, 0);
        for Part { place, .. } in parts {
            let offset = place.address.offset.abs_diff(parts[0].place.address.offset);
            if offset.saturating_add(place.bytes.into()) > u64::from(bytes) {
                break;
            }
            if self.widener == Widener::Nvcc && (place.bytes != parts[0].place.bytes || bytes > 4 * place.bytes) {
                return 0;
            }
            for byte in offset..offset + u64::from(place.bytes) {
                (covered, words) = (covered | 1 << byte, words | 1 << (byte / 4));
            }
            count += 1;
        }
        let is_full =
            if self.are_loads { is_worth_loading(words, bytes) } else { covered.count_ones() == u32::from(bytes) };
        if is_full { count } else { 0 }
    }
}

fn join(
    unit: &mut Unit,
    usage: &Usage,
    list: &[Node],
    bytes: u8,
    parts: Vec<Part>,
    replacements: &mut FxHashMap<usize, Vec<Node>>,
) {
    let (start, are_loads) = (parts[0].place, list[parts[0].position].is_load());
    let (mut loaded, mut stored) = (Vec::new(), Vec::new());
    for &Part { position, place } in &parts {
        let (out, shift) =
            (replacements.entry(position).or_default(), (place.address.offset - start.address.offset) as u8);
        match &list[position].stmt {
            Stmt::Load(_, fields) => loaded.extend(fields.iter().map(|field| {
                let value = if usage.is_temporary(field.value) { field.value } else { unit.variable() };
                out.extend((value != field.value).then(|| Node::assign(field.value, Expr::Var(value))));
                Field { offset: field.offset + shift, value, ..*field }
            })),
            Stmt::Store(_, fields) => stored.extend(fields.iter().map(|field| Field {
                offset: field.offset + shift,
                int: field.int,
                value: unit.keep(field.value.clone(), out),
            })),
            _ => {}
        }
    }

    let Some(site) = (if are_loads {
        parts.iter().min_by_key(|part| part.position)
    } else {
        parts.iter().max_by_key(|part| part.position)
    }) else {
        return;
    };
    let own = list[site.position].stmt.accesses()[0];
    let address = fold::offset(own.address.clone(), (start.address.offset - site.place.address.offset) as u64);
    let mut access = Access { address, bytes, ..own.clone() };
    access.known.member = start.member;
    for part in &parts {
        let other = list[part.position].stmt.accesses()[0];
        unit.record(other, if other.span == access.span { Change::Widened } else { Change::Merged });
    }
    let out = replacements.entry(site.position).or_default();
    if are_loads {
        out.insert(0, Stmt::Load(access, loaded).into());
    } else {
        out.push(Stmt::Store(access, stored).into());
    }
}
