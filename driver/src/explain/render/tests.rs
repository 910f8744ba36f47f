//! Every format, on reports about small files in a temporary folder.

use std::path::Path;

use insta::assert_snapshot;
use polyguard_report::*;

use super::*;

const KERNELS: &str = "\
void sweep(long n, double *a, long len) {
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n; j++)
      AT(a, i, j) = AT(a, i - 1, j) + AT(a, i, j - 1);
}

void gather(long n, double *y, long *index) {
  while (more()) {
    for (long i = 0; i < n; i++)
      AT(y, i) += AT(y, index[i]);
  }
  for (long i = 0; i < n; i++) y[i] = 0;
}
";

/// With a byte-order mark, CRLF, a tab, accents, an escape sequence and the syntax of each format.
const HOSTILE: &str = "\u{feff}for (;;) // </script><b>&amp;\r\n\t/* é漢 \x1b[2J */ été[i] = \"\\N{\\\";\r\n";

fn at(file: &str, line: u32, column: u32) -> Location {
    Location { file: file.into(), line, column }
}

fn sources(functions: &[Function]) -> Sources {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("k.c", KERNELS), ("é &.c", HOSTILE)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    Sources::read(functions, folder.path().into())
}

fn plain(functions: &[Function], verbose: bool) -> String {
    anstream::adapter::strip_str(&text::render(functions, &sources(functions), verbose)).to_string()
}

/// The page without its style sheet.
fn page(functions: &[Function]) -> String {
    html::render(functions, &sources(functions)).split_once("</head>\n").unwrap().1.into()
}

fn function(name: &str, file: &str, blocks: &[(&str, u32, &[usize])], nests: Vec<Nest>) -> Function {
    let blocks = blocks.iter().map(|&(name, line, successors)| Block {
        name: name.into(),
        location: (line > 0).then(|| at(file, line, 0)),
        successors: successors.into(),
    });
    Function { symbol: name.into(), name: name.into(), blocks: blocks.collect(), nests }
}

fn nest(outcome: Outcome, loops: &[Location], blocks: &[usize]) -> Nest {
    Nest {
        loops: loops.into(),
        depth: loops.len().max(1),
        blocks: blocks.into(),
        checks: Vec::new(),
        outcome,
        guard: Vec::new(),
        obstacles: Vec::new(),
        techniques: Vec::new(),
        versions: Vec::new(),
        statements: String::new(),
        schedule: String::new(),
        space: None,
    }
}

fn check(location: Location, from: usize, to: usize, removed: bool) -> Check {
    Check { location: Some(location), from, to, removed }
}

fn test(kind: &str, condition: &str) -> Test {
    Test { kind: kind.into(), condition: condition.into() }
}

fn obstacle(code: &str, reason: &str, advice: Option<&str>, location: Option<Location>) -> Obstacle {
    Obstacle { code: code.into(), reason: reason.into(), advice: advice.map(String::from), location }
}

fn space(name: &str) -> Space {
    let points = [([0, 0], 0), ([0, 1], 0), ([1, 0], 0), ([1, 1], 1)];
    Space {
        axes: [name.into(), "j".into()],
        sizes: vec![(name.to_uppercase(), 3)],
        points: points.map(|(at, tile)| Point { at, tile: Some(tile) }).into(),
        dependences: vec![[0, 1], [0, 2], [1, 3], [2, 3]],
    }
}

/// One nest of each verdict.
fn kernels() -> [Function; 2] {
    let k = |line, column| at("k.c", line, column);
    let apart = ["(a >= b + 8*n*n + 8*n || b >= a + 8*n*n + 8*n)"; 5].join(" && ");
    let sweep = Nest {
        checks: [7, 21, 21].map(|column| check(k(4, column), 2, 3, true)).into(),
        guard: vec![test("work", "n >= 48"), test("bounds", "len >= n*n"), test("overlap", &apart)],
        techniques: vec!["wavefront".into()],
        statements: "S0(i, j): a[i][j] = a[i - 1][j] + a[i][j - 1];\n".into(),
        schedule: "for (t = 0; t < 2*n; t++)\n  each (S0(t - p, p));\n".into(),
        space: Some(space("i")),
        ..nest(Outcome::Rescheduled, &[k(2, 3), k(3, 5)], &[1, 2])
    };
    let outer = Nest {
        checks: vec![check(k(10, 7), 2, 4, false)],
        obstacles: vec![obstacle("trip-count", "a loop has no bound", Some("count it"), Some(k(8, 10)))],
        ..nest(Outcome::Refused, &[k(8, 3), k(9, 5)], &[1, 2, 3])
    };
    let inner = Nest {
        checks: vec![check(k(10, 7), 2, 4, true), check(k(10, 19), 3, 4, false)],
        obstacles: vec![obstacle("data-dependent", "a check needs data", Some("move it"), Some(k(10, 25)))],
        ..nest(Outcome::ChecksRemoved, &[k(9, 5)], &[2, 3])
    };
    let fill = Nest {
        obstacles: vec![obstacle("no-gain", "there is nothing to gain", None, None)],
        ..nest(Outcome::Refused, &[k(12, 3)], &[5])
    };
    let sweep_blocks: [(_, _, &[_]); 5] = [
        ("entry", 1, &[1]),
        ("rows", 2, &[2, 4]),
        ("body", 4, &[1, 2, 3]),
        ("trap", 0, &[]),
        ("end", 5, &[]),
    ];
    let gather_blocks: [(_, _, &[_]); 7] = [
        ("entry", 7, &[1]),
        ("while", 8, &[2, 5]),
        ("first", 10, &[3, 4]),
        ("second", 10, &[1, 2, 4]),
        ("trap", 0, &[]),
        ("fill", 12, &[5, 6]),
        ("end", 13, &[]),
    ];
    [
        function("sweep", "k.c", &sweep_blocks, vec![sweep]),
        function("gather", "k.c", &gather_blocks, vec![outer, inner, fill]),
    ]
}

