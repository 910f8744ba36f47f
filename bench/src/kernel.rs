//! What the harness knows about a kernel.

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use itertools::Itertools;
use strum::Display;

use crate::argument::{Argument, Type};
use crate::variant::Language;

/// Kernels whose results are averaged together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Suite {
    Classic,
    Other,
    Gemm,
    SecondTier,
}

/// The extents of a problem, which are a kernel's last arguments.
#[derive(Clone, PartialEq)]
pub struct Shape(pub Vec<usize>);

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0.iter().format("x"))
    }
}

/// A kernel's work at one shape.
pub struct Problem {
    /// The arithmetic that it cannot avoid, to leading order. A multiply and add is two operations.
    pub operations: usize,
    pub arguments: Vec<Argument>,
}

impl Problem {
    pub fn new(operations: usize, arguments: impl Into<Vec<Argument>>) -> Self {
        Self { operations, arguments: arguments.into() }
    }

    /// The memory traffic if each element that is read or written moves only once.
    pub fn least_bytes(&self) -> usize {
        self.arguments.iter().map(Argument::touched_bytes).sum()
    }
}

/// A file that has the kernel as a library call.
#[derive(Clone, Copy)]
pub struct Blas {
    pub file: &'static str,
    /// Whether the call leaves the same output as the kernel, up to rounding.
    pub comparable: bool,
}

/// One function over one type. Its files are named relative to `bench/kernels`.
#[derive(Clone)]
pub struct Kernel {
    pub name: &'static str,
    /// The type of its arithmetic, which its source may call `T`.
    pub ty: Type,
    /// Whether other kernels have this name and another type.
    pub generic: bool,
    pub suite: Option<Suite>,
    /// Its source file, less the extension.
    pub stem: &'static str,
    pub languages: &'static [Language],
    pub blas: Option<Blas>,
    /// A C file that reaches the same bits quickly, for a kernel whose plain build is too slow to wait for.
    pub reference: Option<&'static str>,
    /// Whether a default run gives it to Polly.
    pub polly: bool,
    /// The shapes at which it meets its peers, in ascending order.
    pub large: Vec<Shape>,
    /// The shapes at which it meets only its plain build.
    pub small: Vec<Shape>,
    problem: Rc<dyn Fn(&Shape) -> Problem>,
}

impl Kernel {
    /// A kernel in C. `problem` gives every argument but the extents; their types must not depend on the shape.
    pub fn new<const RANK: usize>(
        name: &'static str,
        ty: Type,
        large: [usize; RANK],
        small: impl IntoIterator<Item = [usize; RANK]>,
        problem: impl Fn(Type, [usize; RANK]) -> Problem + 'static,
    ) -> Self {
        Self {
            name,
            ty,
            generic: false,
            suite: None,
            stem: name,
            languages: &[Language::C],
            blas: None,
            reference: None,
            polly: false,
            large: vec![Shape(large.into())],
            small: small.into_iter().map(|extents| Shape(extents.into())).collect(),
            problem: Rc::new(move |shape| problem(ty, shape.0[..].try_into().expect("a shape of this rank"))),
        }
    }

    pub fn in_rust(self) -> Self {
        Self { languages: &[Language::C, Language::Rust], ..self }
    }

    pub fn with_blas(self, file: &'static str) -> Self {
        Self { blas: Some(Blas { file, comparable: true }), ..self }
    }

    pub fn with_incomparable_blas(self, file: &'static str) -> Self {
        Self { blas: Some(Blas { file, comparable: false }), ..self }
    }

    pub fn rank(&self) -> usize {
        self.large[0].0.len()
    }

    pub fn problem(&self, shape: &Shape) -> Problem {
        let mut problem = (self.problem)(shape);
        problem.arguments.extend(shape.0.iter().map(|&extent| Type::Usize.scalar(extent as f64)));
        problem
    }

    /// Arguments of the right types.
    pub fn signature(&self) -> Vec<Argument> {
        self.problem(&self.large[0]).arguments
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.generic { write!(f, "{} {}", self.name, self.ty) } else { f.write_str(self.name) }
    }
}

pub fn source_path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels").join(file)
}
