//! Error and truncation dispositions: what becomes of a row that cannot be computed.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_array::{ArrayRef, Int32Array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use expression::{Cause, DataType, Outcome, RowFailure};
use package::Disposition;

use super::batch::Batch;
use super::component::{Note, Outlet};
use super::error::{Fault, Refusal};
use super::schema::Field;
use super::site::Site;

/// What to do when one column or condition fails.
pub struct Rule {
    /// Such as `column "Price"`.
    pub subject: String,
    pub on_error: Disposition,
    pub on_truncation: Disposition,
    /// For `ErrorColumn`.
    pub column_number: i32,
}

/// A component's rules, and its error output.
pub struct Rules {
    rules: Vec<Rule>,
    /// `None` where no path leads from it.
    error_output: Option<usize>,
    /// Whether `ErrorCode` and `ErrorColumn` come before the other columns there.
    has_codes_first: bool,
    code_of: fn(Cause) -> i32,
}

/// Applies the rules in one run, and counts the rows that they spared.
pub struct Triage<'a> {
    rules: &'a Rules,
    counts: Vec<Counts>,
}

#[derive(Default)]
struct Counts {
    ignored: AtomicU64,
    redirected: AtomicU64,
}

/// The rows of one batch that cannot go on, each with the first rule that stopped it.
pub struct Rejects<'a> {
    triage: &'a Triage<'a>,
    /// By row, as far as the last that is rejected: its place in `reasons`.
    rows: Vec<Option<u32>>,
    reasons: Vec<(usize, Reason)>,
}

enum Reason {
    Value(Cause),
    /// An error with its `ErrorCode` and its words.
    Other(i32, String),
}

impl Rule {
    /// With the dispositions of the output column.
    pub fn of_field(field: &Field<'_>) -> Self {
        Self::of_column(field.column, field)
    }

    /// With the dispositions of `column`, which may be an input column that replaces the field.
    pub fn of_column(column: &package::Column, field: &Field<'_>) -> Self {
        Self {
            subject: field.subject(),
            on_error: column.error_disposition,
            on_truncation: column.truncation_disposition,
            column_number: field.number,
        }
    }

    fn disposition(&self, reason: &Reason) -> Disposition {
        match reason {
            Reason::Value(cause) if cause.is_truncation() => self.on_truncation,
            _ => self.on_error,
        }
    }
}

impl Rules {
    /// The error output must have `text_columns` of its own, then `ErrorCode` and `ErrorColumn`.
    pub fn new(
        site: &Site<'_>,
        rules: Vec<Rule>,
        text_columns: usize,
        code_of: fn(Cause) -> i32,
    ) -> Result<Self, Refusal> {
        let are_usual = |own: &[Field<'_>]| {
            own.len() == text_columns && own.iter().all(|field| field.data_type.is_text())
        };
        Self::with_columns(site, rules, are_usual, code_of)
    }

    /// For an error output whose columns before `ErrorCode` are not all text.
    pub fn with_columns(
        site: &Site<'_>,
        rules: Vec<Rule>,
        are_usual: impl Fn(&[Field<'_>]) -> bool,
        code_of: fn(Cause) -> i32,
    ) -> Result<Self, Refusal> {
        let mut outputs = site.outputs.iter();
        let port = outputs.find(|port| port.output.is_error && port.has_path);
        let is_special = |field: &Field<'_>, flag| {
            field.column.special_flags == flag && field.data_type == DataType::I4
        };
        let own_columns = port.filter(|port| port.output.synchronous_input.is_none());
        let first = own_columns.and_then(|port| port.fields.first());
        let has_codes_first = first.is_some_and(|first| is_special(first, 1));
        let is_usual = port.is_none_or(|port| match port.fields {
            [_, column, own @ ..] if has_codes_first => are_usual(own) && is_special(column, 2),
            [own @ .., code, column] => {
                are_usual(own) && is_special(code, 1) && is_special(column, 2)
            }
            _ => false,
        });
        if !is_usual {
            return Err(Refusal::Shape("the usual columns in its error output"));
        }
        Ok(Self {
            rules,
            error_output: port.map(|port| port.index),
            has_codes_first,
            code_of,
        })
    }

    pub fn start(&self) -> Triage<'_> {
        Triage {
            rules: self,
            counts: self.rules.iter().map(|_| Counts::default()).collect(),
        }
    }
}

impl Triage<'_> {
    pub fn rejects(&self) -> Rejects<'_> {
        Rejects {
            triage: self,
            rows: Vec::new(),
            reasons: Vec::new(),
        }
    }

    /// Sends a batch on with one computed column for each rule, which replaces the column at its
    /// position or else is added.
    pub fn derive(
        &self,
        batch: &Batch,
        outcomes: impl Iterator<Item = (Outcome, Option<usize>)>,
        output: usize,
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Fault> {
        let (mut rejects, mut derived) = (self.rejects(), batch.clone());
        for (rule, (outcome, replaces)) in outcomes.enumerate() {
            rejects.apply(rule, outcome.failures);
            match replaces {
                Some(position) => derived.columns[position] = outcome.values,
                None => derived.columns.push(outcome.values),
            }
        }
        rejects.deliver(derived, output, |_| batch.clone(), outlet)
    }

    pub fn notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        for (rule, counts) in self.rules.rules.iter().zip(&self.counts) {
            let subject = &rule.subject;
            if let rows @ 1.. = counts.ignored.load(Relaxed) {
                let text = format!("Ignored a failure of {subject} in {rows} rows.");
                notes.push(Note::information(None, text));
            }
            let (rows, number) = (counts.redirected.load(Relaxed), rule.column_number);
            let text = format!("Redirected {rows} rows for a failure of {subject}");
            notes.extend(match self.rules.error_output {
                _ if rows == 0 => None,
                Some(_) => Some(Note::information(
                    None,
                    format!("{text}, with ErrorColumn {number}."),
                )),
                None => Some(Note::warning(format!(
                    "{text}. They are lost: no path leads from the error output."
                ))),
            });
        }
        notes
    }
}

