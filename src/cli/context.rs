//! The steps that commands share: loading the tree, and scanning.

use super::flags::{Global, ParallelismFlag};
use super::terminal::Terminal;
use crate::base::text::count;
use crate::base::{Environment, Notice, Result};
use crate::engine::{self, Tools};
use crate::plan::declared::breadth_for;
use crate::scan::{self, Finding, OtherBranches, Scan, Scope};
use crate::store::{Stores, WritableStores};
use crate::terragrunt::{self, Request, Tree};
use miette::bail;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// How many causes of unresolved units are shown in full.
const MOST_WARNINGS: usize = 10;

/// What every command is given.
#[derive(Clone)]
pub struct Context<'a> {
    pub options: &'a Global,
    pub environment: Environment,
    pub terminal: &'a Terminal,
    /// How many units Terragrunt may be run in at once.
    pub parallelism: NonZeroUsize,
}

impl Context<'_> {
    /// Returns a copy for a command that has `--parallelism`.
    pub fn with_parallelism(&self, flag: &ParallelismFlag) -> Self {
        Self {
            parallelism: flag.parallelism,
            ..self.clone()
        }
    }

    /// Returns how to run Terragrunt and the engine. `echo` is handed each line that they print.
    pub fn tools<'t>(&self, echo: &'t (dyn Fn(&str) + Sync)) -> Tools<'t> {
        let under_old_name = self
            .environment
            .first(&["TERRAGRUNT_TFPATH"])
            .map(Path::new);
        Tools {
            environment: self.environment.clone(),
            terragrunt_path: self.options.terragrunt_path.clone(),
            tf_path: self.options.tf_path().or(under_old_name).map(PathBuf::from),
            features: self.options.features(),
            own_path: std::env::current_exe().unwrap_or_default(),
            current_dir: std::env::current_dir().unwrap_or_default(),
            interrupt: self.terminal.interrupt.clone(),
            echo,
            parallelism: self.parallelism,
            speaker: None,
        }
    }

    /// Loads the tree around the working directory. It reads no bucket.
    pub fn tree(&self) -> Result<Tree> {
        self.terminal.with_progress("Reading the tree", |progress| {
            let mut tree = self.load_tree(self.options.working_dir(), &self.environment)?;
            self.render_if_asked(&mut tree, progress)?;
            Ok(tree)
        })
    }

    fn load_tree(&self, working_dir: &Path, environment: &Environment) -> Result<Tree> {
        let tree = Tree::load(&Request {
            working_dir,
            environment,
            features: &self.options.features(),
        })?;
        tracing::info!(root = ?tree.root, units = tree.units.len(), "read the tree");
        Ok(tree)
    }

    /// With `--render-unresolved`, asks Terragrunt for the addresses that could not be worked out.
    pub fn render_if_asked(&self, tree: &mut Tree, progress: &dyn Fn(String)) -> Result<()> {
        if self.options.render_unresolved {
            progress("Asking Terragrunt about unresolved units".into());
            engine::render_unresolved(tree, &self.tools(&|_| {}))?;
        }
        Ok(())
    }

    /// Loads the tree around a folder, for a command that reads buckets. If an address needs to know
    /// who is signed in to AWS, it asks, and returns a warning too if that fails.
    pub fn tree_with_aws_caller(
        &self,
        folder: &Path,
        stores: &Stores,
    ) -> Result<(Tree, Option<Notice>)> {
        let tree = self.load_tree(folder, &self.environment)?;
        match scan::with_aws_caller(&self.environment, tree.owners(), stores) {
            Ok(Some(environment)) => {
                drop(tree);
                Ok((self.load_tree(folder, &environment)?, None))
            }
            Ok(None) => Ok((tree, None)),
            Err(warning) => Ok((tree, Some(*warning))),
        }
    }

    fn scan_within<'s>(
        &self,
        stores: &Stores,
        scope_for: impl FnOnce(&Tree) -> Scope<'s>,
    ) -> Result<Scan> {
        self.terminal.with_progress("Reading the tree", |progress| {
            let (mut tree, warning) =
                self.tree_with_aws_caller(self.options.working_dir(), stores)?;
            self.render_if_asked(&mut tree, progress)?;
            let scope = scope_for(&tree);
            let mut scan = scan::gather(tree, stores, scope, progress)?;
            scan.notes.extend(warning);
            Ok(scan)
        })
    }

    /// Returns a read-only handle on the buckets, or on the mirror if one was named.
    pub fn stores(&self) -> Result<Stores> {
        match &self.options.mirror {
            Some(folder) => Stores::in_mirror(folder),
            None => Stores::in_clouds(&self.environment),
        }
    }

    /// Loads the tree and scans it.
    pub fn scan<'s>(&self, stores: &Stores, scope: impl Into<Scope<'s>>) -> Result<Scan> {
        self.scan_within(stores, |_| scope.into())
    }

    /// Loads the tree, and scans as much of it as the guards need to judge its blocks.
    pub fn scan_for_blocks(&self, stores: &Stores, base: Option<&str>) -> Result<Scan> {
        self.scan_supposing(OtherBranches::AsTheyAre, stores, base)
    }

    /// Scans as [`Self::scan_for_blocks`] does, or as it will once the other branches have caught up.
    pub fn scan_supposing(
        &self,
        other_branches: OtherBranches,
        stores: &Stores,
        base: Option<&str>,
    ) -> Result<Scan> {
        self.scan_within(stores, |tree| Scope {
            breadth: breadth_for(tree),
            base,
            other_branches,
        })
    }

    /// Returns a handle that can change the buckets. It fails if a mirror was named.
    pub fn writable_stores(&self) -> Result<WritableStores> {
        if self.options.mirror.is_some() {
            let hint = "Leave out --mirror to change the real bucket.";
            bail!(help = hint, "a mirror is read-only");
        }
        WritableStores::new(&self.environment, &self.terminal.interrupt)
    }

    /// Prints one warning for each cause of unresolved units in the working directory. A template
    /// gets one only if it is named in one of a scan's `findings`.
    pub fn warn_of_unresolved(&self, tree: &Tree, findings: &[Finding]) {
        let claimants = findings
            .iter()
            .filter_map(|finding| finding.status().unit());
        let warnings = terragrunt::explain_unresolved(tree, &claimants.collect());
        let (shown, rest) = warnings.split_at(warnings.len().min(MOST_WARNINGS));
        self.terminal.complain_of_each(shown);
        if !rest.is_empty() {
            let causes = count(rest.len(), "more cause");
            let warning = Notice::warning(format!("and {causes} of unresolved units"))
                .with_hint("`tgorphan units --format json` has them all.");
            self.terminal.complain(&warning);
        }
    }
}
