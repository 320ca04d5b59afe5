//! Ctrl-C and SIGTERM, as something that work in progress can ask about.

use super::{Failure, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    pub fn count(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }

    pub fn check(&self) -> Result<()> {
        if self.count() == 0 {
            Ok(())
        } else {
            Err(Failure::new("interrupted"))
        }
    }
}