impl Rejects<'_> {
    /// Rules must be applied in the order in which SSIS would try them on a row.
    pub fn apply(&mut self, rule: usize, failures: impl IntoIterator<Item = RowFailure>) {
        let reason = |RowFailure { row, cause }| (row, Reason::Value(cause));
        self.judge(rule, failures.into_iter().map(reason));
    }

    /// For an error that is not one of a value, such as a server's. `cause` must not quote the data.
    pub fn reject(&mut self, rule: usize, row: usize, code: i32, cause: String) {
        self.judge(rule, [(row, Reason::Other(code, cause))]);
    }

    pub fn contains(&self, row: usize) -> bool {
        self.reason(row).is_some()
    }

    /// Whether the row will fail the component.
    pub fn is_fatal(&self, row: usize) -> bool {
        self.reason(row).is_some_and(|(rule, reason)| {
            self.triage.rules.rules[*rule].disposition(reason) != Disposition::RedirectRow
        })
    }

    fn reason(&self, row: usize) -> Option<&(usize, Reason)> {
        Some(&self.reasons[(*self.rows.get(row)?)? as usize])
    }

    fn in_order(&self) -> impl Iterator<Item = (usize, &(usize, Reason))> {
        (0..self.rows.len()).filter_map(|row| Some((row, self.reason(row)?)))
    }

    fn judge(&mut self, rule: usize, failures: impl IntoIterator<Item = (usize, Reason)>) {
        let mut ignored = 0;
        for (row, reason) in failures {
            if self.contains(row) {
                continue;
            }
            match self.triage.rules.rules[rule].disposition(&reason) {
                Disposition::IgnoreFailure => ignored += 1,
                _ => {
                    self.rows.resize(self.rows.len().max(row + 1), None);
                    self.rows[row] = Some(self.reasons.len() as u32);
                    self.reasons.push((rule, reason));
                }
            }
        }
        if ignored > 0 {
            self.triage.counts[rule].ignored.fetch_add(ignored, Relaxed);
        }
    }

    /// The rows, of so many, that may go on.
    pub fn spared(&self, rows: usize) -> BooleanBuffer {
        let mut spared = BooleanBufferBuilder::new(rows);
        spared.append_n(rows, true);
        for (row, _) in self.in_order() {
            spared.set_bit(row, false);
        }
        spared.finish()
    }

    /// Sends the rows of `computed` that may go on to `output`, and settles the others.
    pub fn deliver(
        self,
        computed: Batch,
        output: usize,
        as_found: impl FnOnce(&Batch) -> Batch,
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Fault> {
        if self.rows.is_empty() {
            outlet.send(output, computed);
            return Ok(());
        }
        outlet.send(output, computed.select(&self.spared(computed.rows()))?);
        self.settle(&as_found(&computed), outlet)
    }

    /// Fails for the first row that must fail the component, or else redirects the rejected rows.
    pub fn settle(self, as_found: &Batch, outlet: &mut Outlet<'_>) -> Result<(), Fault> {
        let Triage { rules, counts } = self.triage;
        let (mut codes, mut columns) = (Vec::new(), Vec::new());
        let mut redirected = vec![
            0;
            if self.rows.is_empty() {
                0
            } else {
                counts.len()
            }
        ];
        for (row, &(index, ref reason)) in self.in_order() {
            let rule = &rules.rules[index];
            let (code, cause): (_, &dyn Display) = match reason {
                Reason::Value(cause) => ((rules.code_of)(*cause), cause),
                Reason::Other(code, cause) => (*code, cause),
            };
            if rule.disposition(reason) != Disposition::RedirectRow {
                return Err(Fault::Row {
                    place: as_found.place(row),
                    subject: rule.subject.clone(),
                    cause: cause.to_string(),
                    code,
                });
            }
            redirected[index] += 1;
            codes.push(code);
            columns.push(rule.column_number);
        }
        for (counts, rows) in counts.iter().zip(redirected).filter(|(_, rows)| *rows > 0) {
            counts.redirected.fetch_add(rows, Relaxed);
        }
        if let Some(output) = rules.error_output.filter(|_| !codes.is_empty()) {
            let mut batch = as_found.select(&!&self.spared(as_found.rows()))?;
            let array = |numbers| Arc::new(Int32Array::from(numbers)) as ArrayRef;
            batch.columns.extend([array(codes), array(columns)]);
            if rules.has_codes_first {
                batch.columns.rotate_right(2);
            }
            outlet.send(output, batch);
        }
        Ok(())
    }
}
