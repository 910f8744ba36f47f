//! The order in which statement instances run.

use std::rc::Rc;

use itertools::Itertools;

use super::kernel::Shape;
use super::recast::Recast;
use crate::math::Counter;
use crate::model::Stmt;

#[derive(Clone)]
pub enum Schedule {
    Sequence(Vec<Schedule>),
    /// Each value of the counter in turn, upwards.
    Loop(Counter, Box<Schedule>),
    /// Each run of so many values of the counter in turn. The body still has to loop over it.
    Tile(Counter, i128, Box<Schedule>),
    /// Runs of values of the counter, on several threads. The body still has to loop over it.
    Threads(Counter, Box<Schedule>),
    Statement(Stmt),
    Kernel(Kernel),
    Lanes(Lanes),
    /// The body schedules the pieces of some statements, in the recast's own SCoP.
    Recast(Rc<Recast>, Box<Schedule>),
}

/// The remaining loops of one statement, as a tile of outputs that is held in registers.
///
/// The tile's rows and lanes hold different outputs. Each output sees the reduction in its
/// original order, so no operation is reordered.
#[derive(Clone)]
pub struct Kernel {
    pub statement: Stmt,
    pub rows: Counter,
    pub lanes: Counter,
    pub reduction: Counter,
    pub shape: Shape,
    /// The same loops without packing, for sizes that do not repay it.
    pub in_place: Option<Box<Schedule>>,
}

/// Loops over tiles of one or two counters. Each statement of the body runs for a whole tile at once.
#[derive(Clone)]
pub struct Lanes {
    /// With the number of rows in a tile.
    pub rows: Option<(Counter, u32)>,
    pub lanes: Counter,
    /// The lanes of one vector.
    pub width: u32,
    pub vectors: u32,
    /// Only sequences, loops and statements.
    pub body: Box<Schedule>,
}

impl Lanes {
    pub fn axes(&self) -> Vec<Counter> {
        self.rows.iter().map(|&(rows, _)| rows).chain([self.lanes]).collect()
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

    /// The nodes right below this one that name statements as it does.
    pub fn children(&self) -> &[Schedule] {
        match self {
            Schedule::Sequence(parts) => parts,
            Schedule::Loop(_, body)
            | Schedule::Tile(_, _, body)
            | Schedule::Threads(_, body)
            | Schedule::Lanes(Lanes { body, .. }) => std::slice::from_ref(body),
            Schedule::Statement(_) | Schedule::Kernel(_) | Schedule::Recast(..) => &[],
        }
    }

    /// This node and all below it, those in recasts too.
    pub fn walk(&self) -> Vec<&Schedule> {
        let below = if let Schedule::Recast(_, body) = self {
            std::slice::from_ref(&**body)
        } else {
            self.children()
        };
        std::iter::once(self).chain(below.iter().flat_map(Schedule::walk)).collect()
    }

    pub fn statements(&self) -> Vec<Stmt> {
        match self {
            Schedule::Statement(statement) | Schedule::Kernel(Kernel { statement, .. }) => vec![*statement],
            Schedule::Recast(recast, _) => recast.pieces.iter().map(|piece| piece.source).unique().collect(),
            _ => self.children().iter().flat_map(Schedule::statements).collect(),
        }
    }

    /// The counters of the loops in this node.
    pub fn loops(&self) -> Vec<Counter> {
        let counter =
            |node: &Schedule| if let Schedule::Loop(counter, _) = node { Some(*counter) } else { None };
        self.walk().into_iter().filter_map(counter).collect()
    }

    /// Whether this node is only statements in a row.
    pub fn is_straight(&self) -> bool {
        self.walk().iter().all(|node| matches!(node, Schedule::Statement(_) | Schedule::Sequence(_)))
    }

    pub fn holds(&self, statements: &[Stmt]) -> bool {
        let held = self.statements();
        statements.iter().all(|statement| held.contains(statement))
    }

    /// The nodes from this one down to the last that holds a statement.
    pub fn path_to(&self, statement: Stmt) -> Vec<&Schedule> {
        std::iter::successors(Some(self), |node| {
            node.children().iter().find(|child| child.holds(&[statement]))
        })
        .collect()
    }
}
