//! Reads numbers as a locale writes them.

use std::cmp::Ordering;

use arrow_array::builder::make_view;

use super::plain_number::plain;
use crate::exact::{self, Rounding};
use crate::family::Family;
use crate::kernel::text::{trimmed_end, trimmed_start};
use crate::locale::Conventions;
use crate::{Cause, DataType};

const NOT_A_NUMBER: Cause = Cause::Unreadable("a number as the locale writes it");
const NOT_WHOLE: Cause = Cause::Unreadable("a whole number");

pub(super) struct NumberReader {
    to: DataType,
    scale: u8,
    is_integer: bool,
    conventions: &'static Conventions,
    fast_parse: bool,
    /// The number being read, in the form that [`read_decimal`] takes.
    normal: String,
}

impl NumberReader {
    pub fn new(to: DataType, conventions: &'static Conventions, fast_parse: bool) -> Self {
        Self {
            to,
            scale: to.scale(),
            is_integer: to.family() == Family::Integer,
            conventions,
            fast_parse,
            normal: String::new(),
        }
    }

    /// Here and for a float, `view` is Arrow's view of the text.
    #[inline(always)]
    pub fn exact(&mut self, text: &str, view: u128) -> Result<i128, Cause> {
        match plain(text.as_bytes(), view, self.conventions.point) {
            Some((value, None)) if self.is_integer => Ok(value.into()),
            Some((value, scale)) if !self.is_integer && scale.unwrap_or(0) <= self.scale => {
                let scale = scale.unwrap_or(0);
                exact::rescale(value.into(), scale, self.scale, Rounding::TowardZero)
            }
            _ => self.unusual_exact(text),
        }
    }

    #[inline(never)]
    fn unusual_exact(&mut self, text: &str) -> Result<i128, Cause> {
        if let Some((text, view)) = without_padding(text) {
            return self.exact(text, view);
        }
        if !self.fast_parse {
            self.normalize(text).ok_or(NOT_A_NUMBER)?;
            return read_decimal(&self.normal, self.to);
        }
        match text.trim_matches([' ', '\t']) {
            "" if !text.is_empty() => Ok(0),
            digits => digits.parse().map_err(|_| NOT_WHOLE),
        }
    }

    #[inline(always)]
    pub fn float(&mut self, text: &str, view: u128) -> Result<f64, Cause> {
        let plain = plain(text.as_bytes(), view, self.conventions.point);
        match plain.map(|(value, scale)| (value, scale.unwrap_or(0))) {
            Some((value, scale)) if self.to == DataType::R8 => {
                Ok(exact::to_float(value.into(), scale))
            }
            // Both numbers are exact as singles, so the division is the only rounding.
            Some((value, scale @ ..=10)) if value != 0 && value.abs() < 1 << 24 => {
                Ok((value as f32 / exact::power(scale) as i64 as f32).into())
            }
            _ => self.unusual_float(text),
        }
    }

    #[inline(never)]
    fn unusual_float(&mut self, text: &str) -> Result<f64, Cause> {
        if let Some((text, view)) = without_padding(text) {
            return self.float(text, view);
        }
        self.normalize(text).ok_or(NOT_A_NUMBER)?;
        let value = match self.to {
            DataType::R4 => self.normal.parse::<f32>().map(f64::from),
            _ => self.normal.parse(),
        };
        value.map_err(|_| NOT_A_NUMBER)
    }

    pub fn boolean(&mut self, text: &str) -> Result<bool, Cause> {
        match text.trim_ascii() {
            "1" => Ok(true),
            "0" => Ok(false),
            word if word.eq_ignore_ascii_case("true") => Ok(true),
            word if word.eq_ignore_ascii_case("false") => Ok(false),
            number => match self.unusual_float(number) {
                Ok(number) => Ok(number != 0.0),
                Err(_) => Err(Cause::Unreadable("True, False or a number")),
            },
        }
    }

