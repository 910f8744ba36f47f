//! A guard's tests, grouped by kind and broken into lines.

use itertools::Itertools;
use polyguard_report::Test;

use super::words::printable;

const WIDTH: usize = 88;

/// Each kind with what its tests establish, and whether it seldom matters. They are shown in this order.
const KINDS: [(&str, &str, bool); 5] = [
    ("bounds", "no check can fail", false),
    ("overlap", "written memory overlaps nothing else that the nest uses", false),
    ("shape", "rows stay apart, and strides are as expected", false),
    ("work", "the nest is large enough to gain", true),
    ("wrap", "no index or address wraps", true),
];

pub struct Condition {
    pub kind: String,
    pub meaning: &'static str,
    pub minor: bool,
    pub lines: Vec<String>,
}

pub fn conditions(guard: &[Test]) -> Vec<Condition> {
    let kinds = guard.iter().map(|test| test.kind.as_str()).unique();
    kinds
        .map(|kind| (KINDS.iter().position(|known| known.0 == kind), kind))
        .sorted()
        .map(|(rank, kind)| {
            let (_, meaning, minor) = rank.map_or((kind, "a further test", false), |rank| KINDS[rank]);
            let tests = guard.iter().filter(|test| test.kind == kind);
            let lines = tests.flat_map(|test| wrap(&printable(&test.condition))).collect();
            Condition { kind: printable(kind), meaning, minor, lines }
        })
        .collect()
}

/// Breaks after the loosest operator that makes the pieces fit, and indents what continues a test.
fn wrap(condition: &str) -> Vec<String> {
    let mut pieces = vec![condition];
    for separator in ["&& ", "|| ", ", ", " "] {
        let split = |piece| match str::len(piece) {
            ..=WIDTH => vec![piece],
            _ => str::split_inclusive(piece, separator).collect(),
        };
        pieces = pieces.into_iter().flat_map(split).collect();
    }
    let lines = pieces.into_iter().map(String::from).coalesce(|line, piece| {
        if line.len() + piece.len() <= WIDTH { Ok(line + &piece) } else { Err((line, piece)) }
    });
    let indents = std::iter::once("").chain(std::iter::repeat("  "));
    indents.zip(lines).map(|(indent, line)| format!("{indent}{}", line.trim_end())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_conjunction_breaks_between_its_terms() {
        let term = "(first >= second + 8*length || second >= first + 8*length)";
        assert_eq!(wrap(&format!("{term} && {term}")), [format!("{term} &&"), format!("  {term}")]);
    }

    #[test]
    fn kinds_come_once_and_by_importance() {
        let test = |kind: &str| Test { kind: kind.into(), condition: "n > 0".into() };
        let conditions = conditions(&["work", "wrap", "bounds", "work"].map(test));
        let kinds = conditions.iter().map(|it| (it.kind.as_str(), it.lines.len())).collect_vec();
        assert_eq!(kinds, [("bounds", 1), ("work", 2), ("wrap", 1)]);
    }
}
