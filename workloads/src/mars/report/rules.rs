//! The tests behind the verdicts.

/// What the verdicts take for the paper's word "little".
pub(super) const LITTLE: f64 = 0.1;

/// The least and the greatest.
pub(super) fn extremes(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(x), most.max(x)))
}

/// Each is the least and the greatest gain of one class of jobs.
pub(super) fn gains_most_on_computing(computing: (f64, f64), memory: (f64, f64)) -> bool {
    computing.0 > memory.1 && memory.0 > 1.0
}

/// Each run is the lengths of its phases, with I/O first.
pub(super) fn io_dominates(runs: &[[f64; 4]]) -> bool {
    runs.iter().all(|[io, others @ ..]| others.iter().all(|other| other < io))
}

pub(super) fn all_gain((least, _): (f64, f64)) -> bool {
    least > 1.0
}

pub(super) fn all_within(gains: (f64, f64), claimed: (f64, f64)) -> bool {
    claimed.0 <= gains.0 && gains.1 <= claimed.1
}

/// The changes in speed of the jobs on which the PPE is slow. A large loss is no little gain.
pub(super) fn gains_little(gains: &[f64]) -> bool {
    !gains.is_empty() && gains.iter().all(|gain| gain.abs() < LITTLE)
}

#[test]
fn each_rule_can_go_either_way() {
    let memory = [(1.5, 9.0), (0.9, 9.0), (1.5, 11.0)];
    assert_eq!(memory.map(|own| gains_most_on_computing((10.0, 20.0), own)), [true, false, false]);
    assert_eq!(
        [4.0, 6.0].map(|sort| io_dominates(&[[5.0, 1.0, 0.0, 0.0], [5.0, 1.0, sort, 0.0]])),
        [true, false]
    );
    assert_eq!([1.01, 0.99].map(|least| all_gain((least, 2.0))), [true, false]);
    let gains = [(1.3, 2.0), (1.1, 2.0), (1.3, 2.2)];
    assert_eq!(gains.map(|own| all_within(own, (1.2, 2.1))), [true, false, false]);
    let gains: [&[f64]; 4] = [&[0.0, 0.05], &[-0.2, 0.05], &[0.0, 0.15], &[]];
    assert_eq!(gains.map(gains_little), [true, false, false, false]);
}