    fn normalize(&mut self, text: &str) -> Option<()> {
        let (is_negative, body) = self.without_sign(text)?;
        let (mantissa, exponent) = body.split_at(body.find(['e', 'E']).unwrap_or(body.len()));
        let point = char::from(self.conventions.point);
        let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, ""));
        self.normal.clear();
        self.normal.push(if is_negative { '-' } else { '+' });
        self.push_groups(whole)?;
        self.normal.extend([".", fraction, exponent]);
        (is_digits(fraction) && whole.len() + fraction.len() > 0).then_some(())
    }

    /// Takes off spaces, the currency symbol, and a sign before, after or as parentheses.
    fn without_sign<'a>(&self, text: &'a str) -> Option<(bool, &'a str)> {
        let currency = self.conventions.currency;
        let without_currency = |text: &'a str| {
            let text = text.trim();
            let stripped = text.strip_prefix(currency).or(text.strip_suffix(currency));
            stripped.map_or(text, str::trim)
        };
        let text = without_currency(text);
        let in_parentheses = text
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        let negative = in_parentheses
            .or(text.strip_prefix('-'))
            .or(text.strip_suffix('-'));
        let body = negative
            .or(text.strip_prefix('+'))
            .or(text.strip_suffix('+'));
        let body = body.map_or(text, without_currency);
        (!body.is_empty()).then_some((negative.is_some(), body))
    }

    /// Windows skips a separator anywhere, and so reads a German 1,5 as an English 15. Here the
    /// groups must be thousands, or India's lakhs.
    fn push_groups(&mut self, whole: &str) -> Option<()> {
        let separator = self.conventions.group;
        let mut groups = whole.split(|character| {
            separator
                == Some(match character {
                    '\u{A0}' | '\u{202F}' => ' ',
                    '’' => '\'',
                    other => other,
                })
        });
        let first = groups.next()?;
        let mut last = None;
        self.normal.push_str(first);
        for group in groups {
            (2..=3).contains(&group.len()).then_some(())?;
            self.normal.push_str(group);
            last = Some(group);
        }
        let leads_well = (1..=3).contains(&first.len()) && !first.starts_with('0');
        let is_grouped_well = last.is_none_or(|last| last.len() == 3 && leads_well);
        (is_grouped_well && is_digits(&self.normal[1..])).then_some(())
    }
}

/// What is between the spaces of a column of fixed width, with its view.
fn without_padding(text: &str) -> Option<(&str, u128)> {
    let value = trimmed_end(trimmed_start(text));
    let is_padded = (1..text.len()).contains(&value.len());
    is_padded.then(|| (value, make_view(value.as_bytes(), 0, 0)))
}

/// Reads a sign, digits, a point and an exponent, at the scale of an integer or decimal type.
pub(crate) fn read_decimal(text: &str, to: DataType) -> Result<i128, Cause> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let exponent: i32 = exponent.parse().map_err(|_| NOT_A_NUMBER)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if !is_digits(whole) || !is_digits(fraction) || whole.len() + fraction.len() == 0 {
        return Err(NOT_A_NUMBER);
    }

    let mut digits = whole
        .bytes()
        .chain(fraction.bytes())
        .map(|byte| byte - b'0');
    let kept = whole.len() as i64 + i64::from(exponent) + i64::from(to.scale());
    let mut value: i128 = 0;
    for _ in 0..kept {
        let digit = match digits.next() {
            None if value == 0 => break,
            digit => digit.unwrap_or(0),
        };
        let longer = exact::product(value, 10).and_then(|tens| tens.checked_add(digit.into()));
        value = longer.ok_or(Cause::Overflow)?;
    }

    let is_negative = text.starts_with('-');
    let value = if is_negative { -value } else { value };
    let first_dropped = if kept < 0 { None } else { digits.next() }.unwrap_or(0);
    let has_more = digits.any(|digit| digit != 0);
    if first_dropped == 0 && !has_more {
        return Ok(value);
    }
    if to.family() == Family::Integer {
        return Err(NOT_WHOLE);
    }
    let to_half: Ordering = (first_dropped, has_more).cmp(&(5, false));
    Ok(value.saturating_add(Rounding::of(to).step(value, is_negative, to_half)))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
