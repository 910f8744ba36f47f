//! Turns the pass's reports into what `polyguard explain` prints.
//!
//! [`account`] chooses the words for each nest and [`excerpt`] its source lines. The formats only lay
//! them out.

mod account;
mod dot;
mod excerpt;
mod guard;
mod html;
mod plot;
mod source;
#[cfg(test)]
mod tests;
mod text;
mod words;

use polyguard_report::Function;
use serde::Serialize;

use source::Sources;
pub use words::printable_lines;

/// Changes when a field of the JSON is removed or changes its meaning.
const JSON_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// With ANSI colours.
    Text,
    Json,
    Dot,
    Html,
}

/// With `verbose`, the text has the whole guard, the statements and the schedule.
pub fn render(format: Format, functions: &[Function], verbose: bool) -> String {
    let sources = || Sources::read(functions, std::env::current_dir().unwrap_or_default());
    match format {
        Format::Text => text::render(functions, &sources(), verbose),
        Format::Json => json(functions),
        Format::Dot => dot::render(functions, &sources()),
        Format::Html => html::render(functions, &sources()),
    }
}

fn json(functions: &[Function]) -> String {
    #[derive(Serialize)]
    struct Document<'a> {
        version: u32,
        functions: &'a [Function],
    }
    let document = Document { version: JSON_VERSION, functions };
    serde_json::to_string_pretty(&document).expect("reports are plain data") + "\n"
}