fn hostile() -> [Function; 1] {
    let name = "</script>\"\\N\x1b[2J\u{9b}";
    let nest = Nest {
        checks: vec![check(at("é &.c", 2, 19), 0, 1, true), check(at(name, 1, 1), 0, 1, true)],
        guard: vec![test(name, name)],
        obstacles: vec![obstacle(name, name, Some(name), None)],
        techniques: vec![name.into()],
        statements: name.into(),
        schedule: name.into(),
        space: Some(space(name)),
        ..nest(Outcome::Rescheduled, &[at("é &.c", 1, 4)], &[0])
    };
    [function(name, "é &.c", &[(name, 1, &[0, 1]), ("trap", 2, &[])], vec![nest])]
}

#[test]
fn text_of_each_verdict() {
    assert_snapshot!(plain(&kernels(), false));
}

#[test]
fn verbose_text() {
    assert_snapshot!(plain(&kernels()[..1], true));
}

#[test]
fn text_without_source() {
    let changed = Nest {
        checks: vec![check(at("k.c", 99, 1), 0, 0, true), check(at("k.c", 6, 9), 0, 0, false)],
        ..nest(Outcome::ChecksRemoved, &[at("k.c", 2, 99)], &[0])
    };
    let missing = nest(Outcome::Rescheduled, &[at("gone.c", 3, 1)], &[0]);
    let nests = vec![changed, missing, nest(Outcome::Rescheduled, &[], &[0])];
    assert_snapshot!(plain(&[function("f", "k.c", &[("for.body", 0, &[0])], nests)], false));
}

#[test]
fn graph() {
    assert_snapshot!(dot::render(&kernels(), &sources(&kernels())));
}

#[test]
fn page_of_each_verdict() {
    assert_snapshot!(page(&kernels()));
}

#[test]
fn hostile_text_stays_text() {
    let functions = hostile();
    let coloured = text::render(&functions, &sources(&functions), true);
    assert!(!coloured.contains("\x1b[2J") && !coloured.contains(['\u{9b}', '\r', '\u{feff}']));
    assert_snapshot!("hostile_text", plain(&functions, true));
    assert_snapshot!("hostile_graph", dot::render(&functions, &sources(&functions)));

    let page = page(&functions);
    assert!(!page.to_lowercase().contains("</script") && !page.contains(['\x1b', '\u{9b}', '\r']));
    assert!(page.contains("for (;;) // &#60;/script&#62;&#60;b&#62;&#38;amp;"));
    assert!(page.contains("<u>été[i]</u>"));
}

#[test]
fn no_nests_is_said_in_words() {
    for format in [Format::Text, Format::Dot, Format::Html] {
        assert!(render(format, &[], false).contains(account::NO_NESTS), "{format:?}");
    }
}

#[test]
fn json_reads_back() {
    let document: serde_json::Value = serde_json::from_str(&render(Format::Json, &kernels(), false)).unwrap();
    assert_eq!(document["version"], 1);
    assert_eq!(serde_json::from_value::<Vec<Function>>(document["functions"].clone()).unwrap(), kernels());
}

#[test]
fn paths_under_the_folder_are_relative() {
    let sources = Sources::read(&[], Path::new("/home/me").into());
    let paths = ["/home/me/./src/a.c", "/home/mel/a.c"].map(|file| sources.place(&at(file, 1, 1)).path);
    assert_eq!(paths, ["src/a.c", "/home/mel/a.c"]);
}
