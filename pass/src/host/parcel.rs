//! Hands a result that holds `Rc`s and isl's objects from one thread to another.

/// A value that shares nothing with the thread that made it.
pub struct Parcel<T>(T);

// SAFETY: what keeps this crate's values from being `Send` is that they share counts and isl contexts
// without locks. The closure that made this one was `Send`, so it started with no such share. Neither
// this crate nor isl has thread-local or global state in which it could have left one. So all owners of
// each count and context are inside the parcel, and move together.
unsafe impl<T> Send for Parcel<T> {}

impl<T> Parcel<T> {
    pub fn pack(make: impl FnOnce() -> T + Send) -> Self {
        Parcel(make())
    }

    pub fn unpack(self) -> T {
        self.0
    }
}
