//! An independent test of a schedule against the dependences.
//!
//! The planner reasons with direction vectors and assumes that every scalar is private. The checker
//! shares neither: it takes exact conflicts, on the cells that the scalars really get, and follows
//! them down the tree. At each node it demands that no remaining pair is put in the wrong order, and
//! sets aside the pairs that the node puts in the right one. None may be left at a leaf.

use itertools::Itertools;

use super::dependences::{Conflict, Link, Privacy, conflicts, distance};
use super::tree::{Kernel, Schedule};
use crate::math::{Cond, Counter, SetExt};
use crate::model::{Scop, Stmt};
use crate::refusal::{Refusal, Result};

pub fn check(scop: &Scop, schedule: &Schedule, privacy: &Privacy) -> Result<()> {
    demand(
        schedule.statements().into_iter().sorted().eq(scop.statements.keys()),
        "does not run each statement once",
    )?;
    // Conflicts between iterations that share a scalar's cell are harmless while the iterations do
    // not interleave, since each writes the scalar before it reads it. So the checker tests that, and
    // then looks at one iteration at a time.
    let mut scopes = Privacy::new();
    for (&scalar, private) in privacy {
        let path = schedule.path_to(&scop.users(scalar));
        let shared = path
            .iter()
            .filter_map(|node| if let Schedule::Loop(counter, _) = node { Some(*counter) } else { None });
        let scope = crate::model::scope(scop.statements.values(), scalar);
        scopes.insert(
            scalar,
            shared.filter(|counter| scope.contains(counter)).chain(private.iter().copied()).collect(),
        );
    }
    follow(scop, schedule, conflicts(scop, &scopes)?, &[])
}

fn demand(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Refusal::Internal(format!("the schedule {fault}"))) }
}

fn follow(scop: &Scop, schedule: &Schedule, open: Vec<Conflict>, outer: &[Counter]) -> Result<()> {
    let covers = |statement: Stmt, inner: &[Counter]| {
        let loops = outer.iter().chain(inner).sorted();
        demand(
            loops.eq(scop.statements[statement].loops.iter().sorted()),
            "does not match a statement's loops",
        )
    };
    match schedule {
        Schedule::Sequence(parts) => {
            let members = parts.iter().map(Schedule::statements).collect_vec();
            let part_of = |statement| members.iter().position(|part| part.contains(&statement));
            demand(open.iter().all(|c| part_of(c.source) <= part_of(c.sink)), "runs a statement too early")?;
            parts.iter().enumerate().try_for_each(|(index, part)| {
                let is_inside = |c: &&Conflict| [c.source, c.sink].map(part_of) == [Some(index); 2];
                follow(scop, part, open.iter().filter(is_inside).cloned().collect(), outer)
            })
        }
        Schedule::Loop(counter, body) => {
            follow(scop, body, carry(open, *counter)?, &[outer, &[*counter]].concat())
        }
        // A pair in one tile stays open, and where the tiles start is not known here.
        Schedule::Tile(counter, _, body) => {
            carry(open.clone(), *counter)?;
            follow(scop, body, open, outer)
        }
        Schedule::Statement(statement) => {
            covers(*statement, &[])?;
            demand(open.is_empty(), "runs dependent instances at once")
        }
        Schedule::Kernel(Kernel { statement, rows, lanes, reduction }) => {
            covers(*statement, &[*rows, *lanes, *reduction])?;
            hold_in_registers(open, &[*rows, *lanes], &[*reduction])
        }
        Schedule::Jam(jam) => {
            covers(jam.statement, &[jam.outputs(), jam.reductions.clone()].concat())?;
            hold_in_registers(open, &jam.outputs(), &jam.reductions)
        }
    }
}

/// That the points of `outputs` may run side by side, each with its output in a register.
fn hold_in_registers(open: Vec<Conflict>, outputs: &[Counter], reductions: &[Counter]) -> Result<()> {
    let same_output = Cond::all(outputs.iter().map(|&counter| Cond::equal(distance(counter), 0)));
    for conflict in &open {
        // Any other read may be packed long before, and misses what registers hold.
        demand(conflict.link == Link::Update, "reads an operand that its register tile writes")?;
        demand(conflict.pairs.implies(&same_output)?, "puts dependent instances side by side")?;
    }
    let level = reductions.iter().try_fold(open, |open, &counter| carry(open, counter))?;
    demand(level.is_empty(), "runs dependent instances at once")
}

