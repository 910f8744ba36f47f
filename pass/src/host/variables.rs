//! What the source calls each value, by its debug information.
//!
//! A value is named after a variable that holds it, or after the field that it is loaded from. Only
//! descriptions use these names, so a wrong one could mislead but not miscompile.

use std::collections::BTreeMap;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef};
use inkwell::values::AsValueRef;
use itertools::Either::{Left, Right};
use itertools::Itertools;

use super::raw::{self, llvm, present};
use super::{Source, metadata};
use crate::ir::{Binary, Def, Function, Value};

/// Types whose fields are their library's own business, by the start of their names.
const CONTAINERS: [&str; 8] = ["&[", "&mut [", "&str", "*const [", "*mut [", "Vec<", "vector<", "span<"];

/// What a user writes for a container's field. The address of its elements goes by its own name.
const ACCESSORS: [(&str, &str); 4] =
    [("len", ".len()"), ("length", ".len()"), ("_M_extent_value", ".size()"), ("__size_", ".size()")];

/// DWARF's tags.
const MEMBER: u16 = 0x0d;
const INHERITANCE: u16 = 0x1c;
const POINTERS: [u16; 3] = [0x0f, 0x10, 0x42];
const ARRAY: u16 = 0x01;

/// Loads are followed through this many pointers.
const MAX_LOADS: usize = 4;

/// An expression of the source.
#[derive(Clone)]
struct Term {
    text: String,
    ty: Option<Node>,
    form: Form,
}

/// How a value relates to an expression and its type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Value,
    Address,
    /// The expression is a container of that type, and the value is the address of its first element.
    Elements,
}

/// A node of debug information.
#[derive(Clone, Copy)]
struct Node(LLVMContextRef, LLVMMetadataRef);

impl Source<'_> {
    /// Gives the values of the copy their names in the source. If the function has variables, the
    /// names that LLVM has made up for other instructions go.
    pub fn name_values(&self, function: &mut Function) {
        let values: BTreeMap<_, _> =
            self.handles.values.iter().map(|(value, &handle)| (handle, value)).collect();
        let mut bindings = self.machine.bindings(self.function.as_value_ref());
        bindings.retain(|binding| metadata::is_own(binding.location));
        let mut candidates = Vec::new();
        for binding in bindings {
            let Some(&value) = values.get(&binding.value).filter(|&&value| !self.is_constant(value)) else {
                continue;
            };
            let variable = Node(self.context().raw(), binding.variable);
            let whole = Term { text: variable.variable_name(), ty: variable.base(), form: Form::Address };
            let term = if binding.is_address { whole.clone() } else { whole.part(binding.offset_bits, ".") };
            // Best is a whole variable of this function, and not of one that was inlined.
            let is_inlined = !llvm!(LLVMDILocationGetInlinedAt(binding.location)).is_null();
            let is_made_up = ["iter", ""].contains(&whole.text.as_str()) || whole.text.starts_with("__");
            candidates.push(((is_made_up, is_inlined, term.text != whole.text), value, term));
        }
        candidates.sort_by_key(|&(rank, ..)| rank);
        candidates.reverse();
        if candidates.is_empty() {
            return;
        }
        // The variables that a front end makes up serve only where nothing else does.
        let (made_up, bound): (BTreeMap<_, _>, BTreeMap<_, _>) =
            candidates.into_iter().partition_map(|((is_made_up, ..), value, term)| {
                if is_made_up { Left((value, term)) } else { Right((value, term)) }
            });
        let named = |value| term(function, &bound, value, MAX_LOADS).or_else(|| made_up.get(&value).cloned());
        let names = function
            .values
            .keys()
            .map(|value| named(value).or_else(|| size(function, value, named)))
            .collect_vec();
        for (data, term) in function.values.values_mut().zip(names) {
            match term {
                Some(Term { text, form: Form::Address, ty })
                    if ty.is_none_or(|ty| ty.plain().tag() != ARRAY) =>
                {
                    data.name = format!("&{text}");
                }
                // The container's own name is for its elements.
                Some(Term { text, form: Form::Value, ty: Some(ty) })
                    if ty.plain().is_derived()
                        && ty.plain().base().is_some_and(|to| to.plain().is_container()) =>
                {
                    data.name = format!("&{text}");
                }
                Some(Term { text, .. }) => data.name = text,
                None if data.block.is_some() => data.name.clear(),
                None => {}
            }
        }
    }
}

