//! The source files that reports point into. They may be missing, or have changed since.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::{Itertools, chain};
use polyguard_report::{Function, Location};

use super::words::printable;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Sources {
    /// Paths under this folder are shown relative to it.
    folder: PathBuf,
    files: HashMap<String, File>,
}

/// A [`Location`] as it is shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: String,
    pub line: u32,
}

/// Columns count bytes in the debug information of clang and of rustc, so lines stay bytes until shown.
pub struct File {
    lines: Vec<Vec<u8>>,
    /// The bytes of a byte-order mark that the columns of the first line include.
    mark: usize,
}

impl Sources {
    /// Reads each file that `functions` name, if it can.
    pub fn read(functions: &[Function], folder: PathBuf) -> Self {
        let read = |name: &String| {
            let path = folder.join(name);
            // A `#line` directive can name a pipe or a device, which may never end.
            let bytes = path.is_file().then(|| std::fs::read(&path).ok())??;
            Some((name.clone(), File::new(&bytes, name.ends_with(".rs"))))
        };
        let names = functions.iter().flat_map(locations).map(|location| &location.file);
        let files = names.unique().filter_map(read).collect();
        Sources { folder, files }
    }

    pub fn file(&self, location: &Location) -> Option<&File> {
        self.files.get(&location.file)
    }

    pub fn place(&self, location: &Location) -> Place {
        let path = Path::new(&location.file);
        let path = path.strip_prefix(&self.folder).unwrap_or(path);
        Place { path: printable(&path.to_string_lossy()), line: location.line }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

fn locations(function: &Function) -> impl Iterator<Item = &Location> {
    let of_nests = function.nests.iter().flat_map(|nest| {
        let checks = nest.checks.iter().flat_map(|check| &check.location);
        chain!(&nest.loops, checks, nest.obstacles.iter().flat_map(|obstacle| &obstacle.location))
    });
    function.blocks.iter().flat_map(|block| &block.location).chain(of_nests)
}

impl File {
    /// Unlike clang, rustc drops a byte-order mark before it counts, and a lone CR ends none of its lines.
    fn new(bytes: &[u8], is_rust: bool) -> Self {
        let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let lines = text
            .split_inclusive(|&byte| byte == b'\n')
            .flat_map(|line| {
                let line = line.strip_suffix(b"\n").unwrap_or(line);
                line.strip_suffix(b"\r").unwrap_or(line).split(move |&byte| byte == b'\r' && !is_rust)
            })
            .map(Vec::from);
        File { lines: lines.collect(), mark: if is_rust { 0 } else { bytes.len() - text.len() } }
    }

    fn bytes(&self, number: u32) -> Option<&[u8]> {
        self.lines.get(number.checked_sub(1)? as usize).map(Vec::as_slice)
    }

    /// The printable text of a line, counted from 1.
    pub fn line(&self, number: u32) -> Option<String> {
        self.bytes(number).map(|bytes| decode(bytes.trim_ascii_end()))
    }

    /// What to underline in [`File::line`]: the expression at the column, or else the whole line.
    pub fn span(&self, location: &Location) -> Option<Range<usize>> {
        let (bytes, text) = (self.bytes(location.line)?, self.line(location.line)?);
        let mark = if location.line == 1 { self.mark } else { 0 };
        let before = (location.column as usize).checked_sub(1 + mark).and_then(|end| bytes.get(..end));
        let start = before.map(|before| text.floor_char_boundary(decode(before).len()));
        Some(match start.filter(|&start| start < text.len()) {
            Some(start) => start..start + expression_length(&text[start..]),
            None => text.len() - text.trim_start().len()..text.len(),
        })
    }
}

fn decode(bytes: &[u8]) -> String {
    printable(&String::from_utf8_lossy(bytes))
}

/// A location has no end, so guess one: a path with its subscripts and arguments, or an operator.
fn expression_length(text: &str) -> usize {
    let is_operator = |c| "+-*/%<>=!&|^".contains(c);
    if text.starts_with(is_operator) {
        return text.len() - text.trim_start_matches(is_operator).len();
    }
    let (mut depth, mut previous) = (0, ' ');
    let end = text.find(|c: char| {
        let is_after_subscript = std::mem::replace(&mut previous, c) == ']';
        match c {
            '.' if depth == 0 && is_after_subscript => return true,
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => depth -= 1,
            _ => return depth == 0 && !c.is_alphanumeric() && !"_.:".contains(c),
        }
        false
    });
    end.unwrap_or(text.len()).max(text.ceil_char_boundary(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn underlined(bytes: &[u8], is_rust: bool, line: u32, column: u32) -> Option<String> {
        let file = File::new(bytes, is_rust);
        let span = file.span(&Location { file: String::new(), line, column })?;
        Some(file.line(line)?[span].into())
    }

    #[test]
    fn only_clang_counts_the_byte_order_mark() {
        let bytes = "\u{feff}x = a[i];\r\ny = b[j];\r\n".as_bytes();
        assert_eq!(underlined(bytes, false, 1, 8).unwrap(), "a[i]");
        assert_eq!(underlined(bytes, true, 1, 5).unwrap(), "a[i]");
        assert_eq!(underlined(bytes, false, 2, 5).unwrap(), "b[j]");
    }

    #[test]
    fn only_clang_ends_a_line_at_a_lone_cr() {
        assert_eq!(underlined(b"a\rb\nc", false, 2, 1).unwrap(), "b");
        assert_eq!(underlined(b"a\rb\nc", true, 2, 1).unwrap(), "c");
    }

    #[test]
    fn columns_count_bytes() {
        assert_eq!(underlined("\t/*é漢*/ été[i] + 1".as_bytes(), true, 1, 12).unwrap(), "été[i]");
        assert_eq!(underlined(b"/*\xe9\xe9*/ a[i] + 1", false, 1, 8).unwrap(), "a[i]");
    }

    #[test]
    fn a_stale_location_takes_the_line_or_nothing() {
        for column in [0, 9, u32::MAX] {
            assert_eq!(underlined(b"  a + b;\n", false, 1, column).unwrap(), "a + b;");
        }
        for line in [0, 2, u32::MAX] {
            assert_eq!(underlined(b"  a + b;\n", false, line, 1), None);
        }
        assert_eq!(underlined("漢 x".as_bytes(), false, 1, 2).unwrap(), " ");
    }

    #[test]
    fn expressions_end_where_a_reader_expects() {
        let texts = ["for (;;)", "m.a[b[i] + 1][j].max(2)", "0..n {", "+= x", "f(a,", ") x"];
        let expressions = texts.map(|text| &text[..expression_length(text)]);
        assert_eq!(expressions, ["for", "m.a[b[i] + 1][j]", "0..n", "+=", "f(a,", ")"]);
    }
}
