//! The figures as text, each table under its number in the thesis.

use std::collections::BTreeMap;
use std::fmt;

use super::Stats;
use crate::Split;

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let splits: Vec<_> = self.papers.keys().map(Split::to_string).collect();
        let rules = format!("{:?}", self.rules).to_lowercase();
        writeln!(
            out,
            "{}: {} papers ({})",
            self.name,
            by_split(&self.papers),
            splits.join(" / ")
        )?;

        writeln!(
            out,
            "\nTables 3.1 and 4.1\n{:<12} {:>8} {:>8}   Tokens a slide",
            "", "Papers", "Slides"
        )?;
        for ((split, papers), stats) in self.papers.iter().zip(self.splits.values()) {
            let (slides, tokens) = (stats.slides, stats.tokens_per_slide);
            writeln!(out, "{split:<12} {papers:>8} {slides:>8}   {tokens:.1}")?;
        }

        writeln!(
            out,
            "\nTable 4.2\nSections a paper: {:.2}",
            self.sections_per_paper
        )?;
        writeln!(
            out,
            "Sentences a section: {:.2}",
            self.sentences_per_section
        )?;
        writeln!(out, "Tokens a section: {:.2}", self.tokens_per_section)?;

        writeln!(
            out,
            "\nTable 4.3\nSlides a paper: {:.2}",
            self.slides_per_paper
        )?;
        writeln!(out, "Sentences a slide: {:.2}", self.sentences_per_slide)?;
        writeln!(out, "Tokens a slide: {:.2}", self.tokens_per_slide)?;

        writeln!(out, "\nFigure 3.4: the mean share of symbols in a sentence")?;
        for (topic, stats) in &self.topics {
            let [paper, slides] =
                [stats.paper_symbol_share, stats.slide_symbol_share].map(|it| 100.0 * it);
            writeln!(
                out,
                "In the {topic}: {paper:.1}% in papers, {slides:.1}% in slides"
            )?;
        }

        writeln!(out, "\nTable 4.4 (paper) and Table 3.2 (slides)")?;
        writeln!(
            out,
            "Mean tokens by the {rules} rules, uncleaned, a missing topic counted as 0\n"
        )?;
        writeln!(out, "{:<12} {:>8} {:>8}   Pairs", "", "Paper", "Slides")?;
        writeln!(out, "{:<12} {:>8.1}", "Abstract", self.abstract_tokens)?;
        for (topic, stats) in &self.topics {
            let (paper, slides, pairs) = (
                stats.paper_tokens,
                stats.slide_tokens,
                by_split(&stats.pairs),
            );
            writeln!(
                out,
                "{:<12} {paper:>8.1} {slides:>8.1}   {pairs}",
                topic.heading()
            )?;
        }
        Ok(())
    }
}

fn by_split(counts: &BTreeMap<Split, usize>) -> String {
    let counts: Vec<_> = counts.values().map(usize::to_string).collect();
    counts.join(" / ")
}
