//! Sets of integer assignments to named variables.

use isl_rs::{BasicSet, DimType, LibISLError, Mat, Space};

use crate::{Conjunction, Context, Error, Linear, Result, Term};

type Raw = isl_rs::Set;
type RawResult<T> = std::result::Result<T, LibISLError>;

/// The assignments that satisfy a Presburger formula. A variable that it does not name is free.
///
/// Where an equality lets isl choose, it expresses greater variables in terms of lesser ones.
pub struct Set<V> {
    /// Dimension `i` of `raw` is `variables[i]`. Declared before `context`, to be dropped first.
    raw: Result<Raw>,
    /// Sorted and distinct.
    variables: Vec<V>,
    context: Context,
}

impl<V: Clone> Clone for Set<V> {
    fn clone(&self) -> Self {
        Self { raw: self.copy(), variables: self.variables.clone(), context: self.context.clone() }
    }
}

impl<V> Set<V> {
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The variables that the formula may mention, in order.
    pub fn variables(&self) -> &[V] {
        &self.variables
    }

    fn query<T>(&self, query: impl FnOnce(&Raw) -> RawResult<T>) -> Result<T> {
        self.context.check(query(self.raw.as_ref().map_err(Error::clone)?))
    }

    fn copy(&self) -> Result<Raw> {
        self.query(Raw::copy)
    }

    fn build(context: &Context, variables: Vec<V>, raw: Result<Raw>) -> Self {
        // `isl-rs` would dereference a null result when it next asks for the context.
        let raw =
            raw.and_then(|raw| if raw.ptr == 0 { Err(Error::Fault("null set".into())) } else { Ok(raw) });
        Self { raw, variables, context: context.clone() }
    }

    pub fn is_empty(&self) -> Result<bool> {
        self.query(Raw::is_empty)
    }

    /// How many conjunctions the formula has as it stands.
    pub fn disjunct_count(&self) -> Result<usize> {
        self.query(Raw::n_basic_set).map(|count| count as usize)
    }
}

impl<V: Ord + Clone> Set<V> {
    pub fn universe(context: &Context) -> Self {
        Self::conjunction(context, &[], &[])
    }

    pub fn empty(context: &Context) -> Self {
        Self::conjunction(context, &[], &[Linear { terms: Vec::new(), constant: -1 }])
    }

    /// The points where each form of `zero` is zero and none of `non_negative` is negative.
    /// A form names a variable at most once.
    pub fn conjunction(context: &Context, zero: &[Linear<V>], non_negative: &[Linear<V>]) -> Self {
        let terms = zero.iter().chain(non_negative).flat_map(|form| &form.terms);
        let variables = sorted(terms.map(|(variable, _)| variable));
        let raw = (|| {
            let space = context.check(Space::set_alloc(context.raw(), 0, variables.len() as u32))?;
            let zero = matrix(context, &variables, zero)?;
            let non_negative = matrix(context, &variables, non_negative)?;
            let [a, b, c, d] = COLUMNS;
            let basic = BasicSet::from_constraint_matrices(space, zero, non_negative, a, b, c, d);
            context.check(basic.and_then(Raw::from_basic_set))
        })();
        Self::build(context, variables, raw)
    }

    pub fn intersect(&self, other: &Self) -> Self {
        self.combine(other, Raw::intersect)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.combine(other, Raw::union)
    }

    pub fn subtract(&self, other: &Self) -> Self {
        self.combine(other, Raw::subtract)
    }

    /// A simple set that agrees with this one wherever `known` holds.
    pub fn gist(&self, known: &Self) -> Self {
        self.combine(known, Raw::gist).without_unused()
    }

    /// The same set, in as few conjunctions and constraints as isl finds.
    pub fn simplify(&self) -> Self {
        self.map(|raw| raw.coalesce()?.remove_redundancies()).without_unused()
    }

    /// A superset without strides or quotients.
    pub fn relax(&self) -> Self {
        self.map(Raw::remove_divs)
    }

    /// Quantifies the chosen variables existentially.
    pub fn exists(&self, mut hidden: impl FnMut(&V) -> bool) -> Self {
        let mut raw = self.copy();
        let mut variables = self.variables.clone();
        for position in (0..variables.len()).rev() {
            if hidden(&variables[position]) {
                variables.remove(position);
                raw =
                    raw.and_then(|raw| self.context.check(raw.project_out(DimType::Set, position as u32, 1)));
            }
        }
        Self::build(&self.context, variables, raw)
    }

    /// Renames the variables, to distinct names.
    pub fn rename(&self, rename: impl FnMut(&V) -> V) -> Self {
        let mut variables: Vec<V> = self.variables.iter().map(rename).collect();
        let mut raw = self.copy();
        for from in 1..variables.len() {
            let to = variables[..from].binary_search(&variables[from]).expect_err("names are distinct");
            if to != from {
                variables[to..=from].rotate_right(1);
                // isl moves dimensions only between tuples, so go by way of the parameters.
                raw = raw.and_then(|raw| self.context.check(move_dimension(raw, from as u32, to as u32)));
            }
        }
        Self::build(&self.context, variables, raw)
    }

    pub fn meets(&self, other: &Self) -> Result<bool> {
        Ok(!self.intersect(other).is_empty()?)
    }

    pub fn is_subset(&self, other: &Self) -> Result<bool> {
        let variables = sorted(self.variables.iter().chain(&other.variables));
        self.context.check(self.aligned(&variables)?.is_subset(&other.aligned(&variables)?))
    }

    /// One set for each conjunction.
    pub fn pieces(&self) -> Result<Vec<Self>> {
        let piece = |basic| {
            Self::build(&self.context, self.variables.clone(), self.context.check(Raw::from_basic_set(basic)))
        };
        Ok(self.basic_sets()?.into_iter().map(piece).collect())
    }

