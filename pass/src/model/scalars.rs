//! Removing scalars, so that all spellings of a computation give the same statements.
//!
//! Earlier passes keep array elements in registers, and programmers keep sums in variables. Either
//! ties statements together and hides what the loop does. Each rewrite here replaces a scalar by
//! something that provably holds the same value at every read.
//!
//! Relations range over three copies of the counters: an earlier instance, a later one, and one that
//! may come between them.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;

use super::scop::{Cell, Element, Expr, Scalar, ScalarData, Statement, same_iteration, scope};
use crate::math::{Atom, Cond, Counter, Poly, Set, SetExt, is_zero_on};
use crate::refusal::Result;

const EARLIER: u8 = 0;
const LATER: u8 = 1;
const BETWEEN: u8 = 2;

struct Simplifier<'s> {
    statements: Vec<Statement>,
    scalars: &'s PrimaryMap<Scalar, ScalarData>,
    results: &'s [Scalar],
    context: &'s Set,
}

pub fn simplify(
    statements: Vec<Statement>,
    scalars: &PrimaryMap<Scalar, ScalarData>,
    results: &[Scalar],
    context: &Set,
) -> Result<Vec<Statement>> {
    let mut this = Simplifier { statements, scalars, results, context };
    this.forward_copies()?;
    this.merge_twins()?;
    this.drop_overwritten()?;
    // One success can enable another: a stencil carries its neighbours through a chain of phis.
    let mut is_changing = true;
    while is_changing {
        is_changing = false;
        for scalar in this.scalars() {
            if this.keep_in_destination(scalar)? || this.reload(scalar)? || this.reload_mirror(scalar)? {
                this.forward_copies()?;
                is_changing = true;
            }
        }
    }
    this.merge_twins()?;
    Ok(this.statements)
}

