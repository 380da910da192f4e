//! The tables that every front end gives as answers.

use std::iter::repeat_n;

use prefrank::device::Device;
use prefrank::{
    Ask, Cause, Comparison, Entry, Error, Explanation, Figure, List, Model, Ranking, Result, Rules,
};

use crate::Frame;

/// About how many rows are computed before some are handed on.
const FRAME_ROWS: usize = 1 << 17;
/// About that many rows of result pages.
const FRAME_LISTS: usize = FRAME_ROWS / 25;
/// Fewer users at a time would starve the matrix product.
const LEAST_USERS: usize = 256;
/// Memory comes before that, where lists are very long.
const MOST_ROWS: usize = 1 << 22;

/// `user,rank,item,score,source`, a frame at a time and at least one. Like every table of lists, it
/// ends in `slot_probability` if they explore.
pub fn recommendations<'a>(
    ask: &'a Ask<'a>,
    users: &'a [impl AsRef<str>],
) -> impl Iterator<Item = Result<Frame<'a>>> {
    let k = ask.longest().max(1);
    let chunks = users.chunks((FRAME_ROWS / k).max(LEAST_USERS).min(MOST_ROWS.div_ceil(k)));
    let chunks = chunks.chain(users.is_empty().then_some(users));
    chunks.map(|users| Ok(lists(users, &ask.recommend(users), ask)))
}

/// [`recommendations`], made on `device` if there is one.
pub fn recommendations_on<'a>(
    device: Option<&'a dyn Device>,
    ask: &'a Ask<'a>,
    users: &'a [impl AsRef<str>],
) -> Result<Box<dyn Iterator<Item = Result<Frame<'a>>> + 'a>> {
    Ok(match device.map(|device| ask.on(device)).transpose()? {
        Some(on_device) if !users.is_empty() => Box::new(
            users
                .chunks(on_device.batch())
                .map(move |users| Ok(lists(users, &on_device.recommend(users)?, ask))),
        ),
        _ => Box::new(recommendations(ask, users)),
    })
}

/// A notice about those of `users` that the model lacks, if there are any.
pub fn unknown_users<'a>(
    model: &Model,
    users: impl IntoIterator<Item = &'a String>,
) -> Option<String> {
    let mut unknown = users.into_iter().filter(|id| model.users().code(id).is_none());
    let first = unknown.next()?;
    Some(match unknown.count() {
        0 => format!("the user {first:?} is not in the model"),
        more => format!("{} users are not in the model, {first:?} first", more + 1),
    })
}

fn lists<'a>(users: &'a [impl AsRef<str>], lists: &[List<'a>], ask: &Ask) -> Frame<'a> {
    let entries: Vec<&[Entry]> = lists.iter().map(|list| &list.entries[..]).collect();
    let sources = lists.iter().flat_map(|list| repeat_n(list.source.name(), list.entries.len()));
    let frame = ranked(["user", "item"], users, &entries, ask.offset()).text("source", sources);
    with_chances(
        frame,
        ask.explores(),
        entries.iter().copied().flatten().map(|entry| entry.slot_probability),
    )
}

fn with_chances(frame: Frame<'_>, explores: bool, chances: impl Iterator<Item = f32>) -> Frame<'_> {
    if explores { frame.single("slot_probability", chances) } else { frame }
}

/// `list,rank,item,score`, and `probability` if `calibrated`; a frame at a time and at least one.
pub fn rankings<'a>(
    &Rules { offset, explore, .. }: &Rules,
    lists: &'a [Ranking<'a>],
    calibrated: bool,
) -> impl Iterator<Item = Result<Frame<'a>>> + use<'a> {
    let chunks = lists.chunks(FRAME_LISTS).chain(lists.is_empty().then_some(lists));
    chunks.map(move |lists| {
        let entries = || lists.iter().flat_map(|list| &list.entries);
        let frame = Frame::new()
            .text("list", lists.iter().flat_map(|list| repeat_n(list.list, list.entries.len())))
            .integer("rank", lists.iter().flat_map(|list| ranks(offset, list.entries.len())))
            .text("item", entries().map(|entry| entry.id))
            .single("score", entries().map(|entry| entry.score));
        let chances = entries().map(|entry| entry.probability.unwrap_or(f32::NAN));
        let frame = if calibrated { frame.single("probability", chances) } else { frame };
        Ok(with_chances(frame, explore.is_some(), entries().map(|entry| entry.slot_probability)))
    })
}

