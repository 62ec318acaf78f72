//! One line on a terminal's standard error that is drawn over and over. Whatever else is printed
//! erases it first.
//!
//! It needs only carriage returns and spaces, which every terminal understands.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use console::{Alignment, Term, pad_str};

static IS_DRAWN: AtomicBool = AtomicBool::new(false);

pub fn draw(text: &str) {
    IS_DRAWN.store(true, Relaxed);
    fill(&text.replace(char::is_control, " "));
}

pub fn erase() {
    if IS_DRAWN.swap(false, Relaxed) {
        fill("");
    }
}

/// A line that wraps cannot be drawn over, and some terminals wrap when the last column is written.
fn fill(text: &str) {
    let (_, columns) = Term::stderr().size();
    let width = usize::from(columns.saturating_sub(1));
    let line = pad_str(text, width, Alignment::Left, Some(""));
    let _ = io::stderr().write_all(format!("\r{line}\r").as_bytes());
}
