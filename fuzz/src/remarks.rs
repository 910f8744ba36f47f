//! Reads the pass's remarks out of what clang, rustc or opt printed.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Rescheduled,
    /// Checks were removed, and the order kept.
    Removed,
    Missed,
    InternalError,
}

#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: Kind,
    pub function: Option<String>,
    pub text: String,
}

impl Remark {
    pub fn is_rewrite(&self) -> bool {
        matches!(self.kind, Kind::Rescheduled | Kind::Removed)
    }

    /// What a rescheduled nest's remark lists in parentheses: `blocked`, `wavefront` and so on.
    pub fn techniques(&self) -> impl Iterator<Item = &str> {
        let list = self.text.split_once("` (").and_then(|(_, rest)| rest.split_once(')'));
        list.filter(|_| self.kind == Kind::Rescheduled).into_iter().flat_map(|(list, _)| list.split(", "))
    }
}

pub fn parse(stderr: &str) -> Vec<Remark> {
    stderr.lines().filter_map(remark).collect()
}

fn remark(line: &str) -> Option<Remark> {
    let (_, text) = ["remark: ", " polyguard (success): ", " polyguard (missed): "]
        .iter()
        .find_map(|marker| line.split_once(marker))?;
    // opt puts the location after its marker, and clang appends the flag.
    let located =
        text.split_once(": ").filter(|(location, _)| location.contains(':') && !location.contains(' '));
    let text = located.map_or(text, |(_, text)| text);
    let text = text.split_once(" [-Rpass").map_or(text, |(text, _)| text);
    let kind = match text {
        _ if text.contains("internal error") => Kind::InternalError,
        _ if text.starts_with("rescheduled") => Kind::Rescheduled,
        _ if text.starts_with("removed") => Kind::Removed,
        _ => Kind::Missed,
    };
    let function = text.split_once("in `").and_then(|(_, rest)| Some(rest.split_once('`')?.0.to_owned()));
    Some(Remark { kind, function, text: text.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_is_understood() {
        let remarks = parse(
            "k.c:3:5: remark: rescheduled a nest in `f` [-Rpass=polyguard]\n\
             k.c:9:1: warning: unused variable\n\
             remark: <unknown>:0:0: removed 2 checks in `g`\n\
             note: k.rs:1:2 polyguard (missed): kept a nest in `h`: it calls\n\
             remark: k.c:1:1: internal error in `f`: panic",
        );
        let found: Vec<_> =
            remarks.iter().map(|remark| (remark.kind, remark.function.as_deref().unwrap())).collect();
        let expected =
            [(Kind::Rescheduled, "f"), (Kind::Removed, "g"), (Kind::Missed, "h"), (Kind::InternalError, "f")];
        assert_eq!(found, expected);
        assert_eq!(remarks[0].text, "rescheduled a nest in `f`");
    }

    #[test]
    fn techniques_are_listed() {
        let remarks =
            parse("remark: rescheduled a nest in `f` (time tiles, threads) and removed 2 checks (a)");
        assert_eq!(Vec::from_iter(remarks[0].techniques()), ["time tiles", "threads"]);
    }
}
