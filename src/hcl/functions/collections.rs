use super::{Function, MANY, Needs, error, unsupported};
use crate::hcl::value::{MappingKind, SequenceKind};
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Fields, Gap, Outcome, Value, convert, limits};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use unicode_segmentation::UnicodeSegmentation;

pub const FUNCTIONS: &[Function] = &[
    Function::new("alltrue", 1..=1, |a| {
        Ok(truths(&a[0])?.iter().all(|truth| *truth).into())
    }),
    Function::new("anytrue", 1..=1, |a| {
        Ok(truths(&a[0])?.contains(&true).into())
    }),
    Function::new("chunklist", 2..=2, chunks),
    Function::new("coalesce", 1..=MANY, coalesce).needing(Needs::Outline),
    Function::new("coalescelist", 1..=MANY, coalesce_list).needing(Needs::Outline),
    Function::new("compact", 1..=1, compact).needing(Needs::Outline),
    Function::new("concat", 1..=MANY, concat).needing(Needs::Outline),
    Function::new("contains", 2..=2, |a| {
        Ok(a[0].items()?.contains(&a[1]).into())
    }),
    Function::new("distinct", 1..=1, distinct),
    Function::new("element", 2..=2, element).needing(Needs::Outline),
    Function::new("flatten", 1..=1, flatten),
    Function::new("index", 2..=2, |a| {
        ordered(&a[0])?
            .1
            .iter()
            .position(|item| *item == a[1])
            .map_or_else(|| error("no such item"), |at| Ok(at.into()))
    }),
    Function::new("keys", 1..=1, |a| {
        let (kind, fields) = keyed(&a[0])?;
        Value::sequence(kind, fields.keys().cloned().map(Value::String).collect())
    })
    .needing(Needs::Outline),
    Function::new("length", 1..=1, length).needing(Needs::Outline),
    Function::new("list", 0..=MANY, |_| {
        error("list() was removed; write tolist([...])")
    }),
    Function::new("lookup", 2..=3, lookup).needing(Needs::Outline),
    Function::new("map", 0..=MANY, |_| {
        error("map() was removed; write tomap({...})")
    }),
    Function::new("matchkeys", 3..=3, match_keys),
    Function::new("merge", 0..=MANY, merge).needing(Needs::Outline),
    Function::new("one", 1..=1, |a| match a[0].items()? {
        [] => Ok(Value::Null),
        [only] => Ok(only.clone()),
        _ => error("the list has more than one element"),
    }),
    Function::new("reverse", 1..=1, |a| {
        let kind = if matches!(a[0], Value::Sequence(SequenceKind::Tuple, _)) {
            SequenceKind::Tuple
        } else {
            SequenceKind::List
        };
        Value::sequence(kind, a[0].items()?.iter().rev().cloned().collect())
    }),
    Function::new("slice", 3..=3, slice).needing(Needs::Outline),
    Function::new("sort", 1..=1, |a| {
        let mut texts = a[0].texts()?;
        texts.sort();
        Value::string_list(texts.into_iter().map(Value::String))
    }),
    Function::new("transpose", 1..=1, transpose),
    Function::new("values", 1..=1, |a| {
        let (kind, fields) = keyed(&a[0])?;
        Value::sequence(kind, fields.values().cloned().collect())
    })
    .needing(Needs::Outline),
    Function::new("zipmap", 2..=2, zip_map).needing(Needs::Outline),
];

/// The elements of a tuple or a list.
fn ordered(value: &Value) -> Result<(SequenceKind, &[Value]), Gap> {
    match value {
        Value::Sequence(kind, measured) if *kind != SequenceKind::Set => {
            Ok((*kind, &measured.content))
        }
        other => Err(other.mismatch("a list").opaque()),
    }
}

/// The fields of a mapping, and the kind of sequence that holds its keys or values.
fn keyed(value: &Value) -> Result<(SequenceKind, &Fields), Gap> {
    let is_map = matches!(value, Value::Mapping(MappingKind::Map, _));
    Ok((
        if is_map {
            SequenceKind::List
        } else {
            SequenceKind::Tuple
        },
        value.fields().map_err(Gap::opaque)?,
    ))
}

/// A position in a collection whose elements may be any text.
fn position(value: &Value) -> Result<i64, Gap> {
    value.to_i64().map_err(|gap| gap.opaque().shaped(ANY_TEXT))
}

