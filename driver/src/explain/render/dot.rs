//! Control-flow graphs for Graphviz, with each nest's region as a cluster.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Write};

use itertools::{Itertools, chain};
use polyguard_report::{BlockIndex, Function};

use super::account::{self, Verdict};
use super::source::Sources;
use super::words::printable;

/// Labels are cut or wrapped at this many characters.
const WIDTH: usize = 52;

const PREAMBLE: &str = r##"digraph polyguard {
  graph [fontname="Helvetica", fontsize=12, labeljust=l, ranksep=0.35];
  node [fontname="Courier", fontsize=10, shape=box, style="filled,rounded", fillcolor=white];
  edge [fontname="Helvetica", fontsize=10, color="#444444", arrowsize=0.7];
"##;
const DEAD_END: &str = r##", style="filled,dashed", color="#b42318", fillcolor="#fde7e5""##;
const REMOVED: &str = r##" [label=" removed", style=dashed, color="#157f3c", fontcolor="#157f3c"]"##;
const KEPT: &str = r##" [label=" kept", penwidth=2, color="#b42318", fontcolor="#b42318"]"##;

pub fn render(functions: &[Function], sources: &Sources) -> String {
    let graphs = functions.iter().enumerate().map(|(id, function)| Graph::new(id, function, sources));
    let empty = functions.is_empty().then(|| format!("  label={};\n", label([account::NO_NESTS.into()])));
    format!("{PREAMBLE}{}{}}}\n", empty.unwrap_or_default(), graphs.format(""))
}

struct Graph<'a> {
    id: usize,
    function: &'a Function,
    sources: &'a Sources,
    /// For each block in a region, the innermost nest that has it.
    owners: HashMap<BlockIndex, usize>,
    /// For each nest, the one around it.
    parents: Vec<Option<usize>>,
    dead_ends: BTreeSet<BlockIndex>,
}

impl<'a> Graph<'a> {
    fn new(id: usize, function: &'a Function, sources: &'a Sources) -> Self {
        let (mut owners, mut parents) = (HashMap::new(), Vec::new());
        // Outer nests come first, so each nest takes its blocks from its parent.
        for (index, nest) in function.nests.iter().enumerate() {
            parents.push(nest.blocks.first().and_then(|header| owners.get(header).copied()));
            owners.extend(nest.blocks.iter().map(|&block| (block, index)));
        }
        let mut dead_ends = BTreeSet::new();
        let mut pending = function.nests.iter().flat_map(|nest| &nest.checks).map(|it| it.to).collect_vec();
        while let Some(index) = pending.pop() {
            if dead_ends.insert(index) {
                pending.extend(function.blocks.get(index).iter().flat_map(|block| &block.successors));
            }
        }
        Graph { id, function, sources, owners, parents, dead_ends }
    }

    /// Writes the blocks and regions directly inside the nest `owner`, or inside the function.
    fn contents(&self, out: &mut impl Write, owner: Option<usize>, depth: usize) -> fmt::Result {
        let (id, indent) = (self.id, "  ".repeat(depth));
        for block in (0..self.function.blocks.len()).filter(|it| self.owners.get(it).copied() == owner) {
            let style = if self.dead_ends.contains(&block) { DEAD_END } else { "" };
            writeln!(out, "{indent}f{id}b{block} [label={}{style}];", self.block_label(block))?;
        }
        for index in self.parents.iter().positions(|&parent| parent == owner) {
            let nest = &self.function.nests[index];
            let verdict = Verdict::of(nest);
            let (line, fill) = colours(verdict);
            let title = wrapped(&format!("{}: {}", verdict.word(), account::headline(nest)));
            writeln!(out, "{indent}subgraph cluster_f{id}n{index} {{")?;
            writeln!(out, r#"{indent}  label={title}; style=filled; color="{line}"; fillcolor="{fill}";"#)?;
            self.contents(out, Some(index), depth + 1)?;
            writeln!(out, "{indent}}}")?;
        }
        Ok(())
    }

    fn block_label(&self, index: BlockIndex) -> String {
        let block = &self.function.blocks[index];
        let remark = if self.dead_ends.contains(&index) { " (dead end)" } else { "" };
        let source = block.location.as_ref().map(|location| {
            match self.sources.file(location).and_then(|file| file.line(location.line)) {
                Some(text) => shortened(&format!("{}: {}", location.line, text.trim())),
                None => shortened(&self.sources.place(location).to_string()),
            }
        });
        label(chain!([shortened(&printable(&block.name)) + remark], source))
    }

    /// An inner nest may remove a check that the refused nest around it keeps.
    fn edge_style(&self, from: BlockIndex, to: BlockIndex) -> &'static str {
        let checks = self.function.nests.iter().flat_map(|nest| &nest.checks);
        match checks.filter(|check| (check.from, check.to) == (from, to)).map(|check| check.removed).max() {
            Some(true) => REMOVED,
            Some(false) => KEPT,
            None => "",
        }
    }
}

impl fmt::Display for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.id;
        writeln!(f, "  subgraph cluster_f{id} {{")?;
        writeln!(f, r##"    label={}; color="#bbbbbb";"##, wrapped(&printable(&self.function.name)))?;
        self.contents(f, None, 2)?;
        for (from, block) in self.function.blocks.iter().enumerate() {
            for &to in block.successors.iter().unique() {
                writeln!(f, "    f{id}b{from} -> f{id}b{to}{};", self.edge_style(from, to))?;
            }
        }
        writeln!(f, "  }}")
    }
}

/// The outline and the fill of a region.
fn colours(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Rescheduled => ("#157f3c", "#dff5e5"),
        Verdict::ChecksRemoved => ("#0b69b7", "#dfeefb"),
        Verdict::Refused => ("#9a6400", "#fdf1d3"),
        Verdict::Unchanged => ("#777777", "#f0f0f0"),
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

fn wrapped(text: &str) -> String {
    label(textwrap::wrap(text, WIDTH).into_iter().map(String::from))
}

/// A quoted string of left-aligned lines. Graphviz expands backslashes and entities even in these.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |line: String| line.replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;");
    format!("\"{}\\l\"", lines.into_iter().map(escape).format(r"\l"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_stay_text() {
        assert_eq!(label([r#""\N" &amp; <b>{\"#.into()]), r#""\"\\N\" &amp;amp; <b>{\\\l""#);
    }
}
