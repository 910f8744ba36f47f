//! The Rust spelling. A failing check unwinds. Overflow checks must be off, so that operators wrap.

use super::{Argument, Syntax, mnemonic, pointee};
use crate::program::{Array, DeadEnd, Op, Order, Overflow, Passing, Program};
use crate::types::Type;

pub struct Rust;

impl Syntax for Rust {
    fn prelude(&self) -> &'static str {
        include_str!("../../prelude/prelude.rs")
    }

    fn literal(&self, ty: Type, value: i128) -> String {
        if value < 0 { format!("({value}{ty})") } else { format!("{value}{ty}") }
    }

    fn cast(&self, ty: Type, value: &str) -> String {
        format!("({value} as {ty})")
    }

    fn arithmetic(&self, _: Type, overflow: Overflow, op: Op, left: &str, right: &str) -> String {
        match overflow {
            Overflow::Fails => format!("{left}.strict_{}({right})", mnemonic(op)),
            _ => format!("({left} {op} {right})"),
        }
    }

    fn math(&self, ty: Type, function: &str, argument: &str) -> String {
        format!("{ty}::{function}({argument})")
    }

    fn declare(&self, ty: Type, name: &str) -> String {
        format!("mut {name}: {ty}")
    }

    fn define(&self, ty: Type, name: &str, value: &str) -> String {
        format!("let {name}: {ty} = {value};")
    }

    fn loop_head(&self, _: Type, i: &str, start: &str, end: &str, order: Order) -> String {
        match order {
            Order::Up(1) => format!("for {i} in {start}..{end} {{"),
            Order::Up(step) => format!("for {i} in ({start}..{end}).step_by({step}) {{"),
            Order::Through => format!("for {i} in {start}..={end} {{"),
            Order::Down => format!("for {i} in ({start}..{end}).rev() {{"),
        }
    }

    fn table(&self, table: &str, position: usize) -> String {
        format!("(*{table}.add({position}))")
    }

    fn array(&self, array: &Array, passing: Passing, name: &str, view: &str) -> Argument {
        let ((element, written), data) = (pointee(array), format!("{view}.data.cast()"));
        let slice = |constructor| format!("std::slice::{constructor}({data}, {view}.len as usize)");
        let (ty, value) = match passing {
            Passing::Exclusive if written => {
                (format!("&'static mut [{element}]"), slice("from_raw_parts_mut"))
            }
            Passing::Exclusive => (format!("&'static [{element}]"), slice("from_raw_parts")),
            Passing::Pointer => (format!("*mut {element}"), data),
            Passing::Descriptor => ("&'static View".into(), format!("&{view}")),
        };
        Argument { declaration: format!("mut {name}: {ty}"), value }
    }

    fn field(&self, name: &str, field: &str) -> String {
        format!("{name}.{field}")
    }

    fn element(&self, array: &Array, passing: Passing, name: &str, offset: &str) -> String {
        let (element, written) = pointee(array);
        let pointer = match passing {
            Passing::Exclusive if written => format!("{name}.as_mut_ptr()"),
            Passing::Exclusive => format!("{name}.as_ptr()"),
            Passing::Pointer => name.into(),
            Passing::Descriptor => format!("({name}.data as *mut {element})"),
        };
        format!("*{pointer}.add({offset} as usize)")
    }

    fn in_row(&self, element: Type, pointer: &str, offset: &str) -> String {
        format!("*({pointer} as *mut {element}).add({offset} as usize)")
    }

    fn address(&self, place: &str, written: bool) -> String {
        format!("(&raw {} {place}).cast()", if written { "mut" } else { "const" })
    }

    fn swap(&self, a: &str, b: &str) -> String {
        format!("std::mem::swap(&mut {a}, &mut {b});")
    }

    fn leave(&self, arguments: &str) -> String {
        format!("break 'nest ({arguments});")
    }

    fn functions(&self, program: &Program, declarations: &str, values: &str, body: &str) -> String {
        let (kernel, entry) = (program.kernel(), program.entry());
        let (before, after) = match program.style.dead_end {
            DeadEnd::Shared => (
                "    let why: (u64, u64, u64, u64) = 'nest: {\n",
                "    return;\n    };\n    fail(why.0, why.1, why.2, why.3);\n",
            ),
            DeadEnd::Unwinding => ("    let _cleanup = Cleanup;\n", ""),
            _ => ("", ""),
        };
        format!(
            "#[no_mangle]\n#[inline(never)]\npub unsafe fn {kernel}({declarations}) {{\n{before}{body}{after}}}\n\n\
             #[no_mangle]\npub unsafe fn {entry}(params: *const i64, scalars: *const i64, arrays: *const View) {{\n    \
             {kernel}({values});\n}}\n"
        )
    }
}