/// `query,rank,item,score`, and a notice for each item that has no list.
pub fn similar<'a>(
    ask: &Ask<'a>,
    items: &'a [impl AsRef<str>],
) -> Result<(Frame<'a>, Vec<String>)> {
    Ok(for_items(["query", "item"], items, &ask.similar(items)?, ask))
}

/// The same for the items that are [taken together](Ask::together).
pub fn together<'a>(
    ask: &Ask<'a>,
    items: &'a [impl AsRef<str>],
) -> Result<(Frame<'a>, Vec<String>)> {
    Ok(for_items(["query", "item"], items, &ask.together(items)?, ask))
}

/// `item,rank,user,score`, and a notice for each item that has no list.
pub fn audience<'a>(
    ask: &Ask<'a>,
    items: &'a [impl AsRef<str>],
) -> Result<(Frame<'a>, Vec<String>)> {
    Ok(for_items(["item", "user"], items, &ask.audience(items)?, ask))
}

/// `frame` with the attributes of each row's item in further `columns`.
pub fn showing<'a>(frame: Frame<'a>, model: &'a Model, columns: &'a [String]) -> Result<Frame<'a>> {
    let items = frame.texts("item").filter(|_| !columns.is_empty()).unwrap_or_default().to_vec();
    with_attributes(frame, &items, model, columns)
}

/// `kind,name,value`: the score, any margin and probability, and then the reasons. `columns` are
/// attributes to show of the past items.
pub fn explanation<'a>(
    Explanation { score, margin, probability, reasons, .. }: &'a Explanation,
    model: &'a Model,
    columns: &'a [String],
) -> Result<Frame<'a>> {
    let totals = [("score", Some(*score)), ("margin", *margin), ("probability", *probability)];
    let totals = totals.into_iter().filter_map(|(kind, value)| Some((kind, "", value?)));
    let rows = totals.chain(reasons.iter().map(|it| (it.kind.name(), &*it.name, it.value)));
    let past = |(kind, name, _)| if kind == Cause::History.name() { name } else { "" };
    let frame = Frame::new()
        .text("kind", rows.clone().map(|row| row.0))
        .text("name", rows.clone().map(|row| row.1))
        .single("value", rows.clone().map(|row| row.2));
    with_attributes(frame, &rows.map(past).collect::<Vec<_>>(), model, columns)
}

fn with_attributes<'a>(
    mut frame: Frame<'a>,
    items: &[&str],
    model: &'a Model,
    columns: &'a [String],
) -> Result<Frame<'a>> {
    let table = model.item_attributes();
    for name in columns {
        let values = &table.column(name)?.values;
        // `--show name` must work in `explain`, which has a `name` of its own.
        let name = if frame.has(name) { format!("item_{name}") } else { name.clone() };
        if frame.has(&name) {
            return Err(Error::usage(format!("the result already has a column {name:?}")));
        }
        let cell = |item: &&str| values.get(table.ids().code(item)? as usize);
        let cells: Vec<&str> = items.iter().map(|item| cell(item).unwrap_or_default()).collect();
        frame = frame.text(name, cells);
    }
    Ok(frame)
}

/// `model,metric,value,low,high`.
pub fn figures(figures: &[Figure]) -> Frame<'_> {
    figures_of("model", figures)
}

/// `variant,metric,value,low,high`.
pub fn experiment(figures: &[Figure]) -> Frame<'_> {
    figures_of("variant", figures)
}