    /// The formula in disjunctive normal form, with every hidden variable as an explicit quotient.
    pub fn conjunctions(&self) -> Result<Vec<Conjunction<V>>> {
        self.map(Raw::compute_divs).basic_sets()?.iter().map(|basic| self.read(basic)).collect()
    }

    fn basic_sets(&self) -> Result<Vec<BasicSet>> {
        self.query(|raw| {
            let list = raw.get_basic_set_list()?;
            (0..list.size()?).map(|index| list.get_at(index)).collect()
        })
    }

    fn map(&self, operation: impl FnOnce(Raw) -> RawResult<Raw>) -> Self {
        let raw = self.copy().and_then(|raw| self.context.check(operation(raw)));
        Self::build(&self.context, self.variables.clone(), raw)
    }

    fn combine(&self, other: &Self, operation: fn(Raw, Raw) -> RawResult<Raw>) -> Self {
        let variables = sorted(self.variables.iter().chain(&other.variables));
        let raw = self
            .aligned(&variables)
            .and_then(|left| self.context.check(operation(left, other.aligned(&variables)?)));
        Self::build(&self.context, variables, raw)
    }

    /// This set over `variables`, which include its own.
    fn aligned(&self, variables: &[V]) -> Result<Raw> {
        let mut raw = self.copy()?;
        let mut position = 0;
        let is_own = |variable: &V| self.variables.binary_search(variable).is_ok();
        for run in variables.chunk_by(|a, b| is_own(a) == is_own(b)) {
            if !is_own(&run[0]) {
                raw = self.context.check(raw.insert_dims(DimType::Set, position, run.len() as u32))?;
            }
            position += run.len() as u32;
        }
        Ok(raw)
    }

    fn without_unused(&self) -> Self {
        // A failed query keeps the variable, and `exists` then passes the error on.
        self.exists(|variable| {
            let position = self.variables.partition_point(|other| other < variable) as u32;
            self.query(|raw| raw.involves_dims(DimType::Set, position, 1)) == Ok(false)
        })
    }

    fn read(&self, basic: &BasicSet) -> Result<Conjunction<V>> {
        let context = &self.context;
        let quotient_count = context.check(basic.dim(DimType::Div))? as usize;
        let variable_count = self.variables.len();
        // Column 0 is the constant; the variables and then the quotients follow.
        let form = |cell: &dyn Fn(usize) -> RawResult<isl_rs::Val>| -> Result<Linear<Term<V>>> {
            let variables = self.variables.iter().cloned().map(Term::Variable);
            let mut terms = Vec::new();
            for (column, term) in variables.chain((0..quotient_count).map(Term::Quotient)).enumerate() {
                match context.integer(context.check(cell(column + 1))?)? {
                    0 => {}
                    coefficient => terms.push((term, coefficient)),
                }
            }
            Ok(Linear { terms, constant: context.integer(context.check(cell(0))?)? })
        };
        let rows = |matrix: RawResult<Mat>| -> Result<Vec<Linear<Term<V>>>> {
            let matrix = context.check(matrix)?;
            let row = |row| form(&|column| matrix.get_element_val(row, column as i32));
            (0..context.check(matrix.rows())?).map(row).collect()
        };
        let quotient = |index: usize| -> Result<(Linear<Term<V>>, i128)> {
            let fraction = context.check(basic.get_div(index as i32))?;
            let denominator = context.integer(context.check(fraction.get_denominator_val())?)?;
            let whole = context.check(fraction.scale_val(context.value(denominator)?))?;
            let numerator = form(&|column| match column {
                0 => whole.get_constant_val(),
                _ if column <= variable_count => whole.get_coefficient_val(DimType::In, column as i32 - 1),
                _ => whole.get_coefficient_val(DimType::Div, (column - variable_count) as i32 - 1),
            })?;
            Ok((numerator, denominator))
        };
        let [a, b, c, d] = COLUMNS;
        Ok(Conjunction {
            quotients: (0..quotient_count).map(quotient).collect::<Result<_>>()?,
            zero: rows(basic.equalities_matrix(a, b, c, d))?,
            non_negative: rows(basic.inequalities_matrix(a, b, c, d))?,
        })
    }
}

/// The order of the columns in a constraint matrix.
const COLUMNS: [DimType; 4] = [DimType::Cst, DimType::Param, DimType::Set, DimType::Div];

fn sorted<'a, V: Ord + Clone + 'a>(variables: impl Iterator<Item = &'a V>) -> Vec<V> {
    let mut variables: Vec<&V> = variables.collect();
    variables.sort();
    variables.dedup();
    variables.into_iter().cloned().collect()
}

fn move_dimension(raw: Raw, from: u32, to: u32) -> RawResult<Raw> {
    raw.move_dims(DimType::Param, 0, DimType::Set, from, 1)?.move_dims(DimType::Set, to, DimType::Param, 0, 1)
}

fn matrix<V: Ord>(context: &Context, variables: &[V], forms: &[Linear<V>]) -> Result<Mat> {
    let mut matrix =
        context.check(Mat::alloc(context.raw(), forms.len() as u32, variables.len() as u32 + 1))?;
    for (row, form) in forms.iter().enumerate() {
        let coefficient = |variable| form.terms.iter().find(|(v, _)| v == variable).map_or(0, |&(_, c)| c);
        let cells = std::iter::once(form.constant).chain(variables.iter().map(coefficient));
        for (column, cell) in cells.enumerate() {
            let (row, column) = (row as i32, column as i32);
            matrix = context.check(match i32::try_from(cell) {
                Ok(small) => matrix.set_element_si(row, column, small),
                Err(_) => matrix.set_element_val(row, column, context.value(cell)?),
            })?;
        }
    }
    Ok(matrix)
}