/// The pairs that lie in one iteration of a loop, given that none goes back in it.
fn carry(open: Vec<Conflict>, counter: Counter) -> Result<Vec<Conflict>> {
    let mut level = Vec::new();
    for conflict in open {
        demand(conflict.pairs.implies(&Cond::le(0, distance(counter)))?, "reverses a dependence")?;
        let pairs = conflict.pairs.and(&Cond::equal(distance(counter), 0));
        if !pairs.is_empty()? {
            level.push(Conflict { pairs, ..conflict });
        }
    }
    Ok(level)
}

#[cfg(test)]
mod tests {
    use cranelift_entity::{EntityRef, PrimaryMap};
    use isl_bindings::Context;

    use super::*;
    use crate::ir::{Type, Value};
    use crate::math::{Param, Poly, Set};
    use crate::model::{Cell, Element, Expr, Statement};
    use crate::schedule::tree::Jam;

    /// The verdict on a schedule of `a[i][j] = a[i - 1][j + shift]`, given its loops and statement.
    fn verdict(shift: i128, schedule: impl Fn(Counter, Counter, Schedule) -> Schedule) -> String {
        let isl = Context::new(1_000_000);
        let [i, j] = [0, 1].map(Counter::new);
        let cell = |row: Poly, column: Poly| {
            let offset = &row * 8000 + &column * 8;
            Cell::Element(Element {
                base: Param::new(0),
                offset,
                subscripts: vec![row, column],
                ty: Type::F64,
                align: 8,
            })
        };
        let statement = Statement {
            loops: vec![i, j],
            order: 0,
            domain: Set::of(&isl, &Cond::all([i, j].map(|counter| Cond::between(1, counter, 100)))),
            target: cell(i.into(), j.into()),
            value: Expr::read(cell(Poly::from(i) - 1, Poly::from(j) + shift)),
            when: Vec::new(),
            effect: None,
            origin: Value::new(0),
        };
        let statements = PrimaryMap::from_iter([statement]);
        let scop = Scop {
            statements,
            scalars: PrimaryMap::new(),
            results: Vec::new(),
            context: Set::universe(&isl),
        };
        let schedule = schedule(i, j, Schedule::Statement(Stmt::new(0)));
        check(&scop, &schedule, &Privacy::new())
            .map_or_else(|refusal| refusal.to_string(), |()| "legal".into())
    }

    #[test]
    fn interchange_depends_on_the_distance() {
        let interchange = |i, j, body| Schedule::nest(&[j, i], body);
        insta::assert_snapshot!(verdict(-1, interchange), @"legal");
        insta::assert_snapshot!(verdict(1, interchange), @"internal error: the schedule reverses a dependence");
    }

    #[test]
    fn tiles_need_forward_distances() {
        let tiled = |i, j, body| Schedule::Tile(j, 8, Box::new(Schedule::nest(&[i, j], body)));
        insta::assert_snapshot!(verdict(0, tiled), @"legal");
        insta::assert_snapshot!(verdict(1, tiled), @"internal error: the schedule reverses a dependence");
    }

    #[test]
    fn a_register_tile_must_not_read_what_it_writes() {
        let jam = |rows, lanes, _| {
            Schedule::Jam(Jam { statement: Stmt::new(0), rows: Some(rows), lanes, reductions: Vec::new() })
        };
        insta::assert_snapshot!(verdict(0, jam), @"internal error: the schedule reads an operand that its register tile writes");
    }

    #[test]
    fn a_lost_loop_or_statement_is_noticed() {
        insta::assert_snapshot!(verdict(0, |i, _, body| Schedule::nest(&[i], body)), @"internal error: the schedule does not match a statement's loops");
        insta::assert_snapshot!(verdict(0, |_, _, _| Schedule::Sequence(Vec::new())), @"internal error: the schedule does not run each statement once");
    }
}
