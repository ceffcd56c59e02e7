//! Carries an edit of a part of a value over to the whole.

use ciborium_ll::Header;
use foldhash::{HashMap, HashSet};

use super::{CodecError, Reader, write::push};

/// `shown` is `whole` less some entries of its maps and sets, and with some other items blanked. Makes of `whole` what
/// was made of `shown` in `edited`. A blank that was overwritten or removed takes what it hid with it.
pub(crate) fn merge(whole: &[u8], shown: &[u8], edited: &[u8]) -> Result<Vec<u8>, CodecError> {
    if whole == shown {
        return Ok(edited.to_vec());
    } else if edited == shown {
        return Ok(whole.to_vec());
    }
    match (Parts::of(whole)?, Parts::of(shown)?, Parts::of(edited)?) {
        (Parts::Map(whole), Parts::Map(shown), Parts::Map(edited)) => {
            merge_maps(&whole, &shown, &edited)
        }
        (Parts::Array(whole), Parts::Array(shown), Parts::Array(edited))
            if whole.len() > shown.len() =>
        {
            let known = HashSet::from_iter(shown.iter().chain(&edited));
            let hidden = whole.iter().filter(|item| !known.contains(item));
            Ok(array(&Vec::from_iter(hidden.chain(&edited).copied())))
        }
        (Parts::Array(whole), Parts::Array(shown), Parts::Array(edited))
            if whole.len() == shown.len() =>
        {
            let items = edited
                .iter()
                .zip(origins(&shown, &edited)?)
                .map(|(item, origin)| match origin {
                    Some(at) => merge(whole[at], shown[at], item),
                    None => Ok(item.to_vec()),
                });
            Ok(array(&items.collect::<Result<Vec<_>, _>>()?))
        }
        _ => Ok(edited.to_vec()),
    }
}

type Entry<'a> = (&'a [u8], &'a [u8]);

enum Parts<'a> {
    Array(Vec<&'a [u8]>),
    Map(Vec<Entry<'a>>),
    None,
}

impl<'a> Parts<'a> {
    fn of(item: &'a [u8]) -> Result<Self, CodecError> {
        let mut reader = Reader::new(item);
        Ok(match reader.header()? {
            Header::Array(Some(len)) => {
                Self::Array((0..len).map(|_| reader.item()).collect::<Result<_, _>>()?)
            }
            Header::Map(Some(len)) => {
                let entries = (0..len).map(|_| Ok((reader.item()?, reader.item()?)));
                Self::Map(entries.collect::<Result<_, CodecError>>()?)
            }
            _ => Self::None,
        })
    }
}

fn array(items: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut out = Vec::new();
    push(&mut out, Header::Array(Some(items.len())));
    out.extend(items.iter().flat_map(AsRef::as_ref));
    out
}

fn merge_maps(
    whole: &[Entry<'_>],
    shown: &[Entry<'_>],
    edited: &[Entry<'_>],
) -> Result<Vec<u8>, CodecError> {
    let [in_whole, in_shown, in_edited] =
        [whole, shown, edited].map(|it| HashMap::from_iter(it.iter().copied()));
    let hidden = Vec::from_iter(
        whole
            .iter()
            .filter(|(key, _)| !in_shown.contains_key(key) && !in_edited.contains_key(key)),
    );
    let mut out = Vec::new();
    push(&mut out, Header::Map(Some(hidden.len() + edited.len())));
    for &(key, value) in hidden {
        out.extend([key, value].concat());
    }
    for &(key, value) in edited {
        out.extend(key);
        match in_whole.get(key).zip(in_shown.get(key)) {
            Some((whole, shown)) => out.extend(merge(whole, shown, value)?),
            None => out.extend(value),
        }
    }
    Ok(out)
}

/// For each item of an edited list, the place in the old list from which it came. Only values show this, so it is a guess.
fn origins(old: &[&[u8]], new: &[&[u8]]) -> Result<Vec<Option<usize>>, CodecError> {
    if old.len() == new.len() {
        let (old, new) = (fields_of_each(old)?, fields_of_each(new)?);
        let shared = old.iter().chain(&new).map(Vec::len).min().unwrap_or(0);
        if let Some(origins) = (0..shared).find_map(|field| origins_by_id(&old, &new, field)) {
            return Ok(origins);
        }
    }
    Ok(origins_by_value(old, new))
}

fn fields_of_each<'a>(items: &[&'a [u8]]) -> Result<Vec<Vec<&'a [u8]>>, CodecError> {
    let fields = |item| match Parts::of(item)? {
        Parts::Array(fields) => Ok(fields),
        Parts::Map(entries) => Ok(entries.into_iter().map(|(_, value)| value).collect()),
        Parts::None => Ok(Vec::new()),
    };
    items.iter().copied().map(fields).collect()
}

/// `None` unless this field is like an id: each item has a value of its own in it, and the edit kept them all.
fn origins_by_id(
    old: &[Vec<&[u8]>],
    new: &[Vec<&[u8]>],
    field: usize,
) -> Option<Vec<Option<usize>>> {
    let mut places = HashMap::from_iter(old.iter().map(|it| it[field]).zip(0..));
    new.iter()
        .map(|it| places.remove(it[field]).map(Some))
        .collect()
}

fn origins_by_value(old: &[&[u8]], new: &[&[u8]]) -> Vec<Option<usize>> {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = tails.take_while(|(a, b)| a == b).count();
    let (old_middle, new_middle) = (head..old.len() - tail, head..new.len() - tail);
    let mut origins = Vec::from_iter((0..head).map(Some));
    origins.resize(new_middle.end, None);
    origins.extend((old_middle.end..old.len()).map(Some));

    // Equal items have moved, and kept their order. If there are more or fewer of them, it is unclear which is which.
    let mut places = HashMap::<&[u8], [Vec<usize>; 2]>::default();
    old_middle.for_each(|at| places.entry(old[at]).or_default()[0].push(at));
    new_middle.for_each(|at| places.entry(new[at]).or_default()[1].push(at));
    let (mut went, mut came) = (Vec::new(), Vec::new());
    for [from, to] in places.into_values() {
        if from.len() == to.len() {
            from.into_iter()
                .zip(to)
                .for_each(|(from, to)| origins[to] = Some(from));
        } else {
            went.extend(from);
            came.extend(to);
        }
    }

    // Of the rest, one that stands in another's place is that one edited, unless the list has grown or shrunk.
    if old.len() == new.len() {
        let went = HashSet::from_iter(went);
        came.retain(|at| went.contains(at));
        came.into_iter().for_each(|at| origins[at] = Some(at));
    }
    origins
}
