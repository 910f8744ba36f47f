//! Diagnostics in the style of rustc, for a terminal.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Message, Origin, Renderer, Snippet};
use itertools::{Itertools, chain};
use polyguard_report::Function;

use super::account::{self, Account, Verdict};
use super::excerpt::{Excerpt, Subject};
use super::guard::Condition;
use super::source::Sources;
use super::words::counted;

const PROSE_WIDTH: usize = 88;
/// How much of one kind of test is shown without `-v`.
const CONDITION_LINES: usize = 4;

pub fn render(functions: &[Function], sources: &Sources, verbose: bool) -> String {
    let Some(summary) = account::summary(functions) else {
        let title = Level::NOTE.primary_title(account::NO_NESTS);
        return Renderer::styled().render(&[title.element(prose("help", account::NO_NESTS_HELP))]) + "\n";
    };
    let accounts = account::accounts(functions, sources);
    let (brief, full): (Vec<_>, Vec<_>) = accounts.iter().partition(|it| it.verdict == Verdict::Unchanged);
    let brief = brief.into_iter().map(one_line).join("\n");
    let bold = Style::new().bold();
    let paragraphs = chain!(
        full.into_iter().map(|account| diagnostic(account, verbose)),
        (!brief.is_empty()).then_some(brief),
        [format!("{bold}{summary}{bold:#}\n")],
    );
    paragraphs.format("\n\n").to_string()
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Rescheduled => AnsiColor::BrightGreen.on_default().bold(),
        Verdict::ChecksRemoved => AnsiColor::BrightCyan.on_default().bold(),
        Verdict::Refused => AnsiColor::Yellow.on_default().bold(),
        Verdict::Unchanged => Style::new().dimmed(),
    }
}

fn one_line(account: &Account) -> String {
    let Account { verdict, function, headline, code, .. } = account;
    let (style, word) = (style(*verdict), verdict.word());
    let code = code.as_ref().map(|code| format!("[{code}]")).unwrap_or_default();
    format!("{style}{word}{code}{style:#}: `{function}` at {}: {headline}", account.whereabouts())
}

fn diagnostic(account: &Account, verbose: bool) -> String {
    let Account { verdict, function, headline, listing, .. } = account;
    let mut title = Level::NOTE.with_name(verdict.word()).primary_title(format!("`{function}`: {headline}"));
    if let Some(code) = &account.code {
        title = title.id(code);
    }
    let origin = listing.excerpts.is_empty().then(|| Origin::path(account.whereabouts()));
    let strays = listing.strays.iter().map(|(place, label)| format!("{place}: {}", label.text)).collect_vec();
    let conditions = account.guard.iter().flat_map(|it| condition(it, verbose));
    let guard = account.guard_heading().map(|heading| chain!([heading.into()], conditions).join("\n"));
    let code = account.programs().filter(|_| verbose);
    let group = Group::with_title(title)
        .elements(origin)
        .elements(listing.excerpts.iter().map(snippet))
        .elements(block("unreadable", &strays))
        .elements(guard.map(|text| message("guard", text)))
        .elements(code.filter_map(|(heading, _, lines)| block(heading, lines)))
        .elements(account.notes.iter().map(|note| prose(note.heading, &note.text)));
    Renderer::styled().note(style(*verdict)).render(&[group])
}

fn snippet(excerpt: &Excerpt) -> Snippet<'_, Annotation<'_>> {
    let first = excerpt.lines.keys().next().copied().unwrap_or(1);
    let (mut source, mut annotations, mut previous) = (String::new(), Vec::new(), first);
    for (&number, line) in &excerpt.lines {
        source += &"\n".repeat((number - previous) as usize);
        let start = source.len();
        source += &line.text;
        previous = number;
        annotations.push(AnnotationKind::Visible.span(start..source.len()));
        annotations.extend(line.labels.iter().map(|(span, label)| {
            let kind = match label.subject {
                Subject::Removed | Subject::Obstacle => AnnotationKind::Primary,
                Subject::Loop | Subject::Kept => AnnotationKind::Context,
            };
            kind.span(start + span.start..start + span.end).label(&label.text)
        }));
    }
    Snippet::source(source + "\n").path(&excerpt.path).line_start(first as usize).annotations(annotations)
}

fn condition(Condition { kind, meaning, minor, lines }: &Condition, verbose: bool) -> Vec<String> {
    let dim = Style::new().dimmed();
    let (strong, plain) = if *minor { (dim, dim) } else { (Style::new().bold(), Style::new()) };
    // The line that stands for the rest must save more than itself.
    let shown = if verbose || lines.len() <= CONDITION_LINES { lines.len() } else { CONDITION_LINES - 1 };
    let rest = counted(lines.len() - shown, "more line");
    chain!(
        [format!("{strong}{kind}{strong:#}{plain}: {meaning}{plain:#}")],
        lines[..shown].iter().map(|line| format!("  {plain}{line}{plain:#}")),
        (shown < lines.len()).then(|| format!("  {dim}... {rest} with -v{dim:#}")),
    )
    .collect()
}

fn message(heading: &'static str, text: String) -> Message<'static> {
    Level::NOTE.with_name(heading).message(text)
}

fn prose(heading: &'static str, text: &str) -> Message<'static> {
    message(heading, textwrap::fill(text, PROSE_WIDTH))
}

fn block(heading: &'static str, lines: &[String]) -> Option<Message<'static>> {
    (!lines.is_empty()).then(|| message(heading, lines.join("\n")))
}
