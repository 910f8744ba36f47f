//! Buffers that lie between inaccessible pages, so that a stray access faults.

#![allow(unsafe_code, reason = "page protection has no safe interface")]

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use fastrand::Rng;
use region::{Allocation, Protection};

use crate::input::Buffer;
use crate::random::Draw;
use crate::types::Type;

/// Wide enough that an access a few rows astray still lands in it.
const FENCE: usize = 1 << 20;

/// The next buffer's address. Linux puts nothing of its own this low, and neither does `qemu-user`.
static NEXT_ADDRESS: AtomicUsize = AtomicUsize::new(1 << 33);

pub struct Fenced {
    allocation: Allocation,
    buffer: Buffer,
    /// What the accessible pages hold before a run.
    initial: Vec<u8>,
}

impl Fenced {
    pub fn new(buffer: &Buffer, rng: &mut Rng, special: bool) -> Result<Self> {
        let size =
            (buffer.len as usize * buffer.element.bytes()).max(1).next_multiple_of(region::page::size());
        Self::holding(buffer, random_data(buffer.element, size, rng, special))
    }

    /// Read-only words that end at the page above.
    pub fn table(words: &[u64]) -> Result<Self> {
        let size = size_of_val(words);
        let mut initial = vec![0; size.max(1).next_multiple_of(region::page::size()) - size];
        initial.extend(words.iter().flat_map(|word| word.to_ne_bytes()));
        Self::holding(
            &Buffer { element: Type::U64, len: words.len() as u64, writable: false, low: false },
            initial,
        )
    }

    fn holding(buffer: &Buffer, initial: Vec<u8>) -> Result<Self> {
        let size = initial.len() + 2 * FENCE;
        let address = NEXT_ADDRESS.fetch_add(size, Ordering::Relaxed);
        let allocation = region::alloc_at(address as *const u8, size, Protection::NONE)?;
        let mut fenced = Fenced { allocation, buffer: buffer.clone(), initial };
        fenced.protect(Protection::READ_WRITE)?;
        fenced.reset();
        if !buffer.writable {
            fenced.protect(Protection::READ)?;
        }
        Ok(fenced)
    }

    /// The address of the accessible pages, and what they hold before a run.
    pub fn image(&self) -> (usize, &[u8]) {
        (self.allocation.as_ptr::<u8>() as usize + FENCE, &self.initial)
    }

    pub fn is_writable(&self) -> bool {
        self.buffer.writable
    }

    fn pages(&mut self) -> *mut u8 {
        self.allocation.as_mut_ptr::<u8>().wrapping_add(FENCE)
    }

    fn protect(&mut self, protection: Protection) -> Result<()> {
        // SAFETY: the pages lie inside our allocation, and no reference to them is live.
        Ok(unsafe { region::protect(self.pages(), self.initial.len(), protection) }?)
    }

    fn reset(&mut self) {
        // SAFETY: callers hold the pages writable, and there are as many bytes in them as in `initial`.
        unsafe { self.pages().copy_from_nonoverlapping(self.initial.as_ptr(), self.initial.len()) }
    }

    /// The position of the buffer's first element among those of the accessible pages.
    fn first(&self) -> usize {
        if self.buffer.low {
            0
        } else {
            self.initial.len() / self.buffer.element.bytes() - self.buffer.len as usize
        }
    }

    pub fn address(&mut self, element: u64) -> *mut u8 {
        self.pages().wrapping_add((self.first() + element as usize) * self.buffer.element.bytes())
    }

    /// Returns all that a run may have changed, and restores it for the next.
    pub fn take(&mut self) -> Vec<u8> {
        if !self.buffer.writable {
            return vec![];
        }
        // SAFETY: the pages are readable and initialised, and no kernel is running.
        let contents = unsafe { std::slice::from_raw_parts(self.pages(), self.initial.len()) }.to_vec();
        self.reset();
        contents
    }

    /// Describes the first element in which two results of [`Self::take`] differ. All NaNs are alike.
    pub fn difference(&self, expected: &[u8], actual: &[u8]) -> Option<String> {
        if expected == actual {
            return None;
        }
        let ty = self.buffer.element;
        let pairs = expected.chunks(ty.bytes()).zip(actual.chunks(ty.bytes()));
        let shown =
            pairs.enumerate().filter(|(_, (a, b))| a != b).map(|(at, (a, b))| (at, show(ty, a), show(ty, b)));
        let mut differences = shown.filter(|(_, expected, actual)| expected != actual);
        let (at, expected, actual) = differences.next()?;
        let (at, more) = (at as isize - self.first() as isize, differences.count());
        Some(format!("element {at} is {actual}, not {expected} ({more} more differ)"))
    }
}

/// Distinct for distinct elements, except that every NaN reads `NaN`.
fn show(ty: Type, bytes: &[u8]) -> String {
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match ty {
        Type::Float(32) => format!("{:?}", f32::from_bits(bits as u32)),
        Type::Float(_) => format!("{:?}", f64::from_bits(bits)),
        _ => ty.wrap(bits.into()).to_string(),
    }
}

/// Floats are mostly within ±1, where long sums stay finite and rounding shows any change of order.
fn random_data(ty: Type, size: usize, rng: &mut Rng, special: bool) -> Vec<u8> {
    let mut data = vec![0; size];
    if !ty.is_float() {
        rng.fill(&mut data);
        return data;
    }
    let zeros = if special { rng.pick(&[10, 100]) } else { 0 };
    for element in data.chunks_mut(ty.bytes()) {
        let value = match special {
            true if rng.percent(1) => rng.pick(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN]),
            true if rng.percent(zeros) => rng.pick(&[0.0, -0.0, -0.0]),
            _ => rng.f64() * 2.0 - 1.0,
        };
        match ty.bits() {
            32 => element.copy_from_slice(&(value as f32).to_le_bytes()),
            _ => element.copy_from_slice(&value.to_le_bytes()),
        }
    }
    data
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zeros_differ_by_sign_and_nans_do_not() {
        let buffer = Buffer { element: Type::Float(32), len: 1, writable: true, low: true };
        let fenced = Fenced::new(&buffer, &mut Rng::with_seed(0), false).unwrap();
        let differ = |a: f32, b: f32| fenced.difference(&a.to_le_bytes(), &b.to_le_bytes());
        assert_eq!(differ(0.0, -0.0).unwrap(), "element 0 is -0.0, not 0.0 (0 more differ)");
        assert_eq!(differ(f32::NAN, -f32::NAN), None);
    }

    #[test]
    fn a_buffer_touches_an_inaccessible_page() {
        for low in [false, true] {
            let buffer = Buffer { element: Type::Signed(16), len: 5, writable: true, low };
            let mut fenced = Fenced::new(&buffer, &mut Rng::with_seed(0), false).unwrap();
            let outside = [fenced.address(0).wrapping_sub(1), fenced.address(5)];
            assert_eq!(outside.map(|byte| region::query(byte).unwrap().is_readable()), [!low, low]);
        }
    }
}
