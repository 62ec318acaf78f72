use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::StringViewArray;
use expression::{SharedText, TextColumn};

use super::Layout;
use super::marks::after_token;
use super::regular::RegularRows;
use super::scanner::Span;

/// Consecutive rows whose fields have been found. Any thread can turn them into columns.
pub struct Block {
    pub(super) layout: Arc<Layout>,
    pub(super) text: SharedText,
    pub(super) fields: Fields,
}

pub(super) enum Fields {
    /// With the number of the first row.
    Regular(u64, RegularRows),
    /// The spans go row by row, one for each column. A column that a row lacks is empty.
    Scanned(Vec<Row>, Vec<Span>),
}

pub(super) struct Row {
    pub number: u64,
    pub text: Range<usize>,
}

impl Block {
    pub fn rows(&self) -> usize {
        match &self.fields {
            Fields::Regular(_, rows) => rows.count(),
            Fields::Scanned(rows, _) => rows.len(),
        }
    }

    /// Each row's place in the file, counting from 1 and including headers and blank lines.
    pub fn row_numbers(&self) -> impl Iterator<Item = u64> {
        (0..self.rows()).map(|row| self.row_number(row))
    }

    /// A row as the file has it, without its delimiter.
    pub fn row_text(&self, row: usize) -> &str {
        &self.text[match &self.fields {
            Fields::Regular(_, rows) => rows.row(row),
            Fields::Scanned(rows, _) => rows[row].text.clone(),
        }]
    }

    /// Its long values keep the whole of the block's text in memory.
    pub fn column(&self, column: usize) -> StringViewArray {
        let mut values = TextColumn::with_capacity(self.rows());
        match &self.fields {
            Fields::Regular(_, rows) => {
                let spans = || rows.spans(self.text.as_bytes(), column);
                values.extend(&self.text, spans().map(Span::range));
                if rows.has_escapes(column) {
                    self.unescape_all(spans(), &mut values);
                }
            }
            Fields::Scanned(_, spans) => {
                let rows = spans.chunks_exact(self.layout.columns.len());
                let spans = rows.map(|spans| spans[column]);
                values.extend(&self.text, spans.clone().map(Span::range));
                self.unescape_all(spans, &mut values);
            }
        }
        values.finish(None)
    }

    /// For a layout with a dialect. A field in qualifiers is never taken for `null`.
    pub fn column_with_nulls(
        &self,
        column: usize,
        null: Option<&str>,
        empty_is_null: bool,
    ) -> StringViewArray {
        let escape = self.layout.dialect.and_then(|dialect| dialect.escape);
        let qualifier = self.layout.qualifier.as_deref();
        let values = (0..self.rows()).map(|row| {
            let span = self.span(row, column);
            let raw = span.of(&self.text);
            let is_qualified =
                || qualifier.is_some_and(|own| self.text[..span.start as usize].ends_with(own));
            if (empty_is_null && raw.is_empty()) || (Some(raw) == null && !is_qualified()) {
                return None;
            }
            let Some(escape) = escape.filter(|&escape| raw.contains(escape)) else {
                return Some(self.value(span));
            };
            let mut rest = raw.chars();
            let plain = std::iter::from_fn(|| match rest.next()? {
                own if own == escape => rest.next().or(Some(own)),
                own => Some(own),
            });
            Some(plain.collect())
        });
        values.collect()
    }

    pub(super) fn field(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.value(self.span(row, column))
    }

    /// False only if no field of the column is this, as the file has it.
    pub(super) fn may_have(&self, column: usize, field: &str) -> bool {
        let (Fields::Regular(_, rows), text) = (&self.fields, self.text.as_bytes()) else {
            return true;
        };
        let mut spans = rows.spans(text, column).map(Span::range);
        spans.any(|span| span.len() == field.len() && text[span] == *field.as_bytes())
    }

    #[inline(always)]
    pub(super) fn row_number(&self, row: usize) -> u64 {
        match &self.fields {
            Fields::Regular(first, _) => first + row as u64,
            Fields::Scanned(rows, _) => rows[row].number,
        }
    }

    #[inline(always)]
    pub(super) fn span(&self, row: usize, column: usize) -> Span {
        match &self.fields {
            Fields::Regular(_, rows) => rows.span(self.text.as_bytes(), row, column),
            Fields::Scanned(_, spans) => spans[row * self.layout.columns.len() + column],
        }
    }

    fn unescape_all(&self, spans: impl Iterator<Item = Span>, values: &mut TextColumn) {
        let (mut text, mut rows) = (String::new(), Vec::new());
        for (row, span) in spans.enumerate().filter(|(_, span)| span.escaped) {
            let start = text.len();
            self.unescape(span, &mut text);
            rows.push((row, start..text.len()));
        }
        if !rows.is_empty() {
            values.replace(&text.into(), rows);
        }
    }

    fn value(&self, span: Span) -> Cow<'_, str> {
        if !span.escaped {
            return span.of(&self.text).into();
        }
        let mut value = String::new();
        self.unescape(span, &mut value);
        value.into()
    }

    /// Appends the value of a field that holds doubled qualifiers.
    fn unescape(&self, span: Span, value: &mut String) {
        let mut rest = span.of(&self.text);
        while let Some(qualifier) = &self.layout.qualifier
            && let Some(end) = after_token(rest, qualifier)
        {
            value.push_str(&rest[..end]);
            // The scanner has seen that another follows.
            rest = &rest[end + qualifier.len()..];
        }
        value.push_str(rest);
    }
}
