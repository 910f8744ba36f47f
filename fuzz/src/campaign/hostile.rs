//! Functions far larger than real code brings, on which the pass must finish or refuse quickly.
//!
//! They are written as IR, with rotated loops as the pass meets them, since a front end's own passes would
//! reshape them or take longer than the pass.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::failure::Failure;
use crate::tools::{Build, Tools};
use crate::{process, remarks};

const MAX_TIME: Duration = Duration::from_secs(5);
const MAX_BYTES: u64 = 1 << 30;
const GIVE_UP_SECONDS: u32 = 60;

type Shape = fn(&mut Function);

const SHAPES: &[(&str, Shape)] = &[
    ("depth-30", |f| f.nest(30, &mut vec![], &mut |f, counters| f.update(counters, "0"))),
    ("statements-2000", |f| {
        f.plane(|f, counters| (0..2000).for_each(|k| f.update(counters, &k.to_string())))
    }),
    ("parameters-100", |f| {
        f.plane(|f, counters| {
            for _ in 0..100 {
                let offset = f.parameter();
                f.update(counters, &offset);
            }
        })
    }),
    ("loops-10000-flat", |f| (0..10_000).for_each(|_| f.nest(1, &mut vec![], &mut |f, i| f.update(i, "0")))),
    ("loops-10000-paired", |f| (0..5000).for_each(|_| f.plane(|f, counters| f.update(counters, "0")))),
];

/// Measure the pass's time and peak memory on functions of hostile size
#[derive(clap::Args)]
pub struct Hostile {
    /// Where the modules are written
    #[arg(long, default_value = "target/fuzz")]
    out: PathBuf,
}

impl Hostile {
    pub fn run(&self, tools: &Tools) -> Result<bool> {
        fs::create_dir_all(&self.out)?;
        println!("{:<20}{:>12}{:>10}{:>11}  outcome", "function", "pass CPU s", "peak MiB", "rewritten");
        let mut all_passed = true;
        for (name, shape) in SHAPES {
            let module = format!("{name}.ll");
            fs::write(self.out.join(&module), Function::module(*shape))?;
            let opt = |build| process::run(&tools.opt(&module, None, build, "")?, &self.out, GIVE_UP_SECONDS);
            // What opt spends on reading and verifying is not the pass's time.
            let baseline = opt(Build::Plain)?.required("opt rejected the module")?;
            let finished = opt(Build::WithPlugin)?;
            let time = finished.cpu_time.saturating_sub(baseline.cpu_time);

            let remarks = remarks::parse(&finished.stderr);
            let complaint = match Failure::of_compiler(&finished).or(Failure::of_remarks(&remarks)) {
                Some(failure) => Some(failure.to_string()),
                None => (time > MAX_TIME || finished.peak_bytes > MAX_BYTES).then(|| "over budget".into()),
            };
            all_passed &= complaint.is_none();
            let refusal = remarks.iter().find(|remark| !remark.is_rewrite());
            let passed = || refusal.map_or("ok".into(), |remark| format!("ok: {}", remark.text));
            let outcome = complaint.unwrap_or_else(passed);
            let rewritten = remarks.iter().filter(|remark| remark.is_rewrite()).count();
            let (seconds, mebibytes) = (time.as_secs_f64(), finished.peak_bytes >> 20);
            println!("{name:<20}{seconds:>12.2}{mebibytes:>10}{rewritten:>11}  {outcome}");
        }
        Ok(all_passed)
    }
}

/// The text of a function of two arrays `%a` and `%b`, their length `%len` and a size `%n`.
#[derive(Default)]
struct Function {
    parameters: String,
    body: String,
    names: usize,
}

impl Function {
    fn module(shape: Shape) -> String {
        let mut function = Function::default();
        shape(&mut function);
        let Function { parameters, body, .. } = function;
        format!(
            "declare void @fail(i64, i64) cold noreturn\n\n\
             define void @hostile(ptr %a, ptr %b, i64 %len, i64 %n{parameters}) {{\nentry:\n{body}  ret void\n}}\n"
        )
    }

    fn fresh(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn parameter(&mut self) -> String {
        let name = format!("%p{}", self.fresh());
        self.parameters += &format!(", i64 {name}");
        name
    }

    fn define(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.fresh());
        self.body += &format!("  {name} = {instruction}\n");
        name
    }

    /// Two nested loops.
    fn plane(&mut self, mut body: impl FnMut(&mut Self, &[String])) {
        self.nest(2, &mut vec![], &mut body);
    }

    /// Loops from 0 to `%n`, nested until there are `depth` counters.
    fn nest(&mut self, depth: usize, counters: &mut Vec<String>, body: &mut dyn FnMut(&mut Self, &[String])) {
        if counters.len() == depth {
            return body(self, counters);
        }
        let k = self.fresh();
        let empty = self.define("icmp eq i64 %n, 0".into());
        self.body += &format!(
            "  br i1 {empty}, label %exit{k}, label %enter{k}\nenter{k}:\n  br label %head{k}\n\
             head{k}:\n  %i{k} = phi i64 [0, %enter{k}], [%next{k}, %latch{k}]\n"
        );
        counters.push(format!("%i{k}"));
        self.nest(depth, counters, body);
        counters.pop();
        self.body += &format!("  br label %latch{k}\nlatch{k}:\n  %next{k} = add nuw i64 %i{k}, 1\n");
        let done = self.define(format!("icmp eq i64 %next{k}, %n"));
        self.body += &format!("  br i1 {done}, label %exit{k}, label %head{k}\nexit{k}:\n");
    }

    /// `a[x] += b[x]`, checked, where `x` is `innermost * n + offset` plus the other counters. The innermost
    /// loop has the long stride, so the nest is worth rescheduling.
    fn update(&mut self, counters: &[String], offset: &str) {
        let (innermost, outer) = counters.split_last().expect("a statement is inside a loop");
        let row = self.define(format!("mul i64 {innermost}, %n"));
        let terms = outer.iter().map(String::as_str).chain([offset]);
        let x = terms.fold(row, |sum, term| self.define(format!("add i64 {sum}, {term}")));
        let (k, inside) = (self.fresh(), self.define(format!("icmp ult i64 {x}, %len")));
        self.body += &format!(
            "  br i1 {inside}, label %ok{k}, label %bad{k}\n\
             bad{k}:\n  call void @fail(i64 {x}, i64 %len)\n  unreachable\nok{k}:\n"
        );
        let [a, b] = ["%a", "%b"]
            .map(|base| self.define(format!("getelementptr inbounds double, ptr {base}, i64 {x}")));
        let [old, term] = [&a, &b].map(|address| self.define(format!("load double, ptr {address}")));
        let sum = self.define(format!("fadd double {old}, {term}"));
        self.body += &format!("  store double {sum}, ptr {a}\n");
    }
}
