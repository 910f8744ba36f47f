use isl_bindings::{Conjunction, Context, Error, Linear, Set, Term};
use pretty_assertions::assert_eq;

fn form<V: Clone>(terms: &[(V, i128)], constant: i128) -> Linear<V> {
    Linear { terms: terms.to_vec(), constant }
}

/// `0 <= i < n`
fn range(context: &Context) -> Set<char> {
    Set::conjunction(context, &[], &[form(&[('i', 1)], 0), form(&[('n', 1), ('i', -1)], -1)])
}

#[test]
fn projection_leaves_the_condition_on_the_rest() {
    let context = Context::new(100_000);
    let runs = range(&context).exists(|&v| v == 'i').simplify();
    let expected = Conjunction {
        quotients: vec![],
        zero: vec![],
        non_negative: vec![form(&[(Term::Variable('n'), 1)], -1)],
    };
    assert_eq!(runs.conjunctions().unwrap(), [expected]);
}

#[test]
fn sets_over_different_variables_align() {
    let context = Context::new(100_000);
    let short = Set::conjunction(&context, &[], &[form(&[('a', 1), ('n', -1)], 0)]);
    let inside = Set::conjunction(&context, &[], &[form(&[('a', 1), ('i', -1)], -1)]);
    assert!(range(&context).intersect(&short).is_subset(&inside).unwrap());
    assert!(!range(&context).is_subset(&inside).unwrap());
}

#[test]
fn renaming_may_reorder() {
    let context = Context::new(100_000);
    let renamed = range(&context).rename(|&v| if v == 'i' { 'z' } else { v });
    let expected = Set::conjunction(&context, &[], &[form(&[('z', 1)], 0), form(&[('n', 1), ('z', -1)], -1)]);
    assert!(renamed.is_subset(&expected).unwrap() && expected.is_subset(&renamed).unwrap());
}

#[test]
fn hidden_variables_read_back_as_quotients() {
    let context = Context::new(100_000);
    let thirds = Set::conjunction(&context, &[form(&[('i', 1), ('q', -3)], 0)], &[]).exists(|&v| v == 'q');
    let [conjunction] = &thirds.conjunctions().unwrap()[..] else { panic!("one conjunction") };
    assert_eq!(conjunction.quotients, [(form(&[(Term::Variable('i'), 1)], 0), 3)]);
}

#[test]
fn wide_constants_survive() {
    let context = Context::new(100_000);
    for constant in [1 << 63, -(1 << 63) - 1, (1 << 100) + 7, (1 << 62) + 1] {
        let set = Set::conjunction(&context, &[], &[form(&[('x', 1)], constant)]);
        assert_eq!(set.conjunctions().unwrap()[0].non_negative[0].constant, constant);
    }
}

#[test]
fn every_budget_ends_in_an_answer_or_a_budget_error() {
    let mut answers = 0;
    for budget in 1..600 {
        let context = Context::new(budget);
        let set = range(&context);
        match set.subtract(&set.rename(|&v| if v == 'n' { 'a' } else { v })).simplify().conjunctions() {
            Ok(conjunctions) => {
                assert_eq!(conjunctions.len(), 1);
                answers += 1;
            }
            Err(error) => assert_eq!(error, Error::Budget),
        }
    }
    assert!((1..599).contains(&answers), "{answers}");
}
