//! The array elements that loads, stores, `memset` and `memcpy` access.

use itertools::Itertools;

use super::control::Control;
use super::domains::CounterData;
use super::scop::Element;
use super::symbols::{Need, Needs};
use crate::ir::{CallKind, Def, Sign, Type, Value};
use crate::math::{Cond, Counter, Param, Poly, Set, SetExt};
use crate::refusal::{Refusal, Result};

/// A `memset` or `memcpy` as the loop that it once was.
pub struct Sweep {
    pub counter: Counter,
    /// `[params] -> { [enclosing counters, counter] }`
    pub domain: Set,
    pub target: Element,
    pub source: Option<Element>,
}

impl Control<'_> {
    /// The element that a load or store accesses, without its subscripts.
    pub(super) fn element(&mut self, access: Value) -> Result<Element> {
        let (ty, pointer, align) = self.typed_pointer(access).expect("a load or a store");
        ty.bytes().ok_or(Refusal::UnsupportedType(access))?;
        let (base, offset) = self.locate(access, pointer)?;
        Ok(Element { base, offset, subscripts: Vec::new(), ty, align })
    }

    fn typed_pointer(&self, access: Value) -> Option<(Type, Value, u32)> {
        let function = self.symbols.function;
        let data = &function[access];
        match data.def {
            Def::Load { align, .. } => Some((data.ty, data.operands[0], align)),
            Def::Store { align } => Some((function[data.operands[0]].ty, data.operands[1], align)),
            _ => None,
        }
    }

    fn locate(&mut self, access: Value, pointer: Value) -> Result<(Param, Poly)> {
        let block = self.symbols.function[access].block.expect("an access is an instruction");
        let mut needs = Needs::new();
        let flat = self.symbols.address(pointer, Some(block), &mut needs);
        let address = flat.or_else(|| self.symbols.address_in_row(pointer, Some(block), &mut needs));
        let address = address.ok_or_else(|| {
            self.symbols.conditional_row(pointer).map_or(Refusal::Subscript(access), Refusal::ConditionalRow)
        })?;
        self.rely_on(needs, block)?;
        Ok(address)
    }

    /// The type that the nest's loads and stores give to the arrays of a `memset` or `memcpy`.
    pub(super) fn element_type(&mut self, call: Value) -> Result<Type> {
        let (function, region) = (self.symbols.function, self.symbols.region);
        let pointers =
            function[call].operands.iter().filter(|&&operand| function[operand].ty == Type::Pointer);
        let bases: Vec<Param> =
            pointers.map(|&pointer| self.locate(call, pointer).map(|(base, _)| base)).try_collect()?;
        for access in region.instructions(function) {
            if let Some((ty, pointer, _)) = self.typed_pointer(access).filter(|(ty, ..)| ty.bytes().is_some())
                && let Some((base, _)) =
                    self.symbols.address(pointer, function[access].block, &mut Needs::new())
                && bases.contains(&base)
            {
                return Ok(ty);
            }
        }
        Ok(Type::Int(8))
    }

    pub(super) fn sweep(&mut self, call: Value, ty: Type) -> Result<Sweep> {
        let data = &self.symbols.function[call];
        let block = data.block.expect("a call is an instruction");
        let bytes = ty.bytes().expect("an element has a size");
        let mut needs = Needs::new();
        let length = self.symbols.exact_operand(call, 2, Sign::Unsigned, &mut needs);
        let length = length
            .and_then(|length| length.exact_div(bytes))
            .filter(Poly::is_affine)
            .ok_or(Refusal::Opaque(call))?;
        needs.insert(Need::Holds(Cond::le(0, &length)));
        self.rely_on(needs, block)?;

        let domains = &mut self.symbols.domains;
        let counter = domains.counters.push(CounterData {
            header: block,
            phi: None,
            start: Poly::default(),
            last: None,
        });
        let domain = domains.blocks[&block].and(&Cond::between(0, counter, length - 1));
        domains.iterations.insert(counter, domain.clone());
        let mut element = |pointer| -> Result<Element> {
            let (base, start) = self.locate(call, pointer)?;
            Ok(Element {
                base,
                offset: start + Poly::from(counter) * bytes,
                subscripts: Vec::new(),
                ty,
                align: 1,
            })
        };
        let target = element(data.operands[0])?;
        let source = data.def.is_kind(CallKind::Copy).then(|| element(data.operands[1])).transpose()?;
        Ok(Sweep { counter, domain, target, source })
    }
}
