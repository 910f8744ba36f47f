//! The C spelling. A failing check leaves by `longjmp`.

use super::{Argument, Syntax, mnemonic, pointee};
use crate::program::{Array, DeadEnd, Op, Order, Overflow, Passing, Program};
use crate::types::Type;

pub struct C;

impl Syntax for C {
    fn prelude(&self) -> &'static str {
        include_str!("../../prelude/prelude.c")
    }

    fn literal(&self, ty: Type, value: i128) -> String {
        self.cast(ty, &value.to_string())
    }

    fn cast(&self, ty: Type, value: &str) -> String {
        format!("({ty}){value}")
    }

    fn arithmetic(&self, ty: Type, overflow: Overflow, op: Op, left: &str, right: &str) -> String {
        // Narrow operands would be promoted to `int`, where a product can overflow.
        let unsigned = Type::Unsigned(ty.bits().max(32));
        match overflow {
            Overflow::Fails => format!("CHECKED({}, {ty}, {left}, {right})", mnemonic(op)),
            Overflow::Undefined if ty.bits() >= 32 => format!("({left} {op} {right})"),
            _ if ty == unsigned => format!("({left} {op} {right})"),
            _ => format!("({ty})(({unsigned}){left} {op} ({unsigned}){right})"),
        }
    }

    fn math(&self, ty: Type, function: &str, argument: &str) -> String {
        format!("__builtin_{function}{}({argument})", if ty.bits() == 32 { "f" } else { "" })
    }

    fn declare(&self, ty: Type, name: &str) -> String {
        format!("{ty} {name}")
    }

    fn define(&self, ty: Type, name: &str, value: &str) -> String {
        format!("{ty} {name} = {value};")
    }

    fn loop_head(&self, ty: Type, i: &str, start: &str, end: &str, order: Order) -> String {
        match order {
            Order::Up(step) => format!("for ({ty} {i} = {start}; {i} < {end}; {i} += {step}) {{"),
            Order::Through => format!("for ({ty} {i} = {start}; {i} <= {end}; {i}++) {{"),
            Order::Down => format!("for ({ty} {i} = {end}; {i} > {start};) {{ {i}--;"),
        }
    }

    fn table(&self, table: &str, position: usize) -> String {
        format!("{table}[{position}]")
    }

    fn array(&self, array: &Array, passing: Passing, name: &str, view: &str) -> Argument {
        let (element, written) = pointee(array);
        let pointer = format!("{}{element} *", if written { "" } else { "const " });
        let (declaration, value) = match passing {
            Passing::Exclusive => (format!("{pointer}restrict {name}"), format!("{view}.data")),
            Passing::Pointer => (format!("{pointer}{name}"), format!("{view}.data")),
            Passing::Descriptor => (format!("const View *{name}"), format!("&{view}")),
        };
        Argument { declaration, value }
    }

    fn field(&self, name: &str, field: &str) -> String {
        format!("{name}->{field}")
    }

    fn element(&self, array: &Array, passing: Passing, name: &str, offset: &str) -> String {
        match passing {
            Passing::Descriptor => format!("(({} *){name}->data)[{offset}]", pointee(array).0),
            _ => format!("{name}[{offset}]"),
        }
    }

    fn in_row(&self, element: Type, pointer: &str, offset: &str) -> String {
        format!("(({element} *){pointer})[{offset}]")
    }

    fn address(&self, place: &str, _: bool) -> String {
        format!("&{place}")
    }

    fn swap(&self, a: &str, b: &str) -> String {
        format!("SWAP({a}, {b});")
    }

    fn leave(&self, arguments: &str) -> String {
        format!("why = (Report){{{arguments}}}; goto failed;")
    }

    fn functions(&self, program: &Program, declarations: &str, values: &str, body: &str) -> String {
        let (kernel, entry) = (program.kernel(), program.entry());
        let (before, after) = match program.style.dead_end {
            DeadEnd::Shared => (
                "    Report why;\n",
                "    return;\nfailed:\n    fail(why.site, why.subscript, why.limit, why.counter);\n",
            ),
            _ => ("", ""),
        };
        format!(
            "__attribute__((noinline)) void {kernel}({declarations}) {{\n{before}{body}{after}}}\n\n\
             void {entry}(const i64 *params, const i64 *scalars, const View *arrays) {{\n    \
             {kernel}({values});\n}}\n"
        )
    }
}
