//! Amdahl's law and the universal scalability law, fitted to a speed-up curve.

/// The speed-up on n SPEs is n / (1 + `contention` (n − 1) + `coherence` n (n − 1)).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Law {
    pub contention: f64,
    pub coherence: f64,
}

/// The value from 0 to 1 at which `error`, which falls and then rises, is least.
fn least(error: impl Fn(f64) -> f64) -> f64 {
    let narrow = |(low, high): (f64, f64), _| {
        let [a, b] = [1.0, 2.0].map(|thirds| low + (high - low) * thirds / 3.0);
        if error(a) <= error(b) { (low, b) } else { (a, high) }
    };
    (0..60).fold((0.0, 1.0), narrow).0
}

impl Law {
    /// Least squares in the speed-up, with no coherence. `contention` is then the serial fraction.
    pub fn amdahl(curve: &[(f64, f64)]) -> Law {
        Law::with_coherence(0.0, curve)
    }

    pub fn universal(curve: &[(f64, f64)]) -> Law {
        let error = |coherence| Law::with_coherence(coherence, curve).error(curve);
        Law::with_coherence(least(error), curve)
    }

    fn with_coherence(coherence: f64, curve: &[(f64, f64)]) -> Law {
        Law {
            contention: least(|contention| Law { contention, coherence }.error(curve)),
            coherence,
        }
    }

    pub fn speed_up(self, spes: f64) -> f64 {
        spes / (1.0 + (self.contention + self.coherence * spes) * (spes - 1.0))
    }

    /// The root mean square of the residuals.
    pub fn error(self, curve: &[(f64, f64)]) -> f64 {
        let squares =
            curve.iter().map(|(spes, measured)| (measured - self.speed_up(*spes)).powi(2));
        (squares.sum::<f64>() / curve.len() as f64).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_law_is_found_again_from_its_own_curve() {
        for (serial, coherence) in [(0.0, 0.0), (0.1, 0.0), (0.6, 0.0), (0.03, 0.004), (0.0, 0.05)]
        {
            let speed_up = |n: f64| 1.0 / (serial + (1.0 - serial) / n + coherence * (n - 1.0));
            let curve = [1.0, 2.0, 4.0, 8.0, 16.0].map(|n| (n, speed_up(n)));
            let (amdahl, universal) = (Law::amdahl(&curve), Law::universal(&curve));
            assert!((universal.contention - serial).abs() < 1e-5, "{universal:?}");
            assert!((universal.coherence - coherence).abs() < 1e-6, "{universal:?}");
            assert_eq!(amdahl.error(&curve) < 1e-6, coherence == 0.0, "{amdahl:?}");
        }
    }
}
