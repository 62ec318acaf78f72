//! Results go to standard output, and remarks about them to standard error.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::api::{Created, LogLine};
use serde::Serialize;

use crate::arguments::Format;
use crate::{Error, status_line};

const WIDEST_PADDED: usize = 80;

pub fn print(text: impl Display) -> Result<(), Error> {
    write_out(&printable(&format!("{text}\n")))
}

pub fn remark(text: impl Display) {
    status_line::erase();
    let _ = io::stderr().write_all(printable(&format!("{text}\n")).as_bytes());
}

pub fn json(value: &impl Serialize) -> Result<(), Error> {
    let text = serde_json::to_string_pretty(value).map_err(|error| Error::Output(error.into()))?;
    write_out(&(text + "\n"))
}

/// An array that is printed as it grows, one item a line.
#[derive(Default)]
pub struct JsonArray {
    has_begun: bool,
}

impl JsonArray {
    pub fn extend(&mut self, items: &[impl Serialize]) -> Result<(), Error> {
        let mut text = String::new();
        for item in items {
            text += if std::mem::replace(&mut self.has_begun, true) {
                ",\n"
            } else {
                "[\n"
            };
            text += &serde_json::to_string(item).map_err(|error| Error::Output(error.into()))?;
        }
        write_out(&text)?;
        io::stdout().flush().map_err(Error::Output)
    }

    pub fn end(self) -> Result<(), Error> {
        write_out(if self.has_begun { "\n]\n" } else { "[]\n" })
    }
}

/// As a JSON array, or as a table with a row for each item.
pub fn list<T: Serialize, const N: usize>(
    format: Format,
    items: Vec<T>,
    headings: [&str; N],
    row: impl FnMut(T) -> [String; N],
) -> Result<(), Error> {
    match format.json {
        true => json(&items),
        false => table(headings, items.into_iter().map(row)),
    }
}

/// The id of what was made, for a script to keep.
pub fn created(format: Format, id: i64) -> Result<(), Error> {
    match format.json {
        true => json(&Created { id }),
        false => print(id),
    }
}

pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Result<(), Error> {
    let rows: Vec<_> = [headings.map(str::to_owned)]
        .into_iter()
        .chain(rows)
        .collect();
    print_rows(&rows, &widths(&rows))
}

pub fn widths(rows: &[impl AsRef<[String]>]) -> Vec<usize> {
    let widest = |column: usize| {
        rows.iter()
            .map(|row| row.as_ref()[column].chars().count())
            .max()
    };
    let columns = rows.first().map_or(0, |row| row.as_ref().len());
    (0..columns).filter_map(widest).collect()
}

pub fn print_rows(rows: &[impl AsRef<[String]>], widths: &[usize]) -> Result<(), Error> {
    let mut text = String::new();
    for row in rows {
        let start = text.len();
        for (cell, &width) in row.as_ref().iter().zip(widths) {
            match cell.contains(['\r', '\n']) {
                true => text += &cell.replace(['\r', '\n'], " "),
                false => text += cell,
            }
            let padding = width
                .min(WIDEST_PADDED)
                .saturating_sub(cell.chars().count());
            text.extend(std::iter::repeat_n(' ', padding + 2));
        }
        text.truncate(start + text[start..].trim_end().len());
        text.push('\n');
    }
    write_out(&printable(&text))
}

pub fn log_lines(lines: &[LogLine]) -> String {
    let zone = TimeZone::system();
    let lines = lines.iter().map(
        |LogLine {
             event_name, event, ..
         }| {
            let time = zone.to_datetime(event.time).strftime("%F %T%.3f");
            // Indented, so that a message cannot pass for a line of its own.
            let message = event.message.trim_end().replace('\n', "\n    ");
            format!(
                "{time}  {:12}  {message}",
                event_name.trim_start_matches("On")
            )
        },
    );
    lines.collect::<Vec<_>>().join("\n")
}

pub fn time(time: Timestamp) -> String {
    TimeZone::system()
        .to_datetime(time)
        .strftime("%F %T")
        .to_string()
}

pub fn span(from: Timestamp, to: Timestamp) -> String {
    let span = Duration::try_from(to.duration_since(from)).unwrap_or_default();
    match span.as_secs() {
        0 => format!("{} ms", span.as_millis()),
        1..60 => format!("{:.1} s", span.as_secs_f64()),
        seconds => format!(
            "{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        ),
    }
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

pub fn yes_or_no(is: bool) -> String {
    if is { "yes" } else { "no" }.to_owned()
}

/// The master leaves out a value that is sensitive.
pub fn or_hidden(value: Option<String>) -> String {
    value.unwrap_or_else(|| "(sensitive)".to_owned())
}

/// Messages quote users' data, which must not be able to steer a terminal.
fn printable(text: &str) -> Cow<'_, str> {
    // In UTF-8, the control characters past ASCII begin with 0xC2.
    let is_suspect = |byte| matches!(byte, ..b'\t' | 0x0B..b' ' | 0x7F | 0xC2);
    if !text.bytes().fold(false, |any, own| any | is_suspect(own)) {
        return text.into();
    }
    let is_unsafe = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    (text.replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}")).into()
}

fn write_out(text: &str) -> Result<(), Error> {
    status_line::erase();
    io::stdout()
        .write_all(text.as_bytes())
        .map_err(Error::Output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_never_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\r\tb\r\n"), "a\u{fffd}[2J\u{fffd}\tb\n");
        for letter in ('\0'..='\u{200}').filter(|own| !matches!(own, '\n' | '\t')) {
            let text = letter.to_string();
            assert_eq!(printable(&text) != text, letter.is_control(), "{letter:?}");
        }
    }

    #[test]
    fn spans_take_the_unit_that_suits_them() {
        let of = |milliseconds| {
            span(
                Timestamp::UNIX_EPOCH,
                Timestamp::from_millisecond(milliseconds).unwrap(),
            )
        };
        assert_eq!(
            [of(12), of(1500), of(3_723_000), of(-1)],
            ["12 ms", "1.5 s", "1:02:03", "0 ms"]
        );
    }
}
