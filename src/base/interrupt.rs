//! Ctrl-C and SIGTERM, as something that work in progress can ask about.

use super::error::Result;
use miette::bail;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Counts the signals that have arrived. All clones share one count.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    /// Notes that a signal has arrived.
    pub fn raise(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    /// Returns how many signals have arrived.
    pub fn count(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }

    /// Whether any signal has arrived.
    pub fn is_raised(&self) -> bool {
        self.count() > 0
    }

    /// Fails if any signal has arrived.
    pub fn check(&self) -> Result<()> {
        if self.is_raised() {
            bail!("interrupted");
        }
        Ok(())
    }
}
