//! Tries each way that unknown conditions could go, one run at a time.

/// The default takes no way, so that an unknown condition gives an unknown.
#[derive(Default)]
pub struct Choices {
    forking: bool,
    /// The way taken at each fork so far, and how many there were.
    forks: Vec<(usize, usize)>,
    passed: usize,
}

impl Choices {
    pub fn first() -> Self {
        Self {
            forking: true,
            ..Self::default()
        }
    }

    pub fn choose(&mut self, ways: usize) -> Option<usize> {
        if !self.forking {
            return None;
        }
        if self.passed == self.forks.len() {
            self.forks.push((0, ways));
        }
        self.passed += 1;
        Some(self.forks[self.passed - 1].0)
    }

    /// The choices for the next run, until every combination has had one.
    pub fn next(mut self) -> Option<Self> {
        while let Some((way, ways)) = self.forks.pop() {
            if way + 1 < ways {
                self.forks.push((way + 1, ways));
                return Some(Self { passed: 0, ..self });
            }
        }
        None
    }
}