fn term(function: &Function, bound: &BTreeMap<Value, Term>, value: Value, loads: usize) -> Option<Term> {
    let loaded = || {
        let (Def::Load { .. }, true) = (&function[value].def, loads > 0) else { return None };
        let (mut address, mut bytes, mut is_indexed) = (function[value].operands[0], 0i64, false);
        while let (Def::Offset { offset, scales }, false) =
            (&function[address].def, bound.contains_key(&address))
        {
            is_indexed |= !scales.is_empty();
            (address, bytes) = (function[address].operands[0], bytes.checked_add(*offset)?);
        }
        term(function, bound, address, loads - 1)?.load(bytes.checked_mul(8)?, is_indexed)
    };
    bound.get(&value).cloned().or_else(loaded)
}

/// `v.size()`, which C++ computes from the two ends.
fn size(function: &Function, value: Value, named: impl Fn(Value) -> Option<Term>) -> Option<Term> {
    let operands =
        |value: Value, is: fn(&Def) -> bool| is(&function[value].def).then(|| &function[value].operands);
    let bytes = operands(value, |def| matches!(def, Def::Binary(Binary::Div(_) | Binary::Shr(_))))?;
    let ends = operands(bytes[0], |def| *def == Def::Binary(Binary::Sub))?;
    let end = |index: usize| named(operands(ends[index], |def| matches!(def, Def::Cast(_)))?[0]);
    let (last, first) = (end(0)?.text, end(1).filter(|first| first.form == Form::Elements)?.text);
    let stem = last.strip_suffix("end()").filter(|stem| stem.starts_with(&first))?;
    Some(Term { text: format!("{stem}size()"), ty: None, form: Form::Value })
}

impl Term {
    /// What lies so many bits behind the value, and behind some index if there is one.
    fn load(self, bits: i64, is_indexed: bool) -> Option<Term> {
        let ty = self.ty?.plain();
        let target = match self.form {
            Form::Address if !is_indexed => return Some(self.part(bits.try_into().ok()?, ".")),
            Form::Elements => ty,
            Form::Value if POINTERS.contains(&ty.tag()) => ty.base()?.plain(),
            _ => return None,
        };
        let size = i64::try_from(target.size()).ok().filter(|&size| size > 0)?;
        let (index, bits) = (bits.div_euclid(size), bits.rem_euclid(size) as u64);
        // Of all pointers and references, only those of C have no name.
        let is_c_pointer = ty.tag() == POINTERS[0] && ty.name().is_empty();
        let (text, access) = match () {
            _ if is_indexed => (format!("{}[_]", self.text), "."),
            _ if self.form == Form::Elements || index != 0 => (format!("{}[{index}]", self.text), "."),
            _ if !target.is_composite() => (format!("(*{})", self.text), "."),
            _ => (self.text, if is_c_pointer { "->" } else { "." }),
        };
        Some(Term { text, ty: Some(target), form: Form::Address }.part(bits, access))
    }

    /// The value of the innermost field at an offset. `access` goes before the first field's name.
    fn part(&self, mut bits: u64, mut access: &str) -> Term {
        let (mut text, mut ty) = (self.text.clone(), self.ty);
        let mut container = None;
        let mut accessor = "";
        while let Some(outer) = ty.map(Node::plain) {
            if outer.tag() == ARRAY {
                // An array of arrays has several ranges, and then this is a flat index.
                let size = outer.base().map_or(0, |element| element.plain().size()).max(1);
                text += &format!("[{}]", bits / size);
                (ty, bits) = (outer.base(), bits % size);
                continue;
            }
            // clang often leaves out the fields of a vector. Both libraries start with its two ends.
            if outer.name().starts_with("vector<") {
                (container, accessor) =
                    (Some(outer), ["", ".end()", ".capacity_end()"][(bits as usize / 64).min(2)]);
                break;
            }
            let size = |member: &Node| member.base().map_or(0, |ty| ty.plain().size());
            let holds = |member: &Node| (member.offset()..member.offset() + size(member)).contains(&bits);
            // An empty base class or allocator shares its offset with the data.
            let Some(member) = outer.members().into_iter().filter(holds).max_by_key(size) else {
                text += &if bits == 0 || container.is_some() {
                    String::new()
                } else {
                    format!("{access}byte_{}", bits / 8)
                };
                break;
            };
            let name = member.name();
            container = container.or(outer.is_container().then_some(outer));
            if container.is_some() {
                accessor = ACCESSORS.iter().find(|(field, _)| *field == name).map_or("", |(_, call)| call);
            } else if !name.is_empty() {
                // Rust calls the fields of a tuple `__0` and `__1`.
                text += &format!("{access}{}", name.strip_prefix("__").unwrap_or(&name));
                access = ".";
            }
            (ty, bits) = (member.base(), bits - member.offset());
        }
        match container.filter(|_| accessor.is_empty()) {
            Some(container) => Term {
                text,
                ty: container.first_argument().or_else(|| ty?.plain().base()),
                form: Form::Elements,
            },
            None => Term { text: text + &accessor.replacen('.', access, 1), ty, form: Form::Value },
        }
    }
}

