//! Parameters: the integers and pointers that are fixed for one run of a nest.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::PrimaryMap;

use crate::ir::{Def, Function, Sign, Value};
use crate::math::{Atom, Cond, Counter, Param, Poly, params_of};
use crate::region::Place;

/// The low `width` bits of an invariant value, read with `sign`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParamData {
    /// Defined before the nest, or inside it from such values and hoisted loads.
    pub value: Value,
    pub width: u32,
    pub sign: Sign,
    /// The hoisted loads that the value is computed from.
    pub loads: BTreeSet<Value>,
    /// As the base of an array, it stands for the rows that the table at this address points to.
    pub is_table: bool,
    /// The source does not compute this parameter. Then `value` is only the test that gave rise to it.
    pub ratio: Option<Ratio>,
}

/// A quotient of invariants, rounded down. It may be anything unless the divisor is positive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ratio {
    pub dividend: Poly,
    pub divisor: Poly,
}

/// A load inside the nest that the guard performs once, in its stead.
#[derive(Clone, Debug)]
pub struct HoistedLoad {
    pub base: Param,
    pub offset: Poly,
    /// `None` if the address is readable in any case. Otherwise the guard may load only once it has
    /// proved this condition and all assumptions that come before this place.
    pub reached: Option<(Place, Cond)>,
    /// For a field of a table of rows, the rows that the nest visits. The offset names their counter.
    pub rows: Option<RowRange>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowRange {
    pub counter: Counter,
    pub first: Poly,
    pub last: Poly,
}

#[derive(Clone, Default)]
pub struct Params {
    pub data: PrimaryMap<Param, ParamData>,
    pub loads: BTreeMap<Value, HoistedLoad>,
    /// Values inside the nest that are known to equal an earlier one, such as reloads.
    pub stand_ins: BTreeMap<Value, Value>,
}

impl ParamData {
    /// The least and greatest value that the bits can stand for.
    pub fn range(&self) -> (i128, i128) {
        range_of(self.width, self.sign)
    }
}

/// The integers that `width` bits hold exactly. Parameters are `i64`s, which caps the unsigned ones.
pub fn range_of(width: u32, sign: Sign) -> (i128, i128) {
    match sign {
        Sign::Signed => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
        Sign::Unsigned => (0, (1 << width.min(63)) - 1),
    }
}

impl Params {
    pub fn intern(&mut self, data: ParamData) -> Param {
        let existing = self.data.iter().find(|&(_, other)| *other == data).map(|(param, _)| param);
        existing.unwrap_or_else(|| self.data.push(data))
    }

    /// The parameter that `poly` consists of.
    pub fn as_param(poly: &Poly) -> Option<Param> {
        use itertools::Itertools;
        let (monomial, 1) = poly.terms().exactly_one().ok()? else { return None };
        if let Some(&Atom::Param(param)) = monomial.as_atom() { Some(param) } else { None }
    }

    /// The rows that a parameter is computed from, if any.
    pub fn rows(&self, param: Param) -> Option<&RowRange> {
        self.data[param].loads.iter().find_map(|load| self.loads[load].rows.as_ref())
    }

    /// The place after which the guard may know a parameter.
    pub fn available_from(&self, param: Param) -> Place {
        let staged = self.data[param].loads.iter().filter_map(|load| self.loads[load].reached.as_ref());
        staged.map(|&(place, _)| place).max().unwrap_or_default()
    }

    /// The place after which the guard may know every parameter of `poly`.
    pub fn poly_available_from(&self, poly: &Poly) -> Place {
        params_of([poly]).into_iter().map(|param| self.available_from(param)).max().unwrap_or_default()
    }

    /// Whether no byte that is written through one base pointer can be accessed through the other.
    pub fn are_separate(&self, function: &Function, a: Param, b: Param) -> bool {
        if self.data[a].is_table || self.data[b].is_table {
            return false;
        }
        let [a, b] = [a, b].map(|param| self.data[param].value);
        let one_way = |a: Value, b: Value| match (&function[a].def, &function[b].def) {
            (Def::Global { constant: true, .. }, _) => true,
            // A pointer from a load or a phi might be based on the argument, so it is not listed.
            (
                Def::Argument { noalias: true, .. } | Def::Alloca,
                Def::Argument { .. } | Def::Global { .. },
            ) => true,
            (Def::Alloca, Def::Alloca) | (Def::Global { .. }, Def::Global { .. }) => true,
            _ => false,
        };
        a != b && (one_way(a, b) || one_way(b, a))
    }
}
