//! Plain descriptions of constraints, for building sets and reading them back.

/// `constant + Σ coefficient × variable`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linear<V> {
    pub terms: Vec<(V, i128)>,
    pub constant: i128,
}

/// What a constraint of a [`Conjunction`] ranges over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term<V> {
    Variable(V),
    /// An index into [`Conjunction::quotients`].
    Quotient(usize),
}

/// One disjunct of a set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conjunction<V> {
    /// Each is `floor(numerator / denominator)`, and refers only to earlier quotients.
    pub quotients: Vec<(Linear<Term<V>>, i128)>,
    pub zero: Vec<Linear<Term<V>>>,
    pub non_negative: Vec<Linear<Term<V>>>,
}
