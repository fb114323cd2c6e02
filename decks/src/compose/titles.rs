//! Slides' titles, from the paper's headings.

use paperdeck_data::Topic;

use super::index::Index;
use super::plan::Sheet;

/// Under another heading, these say too little by themselves.
const VAGUE: &str = "overview, motivation, background, definition, definitions, results, result, setup, \
    settings, details, discussion, analysis, model, method, methods, approach, approaches, data, \
    statistics, summary, training, evaluation, example, examples, introduction, mapping, systems";
const LONGEST: usize = 64;
const THIS_WORK: &str = "This Work";

pub fn of(sheets: &[Sheet<'_>], index: &Index) -> Vec<String> {
    let mut titles: Vec<String> = Vec::new();
    for sheet in sheets {
        let mut title = shared_heading(sheet, index)
            .or_else(|| both_headings(sheet, index, <[_]>::first))
            .or_else(|| main_heading(sheet, index))
            .unwrap_or_else(|| sheet.topic.heading());
        let is_other_topics = sheets
            .iter()
            .zip(&titles)
            .any(|it| it.0.topic != sheet.topic && *it.1 == title);
        if is_other_topics {
            title = format!("{}: {title}", sheet.topic.heading());
        }
        if titles.contains(&title) {
            title = in_place_of(&title, sheet, index, &titles).unwrap_or(title);
        }
        titles.push(title);
    }
    let marked =
        (titles.iter().enumerate()).map(|(at, title)| match titles[..at].contains(title) {
            true => format!("{title} (continued)"),
            false => title.clone(),
        });
    marked.collect()
}

/// For a slide whose title is `taken`: a new one, or one that continues the slide before.
fn in_place_of(
    taken: &str,
    sheet: &Sheet<'_>,
    index: &Index,
    earlier: &[String],
) -> Option<String> {
    let previous = earlier.last()?;
    // Once an introduction has turned to the paper itself, it stays there.
    let stays = previous == THIS_WORK && sheet.topic == Topic::Introduction;
    let others = [
        by_content(sheet).map(str::to_owned),
        both_headings(sheet, index, <[_]>::last),
        main_heading(sheet, index),
        stays.then(|| previous.clone()),
    ];
    let mut others = others.into_iter().flatten();
    others.find(|it| it != taken && (it == previous || !earlier.contains(it)))
}

/// The deepest heading that all of the slide's bullets stand under.
fn shared_heading(sheet: &Sheet<'_>, index: &Index) -> Option<String> {
    let units = sheet
        .points
        .iter()
        .map(|it| index.unit_of(it.sentence))
        .chain([&index.units[sheet.unit]]);
    let paths = units
        .filter(|it| it.topic == Some(sheet.topic))
        .map(|it| &it.headings[..]);
    let shared =
        paths.reduce(|a, b| &a[..a.iter().zip(b).take_while(|it| it.0 == it.1).count()])?;
    named(shared)
}

/// The last of `path`, with its parent if it needs one.
fn named(path: &[String]) -> Option<String> {
    match path {
        [.., parent, own]
            if VAGUE.split(", ").any(|it| it.eq_ignore_ascii_case(own))
                && parent.len() + own.len() < LONGEST
                && !parent.contains(own.as_str()) =>
        {
            Some(format!("{parent}: {own}"))
        }
        _ => path.last().cloned(),
    }
}

/// For a slide that two sections share. `level` takes one of a bullet's headings.
fn both_headings(
    sheet: &Sheet<'_>,
    index: &Index,
    level: fn(&[String]) -> Option<&String>,
) -> Option<String> {
    let headings = paths(sheet, index).map(|it| level(it?));
    let mut headings: Vec<_> = headings.collect::<Option<_>>()?;
    headings.dedup();
    match headings[..] {
        [a, b] if a.len() + b.len() < LONGEST => Some(format!("{a} / {b}")),
        _ => None,
    }
}

/// The deepest heading that more than half of the slide's bullets stand under.
fn main_heading(sheet: &Sheet<'_>, index: &Index) -> Option<String> {
    let paths: Vec<_> = paths(sheet, index).flatten().collect();
    let starts = (paths.iter()).flat_map(|path| (1..=path.len()).map(|depth| &path[..depth]));
    let common = starts.filter(|start| {
        2 * paths.iter().filter(|it| it.starts_with(start)).count() > sheet.points.len()
    });
    named(common.max_by_key(|it| it.len())?)
}

/// Each bullet's headings, or none if it is from outside the slide's topic.
fn paths<'a>(sheet: &'a Sheet<'_>, index: &'a Index) -> impl Iterator<Item = Option<&'a [String]>> {
    let units = sheet.points.iter().map(|it| index.unit_of(it.sentence));
    units.map(|it| (it.topic == Some(sheet.topic)).then_some(&it.headings[..]))
}

/// A second slide of an introduction is mostly about the paper itself, and of a conclusion about
/// what is left to do.
fn by_content(sheet: &Sheet<'_>) -> Option<&'static str> {
    let mostly = |words: &[&str]| {
        let has = |text: &str| {
            text.split(' ')
                .any(|word| words.iter().any(|it| it.eq_ignore_ascii_case(word)))
        };
        2 * sheet.points.iter().filter(|it| has(&it.text)).count() > sheet.points.len()
    };
    match sheet.topic {
        Topic::Introduction if mostly(&["we", "our", "paper", "study", "present", "proposed"]) => {
            Some(THIS_WORK)
        }
        Topic::Conclusion if mostly(&["future", "plan", "will", "further"]) => Some("Future Work"),
        _ => None,
    }
}
