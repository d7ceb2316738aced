//! Columns of plain text.

use std::fmt::{self, Display};

pub struct Table {
    /// Columns of words come first and align left. The rest hold figures and align right.
    word_columns: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(words: &[&str], figures: &[&str]) -> Self {
        let headings = words.iter().chain(figures).map(|&heading| heading.to_owned()).collect();
        Self { word_columns: words.len(), rows: vec![headings] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Drops each column in which every row has only this text.
    pub fn without_columns_of(mut self, text: &str) -> Self {
        for column in (self.word_columns..self.rows[0].len()).rev() {
            if self.rows[1..].iter().all(|row| row[column] == text) {
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        for row in &self.rows {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let padding = " ".repeat(width - cell.chars().count());
                if column < self.word_columns { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
            });
            writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
