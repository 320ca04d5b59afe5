//! The steps that commands share: loading the tree, and scanning.

use super::arguments::{Global, OsPath};
use super::terminal::Terminal;
use crate::base::Notice;
use crate::base::text::count;
use crate::base::{Environment, Result};
use crate::engine::{self, Tools};
use crate::scan::{Breadth, Scan};
use crate::store::Stores;
use crate::terragrunt::{self, Request, Tree};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Causes of unresolved units that are shown in full.
const MOST_WARNINGS: usize = 10;

pub struct Context<'a> {
    pub options: &'a Global,
    pub environment: Environment,
    pub terminal: &'a Terminal,
}

fn given(path: Option<&OsPath>) -> Option<&Path> {
    path.filter(|path| !path.is_empty()).map(Path::new)
}

impl Context<'_> {
    fn features(&self) -> BTreeMap<String, String> {
        self.options.feature.iter().flatten().cloned().collect()
    }

    pub fn tools<'t>(&self, echo: &'t (dyn Fn(&str) + Sync)) -> Tools<'t> {
        let old_name = self
            .environment
            .first(&["TERRAGRUNT_TFPATH"])
            .map(Path::new);
        Tools {
            environment: self.environment.clone(),
            terragrunt_path: self.options.terragrunt_path.clone(),
            tf_path: given(self.options.tf_path.as_ref())
                .or(old_name)
                .map(PathBuf::from),
            features: self.features(),
            own_path: std::env::current_exe().unwrap_or_default(),
            current_dir: std::env::current_dir().unwrap_or_default(),
            interrupt: self.terminal.interrupt.clone(),
            echo,
        }
    }

    fn load(&self, progress: &dyn Fn(String)) -> Result<Tree> {
        let working_dir = given(self.options.working_dir.as_ref()).unwrap_or(Path::new("."));
        let mut tree = Tree::load(&Request {
            working_dir,
            environment: &self.environment,
            features: &self.features(),
        })?;
        tracing::info!(root = ?tree.root, units = tree.units.len(), "read the tree");
        if self.options.render_unresolved {
            progress("Asking Terragrunt about unresolved units".into());
            engine::render_unresolved(&mut tree, &self.tools(&|_| {}))?;
        }
        Ok(tree)
    }

    pub fn tree(&self) -> Result<Tree> {
        self.terminal
            .with_progress("Reading the tree", |progress| self.load(progress))
    }

    pub fn buckets(&self) -> Result<Stores> {
        Stores::new(self.options.mirror.as_deref(), &self.environment)
    }

    pub fn scan(&self, buckets: &Stores, breadth: Breadth) -> Result<Scan> {
        self.terminal.with_progress("Reading the tree", |progress| {
            Scan::run(self.load(progress)?, buckets, breadth, progress)
        })
    }

    pub fn warn_of_unresolved(&self, tree: &Tree) {
        let warnings = terragrunt::explain_unresolved(&tree.root, tree.shown_units());
        warnings
            .iter()
            .take(MOST_WARNINGS)
            .for_each(|warning| self.terminal.complain(warning));
        if warnings.len() > MOST_WARNINGS {
            let rest = Notice::warning(format!(
                "and {} of unresolved units",
                count(warnings.len() - MOST_WARNINGS, "more cause")
            ));
            self.terminal
                .complain(&rest.with_hint("`tgorphan units --format json` has them all."));
        }
    }
}
