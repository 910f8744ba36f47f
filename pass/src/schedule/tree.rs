//! The order in which statement instances run.

use crate::math::Counter;
use crate::model::{Scalar, Scop, Stmt, scope};

use super::dependences::Privacy;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Schedule {
    Sequence(Vec<Schedule>),
    /// Each value of the counter in turn, upwards.
    Loop(Counter, Box<Schedule>),
    /// Each run of so many values of the counter in turn. The body still has to loop over it.
    Tile(Counter, i128, Box<Schedule>),
    Statement(Stmt),
    Kernel(Kernel),
    Jam(Jam),
}

/// The remaining loops of one statement, as a tile of outputs that is held in registers.
///
/// The tile's rows and lanes hold different outputs. Each output sees the reduction in its
/// original order, so no operation is reordered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub statement: Stmt,
    pub rows: Counter,
    pub lanes: Counter,
    pub reduction: Counter,
}

/// Like a [`Kernel`], but with no packing and no blocks: the tile reads its operands in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jam {
    pub statement: Stmt,
    pub rows: Option<Counter>,
    pub lanes: Counter,
    /// In their original order.
    pub reductions: Vec<Counter>,
}

impl Jam {
    pub fn outputs(&self) -> Vec<Counter> {
        self.rows.into_iter().chain([self.lanes]).collect()
    }
}

impl Schedule {
    pub fn sequence(parts: impl IntoIterator<Item = Schedule>) -> Schedule {
        let flatten = |part| if let Schedule::Sequence(parts) = part { parts } else { vec![part] };
        let mut parts: Vec<Schedule> = parts.into_iter().flat_map(flatten).collect();
        if parts.len() == 1 { parts.remove(0) } else { Schedule::Sequence(parts) }
    }

    /// `body` inside loops, outermost first.
    pub fn nest(counters: &[Counter], body: Schedule) -> Schedule {
        counters.iter().rev().fold(body, |body, &counter| Schedule::Loop(counter, Box::new(body)))
    }

    pub fn children(&self) -> &[Schedule] {
        match self {
            Schedule::Sequence(parts) => parts,
            Schedule::Loop(_, body) | Schedule::Tile(_, _, body) => std::slice::from_ref(body),
            Schedule::Statement(_) | Schedule::Kernel(_) | Schedule::Jam(_) => &[],
        }
    }

    pub fn statements(&self) -> Vec<Stmt> {
        match self {
            Schedule::Statement(statement)
            | Schedule::Kernel(Kernel { statement, .. })
            | Schedule::Jam(Jam { statement, .. }) => vec![*statement],
            _ => self.children().iter().flat_map(Schedule::statements).collect(),
        }
    }

    /// The nodes from this one down to the last that holds all of `statements`.
    pub fn path_to(&self, statements: &[Stmt]) -> Vec<&Schedule> {
        let holds_all = |node: &&Schedule| {
            let held = node.statements();
            statements.iter().all(|statement| held.contains(statement))
        };
        std::iter::successors(Some(self), |node| node.children().iter().find(holds_all)).collect()
    }

    /// Where each scalar needs a cell for each iteration: in those loops of its scope that no
    /// longer enclose all its accesses.
    pub fn privacy(&self, scop: &Scop) -> Privacy {
        let private = |scalar: Scalar| {
            let path = self.path_to(&scop.users(scalar));
            let is_shared = |counter: Counter| {
                path.iter().any(|node| matches!(node, Schedule::Loop(c, _) if *c == counter))
            };
            scope(scop.statements.values(), scalar)
                .iter()
                .copied()
                .filter(|&counter| !is_shared(counter))
                .collect()
        };
        scop.scalars.keys().map(|scalar| (scalar, private(scalar))).collect()
    }
}