impl Simplifier<'_> {
    fn scalars(&self) -> Vec<Scalar> {
        let written = self.statements.iter().filter_map(|statement| statement.target.as_scalar());
        written.filter(|scalar| !self.results.contains(scalar)).unique().collect()
    }

    fn writers(&self, cell: &Cell) -> Vec<&Statement> {
        self.statements.iter().filter(|statement| statement.target.shares_storage(cell)).collect()
    }

    fn readers(&self, cell: &Cell) -> Vec<&Statement> {
        self.statements.iter().filter(|statement| statement.reads(cell)).collect()
    }

    /// `{ [a] -> [b] : a runs before b in one iteration of scope }`
    fn ordered(
        &self,
        (a, a_copy): (&Statement, u8),
        (b, b_copy): (&Statement, u8),
        scope: &[Counter],
    ) -> Set {
        let before = Cond::any(a.ways_before(a_copy, b, b_copy).into_iter().skip(scope.len()));
        let pairs = a.domain.in_copy(a_copy).intersect(&b.domain.in_copy(b_copy)).intersect(self.context);
        pairs.and(&Cond::all([same_iteration(scope, a_copy, b_copy), before]))
    }

    /// `{ EARLIER[from] -> LATER[to] : writer runs between them and its target satisfies hits }`
    fn interrupted(&self, [from, writer, to]: [&Statement; 3], hits: &Cond, scope: &[Counter]) -> Set {
        self.ordered((from, EARLIER), (writer, BETWEEN), scope)
            .and(hits)
            .intersect(&self.ordered((writer, BETWEEN), (to, LATER), scope))
            .exists(|variable| matches!(variable.varying, Some(Atom::Copy(BETWEEN, _))))
    }

    /// `{ EARLIER[from] -> LATER[to] : in that order, with no certain write to LATER's cell between }`
    fn undisturbed(&self, from: &Statement, to: &Statement, cell: &Cell, scope: &[Counter]) -> Set {
        let writers = self
            .writers(cell)
            .into_iter()
            .filter(|writer| writer.loops.starts_with(scope) && writer.when.is_empty());
        writers.fold(self.ordered((from, EARLIER), (to, LATER), scope), |pairs, writer| {
            let hits = writer.target.coincides(BETWEEN, cell, LATER);
            pairs.subtract(&self.interrupted([from, writer, to], &hits, scope)).simplify()
        })
    }

    /// Reads the source of each copy directly, wherever it still holds the copied value.
    fn forward_copies(&mut self) -> Result<()> {
        for scalar in self.scalars() {
            let cell = Cell::Scalar(scalar);
            let Ok(copy) = self.writers(&cell).into_iter().exactly_one().cloned() else { continue };
            if copy.value.nodes().len() > 1 || scope(&self.statements, scalar) != copy.loops {
                continue;
            }
            for index in self.statements.iter().positions(|statement| statement.reads(&cell)).collect_vec() {
                if !self.is_overwritten(&copy, &self.statements[index])? {
                    self.statements[index].value = self.statements[index].value.replace(&cell, &copy.value);
                }
            }
        }
        self.statements.retain(|statement| statement.value.as_read() != Some(&statement.target));
        while let Some(dead) = self.scalars().into_iter().map(Cell::Scalar).find(|cell| self.is_dead(cell)) {
            self.statements.retain(|statement| statement.target != dead);
        }
        Ok(())
    }

    fn is_dead(&self, scalar: &Cell) -> bool {
        self.readers(scalar).is_empty() && self.writers(scalar).iter().all(|writer| writer.effect.is_none())
    }

    /// Whether the source of `copy` may change before `user` runs in the same iteration.
    fn is_overwritten(&self, copy: &Statement, user: &Statement) -> Result<bool> {
        let Some(source) = copy.value.as_read() else { return Ok(false) };
        for writer in self.writers(source) {
            let may_precede_user =
                writer.order < user.order || writer.common_loops(user).len() > copy.loops.len();
            if writer.order > copy.order && may_precede_user {
                let pairs = self.ordered((writer, EARLIER), (user, LATER), &copy.loops);
                if !pairs.and(&writer.target.coincides(EARLIER, source, LATER)).is_empty()? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Joins equal statements on different branches, such as a sum's start before a skipped loop.
    fn merge_twins(&mut self) -> Result<()> {
        let mut later = 1;
        'later: while let Some(twin) = self.statements.get(later) {
            let is_twin = |s: &Statement| {
                s.loops == twin.loops
                    && s.target == twin.target
                    && s.value == twin.value
                    && s.when == twin.when
            };
            if let Some(earlier) = self.statements[..later].iter().rposition(is_twin) {
                let runs = twin.domain.intersect(self.context);
                for passed in &self.statements[earlier..later] {
                    if passed.domain.project_onto(&twin.loops).meets(&runs)? {
                        later += 1;
                        continue 'later;
                    }
                }
                let twin = self.statements.remove(later);
                let joined = self.statements[earlier].domain.union(&twin.domain).intersect(self.context);
                self.statements[earlier].domain = joined.simplify().gist(self.context).simplify();
            } else {
                later += 1;
            }
        }
        Ok(())
    }

    /// Drops a store that the next statement overwrites unread, as after a loop became a `memset`.
    fn drop_overwritten(&mut self) -> Result<()> {
        for index in (1..self.statements.len()).rev() {
            let [first, second] = [index - 1, index].map(|index| &self.statements[index]);
            let is_overwritten = (&first.loops, &first.target) == (&second.loops, &second.target)
                && second.cells().count() == 1
                && first.effect.is_none();
            if is_overwritten && first.domain.intersect(self.context).is_subset(&second.domain)? {
                self.statements.remove(index - 1);
            }
        }
        Ok(())
    }

    /// Like [`Self::reload`], where a scalar is given the value that an element is given too:
    /// `s = e; a[i] = e` is `a[i] = e; s = a[i]`.
    fn reload_mirror(&mut self, scalar: Scalar) -> Result<bool> {
        let (cell, before) = (Cell::Scalar(scalar), self.statements.clone());
        let mut has_changed = false;
        for own in before.iter().positions(|statement| statement.target == cell && statement.effect.is_none())
        {
            for other in [own + 1, own.wrapping_sub(1)] {
                let (Some(store), writer) = (self.statements.get(other), &self.statements[own]) else {
                    continue;
                };
                let first = &self.statements[own.min(other)];
                let is_mirror = (&store.loops, &store.value, &store.when)
                    == (&writer.loops, &writer.value, &writer.when)
                    && writer.target == cell
                    && store.target.as_element().is_some_and(|element| element.ty == self.scalars[scalar].ty)
                    && !first.cells().skip(1).any(|read| read.shares_storage(&first.target));
                if is_mirror && writer.domain.intersect(self.context).is_subset(&store.domain)? {
                    let copy = Statement { value: Expr::read(store.target.clone()), ..writer.clone() };
                    for (index, new) in [(own.min(other), store.clone()), (own.max(other), copy)] {
                        self.statements[index] = Statement { order: before[index].order, ..new };
                    }
                    has_changed = true;
                    break;
                }
            }
        }
        let is_gone = has_changed && self.reload(scalar)?;
        if !is_gone {
            self.statements = before;
        }
        Ok(is_gone)
    }

    /// Keeps a scalar in the array element that it ends up in: `s = 0; s += ..; c[i] = s`.
    fn keep_in_destination(&mut self, scalar: Scalar) -> Result<bool> {
        let cell = Cell::Scalar(scalar);
        let scope = scope(&self.statements, scalar);
        let is_fixed = |(element, statement): &(&Element, &Statement)| {
            statement.loops[scope.len()..].iter().all(|&counter| !element.offset.mentions(counter))
        };
        let destinations = self.readers(&cell).into_iter().filter_map(|s| Some((s.target.as_element()?, s)));
        let Ok((home, _)) = destinations.filter(is_fixed).unique_by(|&(element, _)| element).exactly_one()
        else {
            return Ok(false);
        };
        let (ty, home) = (home.ty, Cell::Element(home.clone()));
        if ty != self.scalars[scalar].ty || !self.can_share(&cell, &home, scope)? {
            return Ok(false);
        }
        for statement in &mut self.statements {
            statement.value = statement.value.replace(&cell, &Expr::read(home.clone()));
            if statement.target == cell {
                statement.target = home.clone();
            }
        }
        Ok(true)
    }

    /// Whether a scalar and an element that is fixed within its scope can be one cell.
    fn can_share(&self, scalar: &Cell, home: &Cell, scope: &[Counter]) -> Result<bool> {
        let in_scope = |statement: &&Statement| statement.loops.starts_with(scope);
        let stores = self.writers(home).into_iter().filter(in_scope).collect_vec();
        // No store to the element may destroy a value of the scalar that is still to be read.
        for (store, reader) in stores.iter().cartesian_product(self.readers(scalar)) {
            let hits = store.target.coincides(EARLIER, home, LATER);
            let is_harmless = store.target == *home && store.value.as_read() == Some(scalar);
            if !is_harmless && !self.undisturbed(store, reader, scalar, scope).and(&hits).is_empty()? {
                return Ok(false);
            }
        }
        for writer in self.writers(scalar).into_iter().filter(|writer| writer.value.as_read() != Some(home)) {
            // The original must overwrite the element later on in any case,
            let overwritten =
                stores.iter().filter(|store| store.target == *home && store.when.is_empty()).map(|store| {
                    self.ordered((writer, EARLIER), (store, LATER), scope)
                        .exists(|variable| matches!(variable.varying, Some(Atom::Copy(LATER, _))))
                });
            let overwritten =
                overwritten.fold(Set::empty(self.context.context()), |all, set| all.union(&set));
            if !writer.domain.in_copy(EARLIER).intersect(self.context).is_subset(&overwritten)? {
                return Ok(false);
            }
            // and must not read it until then.
            for reader in self.statements.iter().filter(in_scope) {
                for read in reader.value.reads().filter(|read| read.shares_storage(home)) {
                    let hits = read.coincides(LATER, home, LATER);
                    if !self.undisturbed(writer, reader, home, scope).and(&hits).is_empty()? {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    /// Reads an array again where a scalar only caches its elements, as after load PRE.
    fn reload(&mut self, scalar: Scalar) -> Result<bool> {
        let cell = Cell::Scalar(scalar);
        let writers = self.writers(&cell);
        let is_copy = |writer: &Statement| writer.loops == scope(&self.statements, scalar);
        if matches!(writers[..], [only] if is_copy(only))
            || !writers.iter().all(|w| matches!(w.value.as_read(), Some(Cell::Element(_))))
        {
            return Ok(false);
        }
        let mut replacements = Vec::new();
        for index in self.statements.iter().positions(|statement| statement.reads(&cell)) {
            match self.cached_element(scalar, &self.statements[index])? {
                Some(element) => replacements.push((index, Expr::read(element))),
                None => return Ok(false),
            }
        }
        for (index, element) in &replacements {
            self.statements[*index].value = self.statements[*index].value.replace(&cell, element);
        }
        Ok(!replacements.is_empty())
    }

    /// An element that equals the scalar at every instance of `reader`.
    fn cached_element(&self, scalar: Scalar, reader: &Statement) -> Result<Option<Cell>> {
        let cell = Cell::Scalar(scalar);
        let scope = scope(&self.statements, scalar);
        let source = |writer: &Statement| writer.value.as_read().and_then(Cell::as_element).cloned();
        let writers = self.writers(&cell);
        // { EARLIER[writer] -> LATER[reader] : the reader sees what this writer wrote }
        let flows = writers
            .iter()
            .map(|&writer| (writer, self.undisturbed(writer, reader, &cell, scope)))
            .collect_vec();

        let guesses = writers.iter().filter_map(|&writer| match writer.loops.last() {
            _ if !reader.loops.starts_with(&writer.loops) => {
                let left = &writer.loops[writer.common_loops(reader).len()..];
                source(writer).filter(|element| left.iter().all(|&counter| !element.offset.mentions(counter)))
            }
            Some(&inner) if writer.order >= reader.order => {
                Some(source(writer)?.with(inner, &(Poly::from(inner) - 1)))
            }
            _ => source(writer),
        });
        'guesses: for guess in guesses {
            let cached = Cell::Element(guess.clone());
            for (writer, flow) in &flows {
                let Some(source) = source(writer).filter(|s| s.base == guess.base && s.ty == guess.ty) else {
                    continue 'guesses;
                };
                if !is_same_address(&source, &guess, flow)? {
                    continue 'guesses;
                }
                for store in self.writers(&cached).into_iter().filter(|store| store.loops.starts_with(scope))
                {
                    let hits = store.target.coincides(BETWEEN, &cached, LATER);
                    if self.interrupted([writer, store, reader], &hits, scope).meets(flow)? {
                        continue 'guesses;
                    }
                }
            }
            // Equal offsets need not give equal subscripts if the two were split differently.
            let agrees = |(writer, flow): &(&Statement, Set)| {
                flow.implies(&writer.value.as_read().expect("a copy").coincides(EARLIER, &cached, LATER))
            };
            if flows.iter().map(agrees).process_results(|mut answers| answers.all(|yes| yes))? {
                let align =
                    writers.iter().filter_map(|&writer| source(writer)).map(|element| element.align).min();
                return Ok(align.map(|align| Cell::Element(Element { align, ..guess })));
            }
        }
        Ok(None)
    }
}

/// Whether an element of the earlier instance is an element of the later one, for all `pairs`.
fn is_same_address(earlier: &Element, later: &Element, pairs: &Set) -> Result<bool> {
    let [(row, column), (other_row, other_column)] =
        [earlier, later].map(|element| element.offset.split_row());
    let is_same = |a: &Poly, b: &Poly| is_zero_on(&(a.in_copy(EARLIER) - b.in_copy(LATER)), pairs);
    Ok(is_same(&column, &other_column)?
        && row.zip(other_row).map_or(Ok(true), |((_, a), (_, b))| is_same(a, b))?)
}