fn truths(list: &Value) -> Result<Vec<bool>, Gap> {
    list.items()?
        .iter()
        .map(|item| {
            if item.is_null() {
                Ok(false)
            } else {
                item.to_bool()
            }
        })
        .collect()
}

fn chunks(args: &[Value]) -> Outcome {
    let list = convert::list(args[0].items()?.to_vec())?;
    let Ok(size) = usize::try_from(args[1].to_i64()?) else {
        return error("the size is negative");
    };
    let chunks = list
        .items()?
        .chunks(if size == 0 { usize::MAX } else { size });
    let chunks = chunks.map(|chunk| Value::sequence(SequenceKind::List, chunk.to_vec()));
    Value::sequence(SequenceKind::List, chunks.collect::<Result<_, _>>()?)
}

fn coalesce(args: &[Value]) -> Outcome {
    let mut args = args.to_vec();
    convert::unify(&mut args)?;
    let crosses_folders = |arg: &Value| {
        arg.to_text().map_or_else(
            |gap| gap.shape() != ANY_SEGMENT.to_string(),
            |text| text.contains('/'),
        )
    };
    match args
        .iter()
        .find(|arg| !arg.is_null() && **arg != Value::from(""))
    {
        Some(Value::Gap(gap))
            if args
                .iter()
                .filter(|arg| !arg.is_null())
                .any(crosses_folders) =>
        {
            Err(gap.clone().opaque().shaped(ANY_TEXT))
        }
        Some(first) => first.known(),
        None => error("every argument is null or empty"),
    }
}

fn coalesce_list(args: &[Value]) -> Outcome {
    for arg in args.iter().filter(|arg| !arg.is_null()) {
        if !ordered(arg)?.1.is_empty() {
            return Ok(arg.clone());
        }
    }
    error("every argument is empty")
}

fn compact(args: &[Value]) -> Outcome {
    let mut kept = Vec::new();
    for item in args[0]
        .items()
        .map_err(Gap::opaque)?
        .iter()
        .filter(|item| !item.is_null())
    {
        match item.to_text() {
            Ok(text) if text.is_empty() => {}
            Ok(text) => kept.push(Value::String(text)),
            // It may or may not be dropped, so no position after it is known.
            Err(gap) => return Err(gap.opaque().shaped(ANY_TEXT)),
        }
    }
    Value::string_list(kept)
}

fn concat(args: &[Value]) -> Outcome {
    limits::check_size(args.iter().map(Value::bytes).sum())?;
    let lists = args
        .iter()
        .map(ordered)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|gap| gap.shaped(ANY_TEXT))?;
    let items: Vec<Value> = lists
        .iter()
        .flat_map(|(_, items)| items.iter().cloned())
        .collect();
    if lists.iter().all(|(kind, _)| *kind == SequenceKind::List)
        && let Ok(list) = convert::list(items.clone())
    {
        return Ok(list);
    }
    Value::tuple(items)
}

fn distinct(args: &[Value]) -> Outcome {
    let list = convert::list(args[0].items()?.to_vec())?;
    let mut seen = BTreeSet::new();
    Value::sequence(
        SequenceKind::List,
        list.items()?
            .iter()
            .filter(|item| seen.insert(*item))
            .cloned()
            .collect(),
    )
}

fn element(args: &[Value]) -> Outcome {
    match ordered(&args[0])?.1 {
        [] => error("the list is empty"),
        items => items[position(&args[1])?.rem_euclid(items.len() as i64) as usize].known(),
    }
}

fn flatten(args: &[Value]) -> Outcome {
    fn collect(items: &[Value], flat: &mut Vec<Value>) {
        for item in items {
            match item {
                Value::Sequence(_, inner) => collect(&inner.content, flat),
                other => flat.push(other.clone()),
            }
        }
    }
    let mut flat = Vec::new();
    collect(args[0].items()?, &mut flat);
    Value::tuple(flat)
}

fn length(args: &[Value]) -> Outcome {
    match &args[0] {
        Value::String(text) if text.len() > 1 << 16 && !text.is_ascii() => {
            unsupported("the length of a very long text")
        }
        Value::String(text) => Ok(text.graphemes(true).count().into()),
        Value::Sequence(_, measured) => Ok(measured.content.len().into()),
        Value::Mapping(_, measured) => Ok(measured.content.len().into()),
        other => Err(other.mismatch("a collection or a string").opaque()),
    }
}

