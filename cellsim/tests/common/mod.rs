//! Small programs, written in place.

pub mod assembly;
pub mod relay;

pub use cellsim_core::program::*;
pub use cellsim_core::*;

/// Runs a PPE program and an SPE program that are given as blocks. Neither can capture variables,
/// but both see the numbers `$numbers` under the name `$name`.
#[macro_export]
macro_rules! cell {
    ($options:expr, $(@shared $shared:literal,)? $name:pat = $numbers:expr, |$ppe:pat_param| -> $output:ty $master:block, |$spe:ident| $worker:block) => {{
        struct Both<const N: usize>([u32; N]);
        impl<const N: usize> SpeProgram for Both<N> {
            const CODE_BYTES: u32 = 4096;
            $(const SHARES_LOCAL_STORES: bool = $shared;)?
            #[allow(unused_variables)]
            async fn run<S: Spe>(&self, $spe: &S) {
                let $name = self.0[..] else { unreachable!() };
                $worker
            }
        }
        impl<const N: usize> PpeProgram for Both<N> {
            type Output = $output;
            #[allow(unused_variables)]
            async fn run<P: Ppe>(self, $ppe: &P) -> $output {
                let $name = self.0[..] else { unreachable!() };
                $master
            }
        }
        run($options, Both($numbers), &Both($numbers))
    }};
    ($options:expr, $name:pat = $numbers:expr, |$spe:ident| $worker:block) => {
        $crate::cell!($options, $name = $numbers, |_| -> () {}, |$spe| $worker)
    };
}

/// `spes` SPEs of the default machine.
pub fn spes(spes: usize) -> Options {
    Options::simulated(Machine::default(), spes)
}

/// The statistics of a run that must have gone well.
pub fn stats<T>(outcome: Outcome<T>) -> Stats {
    assert_eq!(outcome.result.err(), None);
    assert_eq!(outcome.warnings, []);
    let stats = outcome.stats.expect("a simulated run");
    assert!(stats.cores.iter().all(|core| core.cycles() == stats.cycles));
    stats
}

/// The length of a run that must have gone well.
pub fn cycles<T>(outcome: Outcome<T>) -> u64 {
    stats(outcome).cycles.0
}

/// Checks a fault's kind, and that its message says each of `phrases`.
#[track_caller]
pub fn explains(fault: &Fault, kind: FaultKind, phrases: &[&str]) {
    assert_eq!(fault.kind, kind, "{fault}");
    for phrase in phrases {
        assert!(fault.message.contains(phrase), "`{phrase}` is missing from: {fault}");
    }
}
