// Gives a Rust kernel that takes `Slice`s a check-free twin, under `--cfg unchecked`.

#[cfg(not(unchecked))]
pub type Slice<T> = [T];

#[cfg(unchecked)]
#[repr(transparent)]
pub struct Slice<T>([T]);

#[cfg(unchecked)]
impl<T> std::ops::Index<usize> for Slice<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        // SAFETY: the harness runs the checked build on the same arguments first.
        unsafe { self.0.get_unchecked(index) }
    }
}

#[cfg(unchecked)]
impl<T> std::ops::IndexMut<usize> for Slice<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { self.0.get_unchecked_mut(index) }
    }
}