impl Node {
    fn operands(self) -> Vec<Option<Node>> {
        let operands = metadata::operands(llvm!(LLVMMetadataAsValue(self.0, self.1))).into_iter();
        let node = |operand| present(llvm!(LLVMIsAMDNode(present(operand)?)));
        operands.map(|operand| Some(Node(self.0, llvm!(LLVMValueAsMetadata(node(operand)?))))).collect()
    }

    fn is(self, kind: LLVMMetadataKind) -> bool {
        llvm!(super::read::numeric::LLVMGetMetadataKind(self.1)) == kind as u32
    }

    fn is_derived(self) -> bool {
        self.is(LLVMMetadataKind::LLVMDIDerivedTypeMetadataKind)
    }

    fn is_composite(self) -> bool {
        self.is(LLVMMetadataKind::LLVMDICompositeTypeMetadataKind)
    }

    fn is_container(self) -> bool {
        self.is_composite() && CONTAINERS.iter().any(|start| self.name().starts_with(start))
    }

    /// The nodes after the scope, the name and the file. Their places differ between versions of LLVM.
    fn details(self) -> impl Iterator<Item = Node> {
        self.operands().into_iter().skip(3).flatten()
    }

    /// The type of a variable or a member, or the one that a pointer, an array or an alias is made from.
    fn base(self) -> Option<Node> {
        let is_basic = |node: &Node| node.is(LLVMMetadataKind::LLVMDIBasicTypeMetadataKind);
        self.details().find(|node| is_basic(node) || node.is_derived() || node.is_composite())
    }

    /// A type without aliases and qualifiers.
    fn plain(self) -> Node {
        let is_alias = |ty: &Node| ty.is_derived() && !POINTERS.contains(&ty.tag());
        std::iter::successors(Some(self), |ty| ty.base().filter(|_| is_alias(ty))).last().unwrap_or(self)
    }

    /// The members and the generic arguments of a composite type.
    fn listed(self) -> impl Iterator<Item = Node> {
        let is_list =
            move |node: &Node| self.is_composite() && node.is(LLVMMetadataKind::LLVMMDTupleMetadataKind);
        self.details().filter(is_list).flat_map(Node::operands).flatten()
    }

    fn members(self) -> Vec<Node> {
        let is_field = |node: &Node| {
            node.is_derived()
                && [MEMBER, INHERITANCE].contains(&node.tag())
                && llvm!(LLVMDITypeGetFlags(node.1)) & LLVMDIFlagStaticMember == 0
        };
        self.listed().filter(is_field).collect()
    }

    fn first_argument(self) -> Option<Node> {
        self.listed()
            .find(|node| node.is(LLVMMetadataKind::LLVMDITemplateTypeParameterMetadataKind))?
            .operands()[1]
    }

    fn variable_name(self) -> String {
        let name = metadata::operands(llvm!(LLVMMetadataAsValue(self.0, self.1)))[1];
        present(name).map(metadata::text).unwrap_or_default()
    }

    fn name(self) -> String {
        let mut size = 0;
        llvm!(raw::string(LLVMDITypeGetName(self.1, &mut size), size))
    }

    fn tag(self) -> u16 {
        llvm!(LLVMGetDINodeTag(self.1))
    }

    fn size(self) -> u64 {
        llvm!(LLVMDITypeGetSizeInBits(self.1))
    }

    fn offset(self) -> u64 {
        llvm!(LLVMDITypeGetOffsetInBits(self.1))
    }
}