fn figures_of<'a>(whose: &'a str, figures: &'a [Figure]) -> Frame<'a> {
    Frame::new()
        .text(whose, figures.iter().map(|figure| &*figure.model))
        .text("metric", figures.iter().map(|figure| &*figure.metric))
        .double("value", figures.iter().map(|figure| figure.value))
        .double("low", figures.iter().map(|figure| figure.low))
        .double("high", figures.iter().map(|figure| figure.high))
}

/// One row a model: recall and NDCG with their intervals, AUC, coverage, the figures of shown lists
/// if there are any, and the fit's seconds.
pub fn comparison(Comparison { contenders, .. }: &Comparison) -> Frame<'_> {
    let mut frame = Frame::new().text("model", contenders.iter().map(|model| &*model.name));
    let metrics = [
        ("recall", Some(["recall_low", "recall_high"])),
        ("ndcg", Some(["ndcg_low", "ndcg_high"])),
        ("auc", None),
        ("coverage", None),
    ];
    let of_lists = [
        ("list_weighted_dcg", Some(["list_weighted_dcg_low", "list_weighted_dcg_high"])),
        ("list_ndcg", Some(["list_ndcg_low", "list_ndcg_high"])),
        ("list_mrr", None),
    ];
    let of_lists = of_lists
        .into_iter()
        .filter(|(metric, _)| contenders.iter().any(|model| model.figure(metric).is_some()));
    for (metric, interval) in metrics.into_iter().chain(of_lists) {
        let figures = contenders.iter().map(|model| model.figure(metric));
        let column =
            |of: fn(&Figure) -> f64| figures.clone().map(move |at| at.map_or(f64::NAN, of));
        let name = figures.clone().flatten().next().map_or(metric, |figure| &figure.metric);
        frame = frame.double(name, column(|figure| figure.value));
        if let Some([low, high]) = interval {
            frame = frame.double(low, column(|at| at.low)).double(high, column(|at| at.high));
        }
    }
    frame.double("seconds", contenders.iter().map(|model| (model.seconds * 1e3).round() / 1e3))
}

/// The notice for an item that has no list.
pub fn unknown_item(item: &str) -> String {
    format!("the item {item:?} is unknown: the model has learnt nothing about it")
}

fn for_items<'a>(
    names: [&'a str; 2],
    items: &'a [impl AsRef<str>],
    lists: &[Option<Vec<Entry<'a>>>],
    ask: &Ask,
) -> (Frame<'a>, Vec<String>) {
    let unknown = items.iter().zip(lists).filter(|(_, list)| list.is_none());
    let notices = unknown.map(|(item, _)| unknown_item(item.as_ref()));
    let entries: Vec<&[Entry]> =
        lists.iter().map(|list| list.as_deref().unwrap_or_default()).collect();
    let chances = entries.iter().copied().flatten().map(|entry| entry.slot_probability);
    (
        with_chances(ranked(names, items, &entries, ask.offset()), ask.explores(), chances),
        notices.collect(),
    )
}

fn ranked<'a>(
    [query, answer]: [&'a str; 2],
    queries: &'a [impl AsRef<str>],
    lists: &[&[Entry<'a>]],
    offset: usize,
) -> Frame<'a> {
    // Sized up front: a flattened iterator does not know its length.
    fn column<T, I: Iterator<Item = T>>(lists: &[&[Entry]], cells: impl Fn(usize) -> I) -> Vec<T> {
        let mut column = Vec::with_capacity(lists.iter().map(|list| list.len()).sum());
        (0..lists.len()).for_each(|at| column.extend(cells(at)));
        column
    }
    Frame::new()
        .text(query, column(lists, |at| repeat_n(queries[at].as_ref(), lists[at].len())))
        .integer("rank", column(lists, |at| ranks(offset, lists[at].len())))
        .text(answer, column(lists, |at| lists[at].iter().map(|entry| entry.id)))
        .single("score", column(lists, |at| lists[at].iter().map(|entry| entry.score)))
}

fn ranks(offset: usize, length: usize) -> impl Iterator<Item = i64> {
    (1..=length).map(move |place| (offset + place) as i64)
}
