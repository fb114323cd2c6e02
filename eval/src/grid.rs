//! A table of text, in the notations that people paste into papers and spreadsheets.

use std::fmt::Write;

use crate::escape;

#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub caption: String,
    /// The first is the header. Each starts with its name.
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn to_text(&self) -> String {
        let width = |column: usize| self.rows.iter().map(|it| it[column].chars().count()).max();
        let mut text = format!("{}\n\n", self.caption);
        for row in &self.rows {
            for (column, cell) in row.iter().enumerate() {
                let width = width(column).unwrap_or(0);
                let _ = match column {
                    0 => write!(text, "{cell:<width$}"),
                    _ => write!(text, "  {cell:>width$}"),
                };
            }
            text.push('\n');
        }
        text
    }

    pub fn to_markdown(&self) -> String {
        let lines = self.lines(escape::markdown, " | ").into_iter();
        let mut lines: Vec<_> = lines.map(|line| format!("| {line} |\n")).collect();
        lines.insert(
            1,
            format!("|---|{}\n", "--:|".repeat(self.rows[0].len() - 1)),
        );
        format!("{}\n\n{}", escape::markdown(&self.caption), lines.concat())
    }

    /// A table that is wider than the page is scaled down.
    pub fn to_latex(&self) -> String {
        let is_ascii = self.rows.iter().flatten().all(|cell| cell.is_ascii());
        let fonts = if is_ascii {
            ""
        } else {
            ", \\usepackage{amssymb} and \\usepackage[T1]{fontenc}"
        };
        let lines = self.lines(escape::latex, " & ").into_iter();
        let mut lines: Vec<_> = lines.map(|line| format!("{line} \\\\\n")).collect();
        lines.insert(1, "\\hline\n".into());
        format!(
            "\\begin{{table}} % needs \\usepackage{{graphicx}}{fonts}\n\\centering\\small\\setlength{{\\tabcolsep}}{{3pt}}\n\\caption{{{}}}\n\\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\\begin{{tabular}}{{l{}}}\n\\hline\n{}\\hline\n\\end{{tabular}}}}\n\\end{{table}}\n",
            escape::latex(&self.caption),
            "r".repeat(self.rows[0].len() - 1),
            lines.concat(),
        )
    }

    /// Without the caption.
    pub fn to_csv(&self) -> String {
        self.lines(escape::csv, ",").join("\n") + "\n"
    }

    fn lines(&self, escape: impl Fn(&str) -> String, separator: &str) -> Vec<String> {
        let line = |row: &Vec<String>| {
            row.iter()
                .map(|it| escape(it))
                .collect::<Vec<_>>()
                .join(separator)
        };
        self.rows.iter().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_in_every_notation() {
        let rows = [["System", "F1"], ["a_b|\"c\", 5%", "1.5*"]];
        let grid = Grid {
            caption: "p < 0.05".into(),
            rows: rows.map(|it| it.map(String::from).into()).into(),
        };
        assert!(
            grid.to_markdown()
                .ends_with("|---|--:|\n| a\\_b\\|\"c\", 5% | 1.5\\* |\n")
        );
        assert!(
            grid.to_latex()
                .contains("a\\_b$|$\"c\", 5\\% & 1.5{*} \\\\\n")
        );
        assert_eq!(grid.to_csv(), "System,F1\n\"a_b|\"\"c\"\", 5%\",1.5*\n");
    }
}
