//! What talks in every format share: slides that build up become one.

use paperdeck_data::{Document, Label, Section};

#[derive(Debug, Default)]
pub struct Slide {
    pub title: String,
    pub lines: Vec<String>,
    /// Something that tells one picture from another, for each.
    pub pictures: Vec<String>,
    /// The number that it shows. Beamer gives a frame's overlays the same one.
    pub number: Option<String>,
}

/// With `has_cover`, the first slide names the talk, and belongs to no topic.
pub fn assemble(slides: Vec<Slide>, has_cover: bool) -> Document {
    let mut sections: Vec<Section> = Vec::new();
    let mut previous: Option<Slide> = None;
    for slide in slides {
        match (sections.last_mut(), &previous) {
            (Some(section), Some(previous)) if builds_on(&slide, previous) => {
                let text = slide.lines.join("\n");
                let flat = slide.lines.join(" ");
                // What an overlay replaced was on the slide too.
                let gone = section.text.lines().filter(|line| !flat.contains(line));
                let room = MOST_LINES.saturating_sub(slide.lines.len());
                section.text = gone
                    .take(room)
                    .chain(text.lines())
                    .collect::<Vec<_>>()
                    .join("\n");
            }
            _ => sections.push(Section {
                heading: slide.title.clone(),
                text: slide.lines.join("\n"),
                ..Section::default()
            }),
        }
        previous = Some(slide);
    }
    let cover = sections.first_mut().filter(|_| has_cover);
    let title = cover.map_or_else(String::new, |cover| {
        cover.topic = Label::Pruned;
        cover.heading.clone()
    });
    sections.retain(|it| !it.heading.is_empty() || !it.text.is_empty());
    Document {
        title,
        sections,
        ..Document::default()
    }
}

/// Comparing slides is quadratic in their lines.
const MOST_LINES: usize = 500;

fn builds_on(slide: &Slide, previous: &Slide) -> bool {
    if slide.title != previous.title || previous.lines.len() > MOST_LINES {
        return false;
    }
    if slide.number.is_some() && slide.number == previous.number {
        return true;
    }
    if previous.lines.is_empty() {
        let kept = previous
            .pictures
            .iter()
            .take(MOST_LINES)
            .filter(|it| slide.pictures.contains(it));
        return 5 * kept.count() >= 4 * previous.pictures.len().min(MOST_LINES);
    }
    // Two tables of results share their labels, so a number counts for as much as a long word.
    let weight = |line: &String| line.len() + 4 * line.matches(char::is_numeric).count();
    let flat = slide.lines.join(" ");
    let kept: usize = previous
        .lines
        .iter()
        .filter(|line| flat.contains(line.as_str()))
        .map(weight)
        .sum();
    5 * kept >= 4 * previous.lines.iter().map(weight).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Slides are `title:line,line`.
    fn assembled(slides: &str) -> String {
        let slides = slides.split('|').map(|slide| {
            let (title, lines) = slide.split_once(':').unwrap();
            let lines = lines.split_terminator(',').map(String::from).collect();
            Slide {
                title: title.into(),
                lines,
                ..Slide::default()
            }
        });
        let sections = assemble(slides.collect(), false).sections.into_iter();
        let slides: Vec<_> = sections
            .map(|it| format!("{}:{}", it.heading, it.text.replace('\n', ",")))
            .collect();
        slides.join("|")
    }

    #[test]
    fn overlays_merge_and_namesakes_do_not() {
        assert_eq!(
            assembled("Aim:|Aim:one|Aim:one,two|Aim:one,two and three"),
            "Aim:one,two and three"
        );
        for distinct in [
            "Results:It is fast|Results:It is small",
            "Results:Our system,41.2|Results:Our system,37.9",
            "Aim:one|Plan:one,two",
        ] {
            assert_eq!(assembled(distinct), distinct);
        }
    }
}
