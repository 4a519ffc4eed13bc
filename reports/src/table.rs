//! Tables, for a terminal and for LaTeX.

use std::fmt;

/// Rows of text under a header. It prints with aligned columns, the first to the left.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    rows: Vec<Vec<String>>,
    /// What it shows, if its section's title does not say.
    pub(crate) title: String,
}

impl Table {
    /// A table with no rows but its header.
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Table {
        let mut table = Table::default();
        table.push(header);
        table
    }

    /// Adds a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl ToString>) {
        self.rows.push(row.into_iter().map(|cell| cell.to_string()).collect());
    }

    /// Says what the table shows. That is its caption, and names its file.
    pub fn titled(self, title: impl Into<String>) -> Table {
        Table { title: title.into(), ..self }
    }

    #[cfg(feature = "pages")]
    pub(crate) fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    /// The table as a LaTeX `tabular`, which needs no package.
    pub fn latex(&self) -> String {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(1);
        let mut text =
            format!("\\begin{{tabular}}{{l{}}}\n\\hline\n", "r".repeat(columns.max(1) - 1));
        for (index, row) in self.rows.iter().enumerate() {
            let cells: Vec<_> = row.iter().map(|cell| latex_text(cell)).collect();
            text += &format!(
                "{} \\\\\n{}",
                cells.join(" & "),
                if index == 0 { "\\hline\n" } else { "" }
            );
        }
        text + "\\hline\n\\end{tabular}\n"
    }
}

/// Text that LaTeX prints as it stands.
pub(crate) fn latex_text(text: &str) -> String {
    let spell = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // At the start of a row, these would belong to the `\\` before it.
        '[' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '|' | '<' | '>' => format!("${c}$"),
        'µ' => "$\\mu$".into(),
        '×' => "$\\times$".into(),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(spell).collect::<String>().replace("--", "-{}-")
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.chars().count())
                .max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for row in &self.rows {
            let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match column {
                0 => format!("{cell:<width$}"),
                _ => format!("  {cell:>width$}"),
            };
            writeln!(
                f,
                "{}",
                row.iter().zip(&widths).enumerate().map(pad).collect::<String>().trim_end()
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latex_keeps_text_as_text() {
        let mut table = Table::new(["a_b", "time (µs)"]);
        table.push(["[x] --y \\input{z}", "5% & ^^5c"]);
        let row = r"{[}x] -{}-y \textbackslash{}input\{z\} & 5\% \& \textasciicircum{}\textasciicircum{}5c \\";
        let lines = [r"\begin{tabular}{lr}", r"\hline", r"a\_b & time ($\mu$s) \\", r"\hline", row];
        assert_eq!(table.latex().lines().take(5).collect::<Vec<_>>(), lines);
    }
}
