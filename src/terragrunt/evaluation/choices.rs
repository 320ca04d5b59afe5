//! Tries each way that unknown conditions could go, one run at a time.
//!
//! Where `STAGE` may be anything, `get_env("STAGE") == "prod" ? "a" : "b"` is a fork with two ways.
//! Evaluation is deterministic, so a run that repeats the earlier choices meets the same forks in
//! the same order. Stepping the last fork on, like an odometer, visits every combination.

/// The ways that one run takes at its forks.
#[derive(Default)]
pub enum Choices {
    /// The run takes no way, so an unknown condition gives an unknown value.
    #[default]
    LeaveUnknown,
    /// The run follows `forks`, and takes the first way at any fork beyond them.
    Follow {
        forks: Vec<Fork>,
        /// How many forks the run has passed so far.
        passed: usize,
    },
}

/// One unknown condition that a run has met.
pub struct Fork {
    /// The way that is taken, counted from zero.
    taken: usize,
    ways: usize,
}

impl Choices {
    /// Returns the choices for the first of a series of runs.
    pub fn first() -> Self {
        Self::Follow {
            forks: Vec::new(),
            passed: 0,
        }
    }

    /// Returns which of several ways to take at the next fork, or `None` to leave it unknown.
    pub fn choose(&mut self, ways: usize) -> Option<usize> {
        let Self::Follow { forks, passed } = self else {
            return None;
        };
        if *passed == forks.len() {
            forks.push(Fork { taken: 0, ways });
        }
        let taken = forks[*passed].taken;
        *passed += 1;
        Some(taken)
    }

    /// Returns the choices for the next run, or `None` once every combination has had one.
    pub fn next(self) -> Option<Self> {
        let Self::Follow { mut forks, .. } = self else {
            return None;
        };
        while let Some(mut last) = forks.pop() {
            last.taken += 1;
            if last.taken < last.ways {
                forks.push(last);
                return Some(Self::Follow { forks, passed: 0 });
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Choices;

    #[test]
    fn every_combination_is_tried_once() {
        let mut tried = Vec::new();
        let mut next = Some(Choices::first());
        while let Some(mut choices) = next {
            // Only the first way of the outer fork leads to the inner one.
            let outer = choices.choose(2);
            let inner = match outer {
                Some(0) => choices.choose(3),
                _ => None,
            };
            tried.push([outer, inner]);
            next = choices.next();
        }
        let expected = [
            [Some(0), Some(0)],
            [Some(0), Some(1)],
            [Some(0), Some(2)],
            [Some(1), None],
        ];
        assert_eq!(tried, expected);
    }
}
