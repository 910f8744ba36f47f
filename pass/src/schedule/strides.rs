//! Strides that are known only at run time, and that are usually one element.
//!
//! A view of an array has a stride for each dimension, and the code does not show which is the unit.
//! The guess here selects a plan, under a test. A wrong guess costs speed alone.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Setting;
use crate::ir::Def;
use crate::math::{Atom, Cond, Param, Poly};
use crate::model::{Cell, Element, Params, Scop, Statement};

/// The SCoP with each array's likeliest stride set to one element, and the test for that.
/// `None` if every array already has a constant stride.
pub fn specialise(scop: &Scop, setting: &Setting) -> Option<(Scop, Cond)> {
    let elements = scop.statements.values().flat_map(Statement::cells).filter_map(Cell::as_element);
    let mut units: BTreeMap<Param, i128> = BTreeMap::new();
    for (_, elements) in
        elements.into_group_map_by(|element| element.base).into_iter().sorted_by_key(|&(base, _)| base)
    {
        units.extend(unit_stride(&elements, setting));
    }
    let is_unit = Cond::all(units.iter().map(|(&param, &value)| Cond::equal(param, value)));
    let replace = |atom: &Atom| {
        if let Atom::Param(param) = atom { units.get(param).map(|&value| value.into()) } else { None }
    };
    let cell = |cell: &Cell| match cell {
        Cell::Element(element) => {
            Cell::Element(Element { offset: element.offset.substitute(&replace), ..element.clone() })
        }
        Cell::Scalar(_) => cell.clone(),
    };
    let statement = |statement: &Statement| statement.map_cells(cell);
    (!units.is_empty()).then(|| {
        (Scop { statements: scop.statements.values().map(statement).collect(), ..scop.clone() }, is_unit)
    })
}

/// The parameter that is likely to be an array's unit stride, and the value that it then has.
fn unit_stride(elements: &[&Element], setting: &Setting) -> Option<(Param, i128)> {
    let bytes = elements[0].bytes();
    let factors = elements.iter().flat_map(|element| element.offset.split_row().1.factors()).collect_vec();
    let as_param = |factor: &Poly| {
        let (scale, stride) = factor.content();
        let param = Params::as_param(&stride).or_else(|| Params::as_param(&-stride))?;
        // A loop's bound is a size, and so a row's length at best.
        let bounds_a_loop = setting
            .premises
            .iterations
            .values()
            .any(|set| set.variables().contains(&Atom::Param(param).into()));
        ([1, bytes].contains(&scale) && !bounds_a_loop).then_some((param, bytes / scale))
    };
    if factors.iter().any(|factor| factor.as_constant().is_some()) {
        return None;
    }
    // Descriptors and argument lists hold the dimensions in order. Strides in bytes are Fortran's,
    // whose first dimension is contiguous; elsewhere the last one is.
    let function = setting.function;
    let position = |&(param, unit): &(Param, i128)| {
        let value = setting.premises.params.data[param].value;
        let address =
            function[value].operands.first().filter(|_| matches!(function[value].def, Def::Load { .. }));
        let field = address.and_then(|&address| {
            if let Def::Offset { offset, .. } = function[address].def { Some(offset) } else { None }
        });
        let order = (field.unwrap_or(0), i64::from(value.as_u32()));
        if unit == 1 { order } else { (-order.0, -order.1) }
    };
    factors.iter().filter_map(as_param).max_by_key(position)
}
