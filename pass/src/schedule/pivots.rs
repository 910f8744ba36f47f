//! Splitting an innermost loop around the one iteration that ties it together.
//!
//! In `d[j] = f(d[j], d[p])`, every iteration conflicts with iteration `p`, and with no other. So the
//! iterations before `p` are independent, and so are those after it.

use super::cost;
use super::recast::{Recast, Technique};
use crate::math::{Cond, Poly};
use crate::model::{Scop, Statement, Stmt};
use crate::refusal::Result;

/// A group whose innermost loop is at `depth`, in three parts around its pivot.
pub fn find(scop: &Scop, group: &[Stmt], depth: usize) -> Result<Option<Recast>> {
    let statements = || group.iter().map(|&id| &scop.statements[id]);
    if statements().any(|statement| statement.loops.len() != depth + 1) {
        return Ok(None);
    }
    let counter = scop.statements[group[0]].loops[depth];
    let pivot = |writer: &Statement| -> Option<Poly> {
        let target = writer.target.as_element()?;
        let fixed = statements()
            .flat_map(cost::elements)
            .find(|read| read.base == target.base && !read.offset.mentions(counter))?;
        target.subscripts.iter().zip(&fixed.subscripts).find_map(|(written, read)| {
            let sign = written.stride(counter)?.as_constant().filter(|sign| sign.abs() == 1)?;
            Some((read - written.with(counter, &Poly::default())) * sign)
        })
    };
    let Some(pivot) = statements().find_map(pivot) else { return Ok(None) };
    let parts = [Cond::lt(counter, &pivot), Cond::equal(counter, &pivot), Cond::lt(&pivot, counter)];
    let cuts = group.iter().flat_map(|&id| parts.clone().map(|part| (id, part))).collect();
    let recast = Recast::new(Technique::Split, scop, depth, Vec::new(), cuts)?;
    Ok((recast.pieces.len() > group.len()).then_some(recast))
}