fn lookup(args: &[Value]) -> Outcome {
    let key = args[1].to_text().map_err(Gap::opaque)?;
    let fields = match &args[0] {
        Value::Gap(gap) if gap.fields().contains_key(&key) => gap.fields(),
        Value::Gap(gap) => return Err(gap.clone().opaque()),
        other => other.fields()?,
    };
    match (fields.get(&key), args.get(2), fields.values().next()) {
        (Some(found), ..) => found.known(),
        (None, None, _) => error(format_args!("the map has no key `{key}`")),
        // A map's default takes the type of its elements.
        (None, Some(default), Some(sample))
            if matches!(args[0], Value::Mapping(MappingKind::Map, _)) =>
        {
            match sample {
                _ if default.is_null() => Ok(Value::Null),
                Value::String(_) => default.to_text().map(Value::String),
                Value::Number(_) => default.to_number().map(Value::Number),
                Value::Bool(_) => default.to_bool().map(Value::Bool),
                _ => default.known(),
            }
        }
        (None, Some(default), _) => default.known(),
    }
}

fn match_keys(args: &[Value]) -> Outcome {
    let (values, keys) = (args[0].items()?, args[1].items()?);
    if values.len() != keys.len() {
        return error("the keys and values have different lengths");
    }
    let mut both = [keys, args[2].items()?].concat();
    convert::unify(&mut both)?;
    let wanted: BTreeSet<&Value> = both[keys.len()..].iter().collect();
    let values = convert::list(values.to_vec())?;
    let matched = values
        .items()?
        .iter()
        .zip(&both)
        .filter(|(_, key)| wanted.contains(key));
    Value::sequence(
        SequenceKind::List,
        matched.map(|(value, _)| value.clone()).collect(),
    )
}

/// What comes after an unknown argument is known all the same.
fn merge(args: &[Value]) -> Outcome {
    let (mut merged, mut unknown) = (Fields::new(), None);
    for arg in args {
        match arg {
            Value::Null => {}
            Value::Gap(gap) => (merged, unknown) = (gap.fields().clone(), Some(gap.clone())),
            other => merged.extend(other.fields()?.clone()),
        }
    }
    match unknown {
        Some(gap) => Err(gap.opaque().with_fields(merged)),
        None if !args.is_empty()
            && args
                .iter()
                .all(|arg| matches!(arg, Value::Mapping(MappingKind::Map, _))) =>
        {
            let alike = merged.values().zip(merged.values().skip(1));
            let alike = alike
                .into_iter()
                .all(|(a, b)| std::mem::discriminant(a) == std::mem::discriminant(b));
            Value::mapping(
                if alike {
                    MappingKind::Map
                } else {
                    MappingKind::Object
                },
                merged,
            )
        }
        None => Value::object(merged),
    }
}

fn slice(args: &[Value]) -> Outcome {
    let (kind, items) = ordered(&args[0])?;
    let bounds = usize::try_from(position(&args[1])?)
        .ok()
        .zip(usize::try_from(position(&args[2])?).ok());
    match bounds.and_then(|(start, end)| items.get(start..end)) {
        Some(items) => Value::sequence(kind, items.to_vec()),
        None => error("the slice is out of range"),
    }
}

fn transpose(args: &[Value]) -> Outcome {
    let mut flipped: BTreeMap<Rc<str>, Vec<Value>> = BTreeMap::new();
    for (key, list) in args[0].fields()? {
        for text in list.texts()? {
            flipped
                .entry(text)
                .or_default()
                .push(Value::String(key.clone()));
        }
    }
    let fields = flipped
        .into_iter()
        .map(|(key, keys)| Ok((key, Value::string_list(keys)?)));
    Value::mapping(MappingKind::Map, fields.collect::<Result<_, Gap>>()?)
}

fn zip_map(args: &[Value]) -> Outcome {
    let (keys, (kind, values)) = (
        args[0]
            .texts()
            .map_err(|gap| gap.opaque().shaped(ANY_TEXT))?,
        ordered(&args[1])?,
    );
    if keys.len() != values.len() {
        return error("the keys and values have different lengths");
    }
    let kind = if kind == SequenceKind::List {
        MappingKind::Map
    } else {
        MappingKind::Object
    };
    Value::mapping(kind, keys.into_iter().zip(values.iter().cloned()).collect())
}
