//! `tgorphan preflight`.

use crate::apply::Stop;
use crate::backend::{Location, StateRef};
use crate::base::paths::relative_name;
use crate::base::text::printable;
use crate::base::{Notice, Result};
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::plan::guards::Guard;
use crate::plan::preflight::{has_state, unmoved};
use crate::scan::{self, Breadth, Scan};
use crate::store::{Standing, Stores};
use crate::terragrunt::{LoneUnit, Request, Tree, is_in_hook};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use miette::{IntoDiagnostic, WrapErr};

/// A hook's command line is fixed in the tree, so one run lifts the guard with this variable.
const ALLOW_VARIABLE: &str = "TGORPHAN_PREFLIGHT_ALLOW";

const EXAMPLES: &str = r#"Example, for the file that every unit includes:
  terraform {
    before_hook "tgorphan" {
      commands = ["apply"]
      execute  = ["tgorphan", "preflight", "--working-dir", get_terragrunt_dir()]
    }
  }"#;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Let the unit start from nothing; for a hook, set TGORPHAN_PREFLIGHT_ALLOW=unmoved
    #[arg(long, value_name = "GUARD", value_delimiter = ',', value_parser = guard_parser())]
    allow: Vec<Guard>,
}

/// Like every `--allow`, it takes any guard, and its help lists only the one that can stand.
fn guard_parser() -> impl TypedValueParser<Value = Guard> {
    let value = |guard: Guard| PossibleValue::new(guard.name()).hide(guard != Guard::Unmoved);
    PossibleValuesParser::new(Guard::allowable().map(value)).try_map(|name| name.parse::<Guard>())
}

/// Refuses if the unit in the working directory would start from nothing, while its state lies
/// elsewhere. It prints nothing on stdout, which Terragrunt would mix into the engine's output.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let by_variable = context.environment.get(ALLOW_VARIABLE) == Some(Guard::Unmoved.name());
    if by_variable || options.allow.contains(&Guard::Unmoved) {
        return pass(context, "The guard `unmoved` is lifted.");
    }
    let stores = context.stores()?;
    let lone = load_unit(context, &stores)?;
    let Some(state) = lone.state().filter(|it| it.group.bucket.scheme.is_remote()) else {
        return pass_unchecked(context, &lone);
    };
    let name = state.name_under(Some(&lone.unit.path));
    let name = printable(&name);

    let folder = || lone.folder.clone();
    stores.introduce(&state.group, &lone.unit.backend, Standing::Live, folder);
    if has_state(&stores, &state.address)? {
        return pass(context, &format!("{name} has its state."));
    }
    look_elsewhere(context, &stores, &lone, &state)?;
    let news = format!("{name} has no state, and none was found for it elsewhere.");
    pass(context, &news)
}

/// With `--render-unresolved`, Terragrunt is asked for an address that cannot be worked out.
fn load_unit(context: &Context<'_>, stores: &Stores) -> Result<LoneUnit> {
    let current_dir = std::env::current_dir().into_diagnostic()?;
    let request = Request {
        working_dir: context.options.working_dir(),
        environment: &context.environment,
        features: &context.options.features(),
    };
    let mut lone = LoneUnit::load(&request, &current_dir)?;
    match scan::with_aws_caller(&context.environment, [&lone.unit].into_iter(), stores) {
        Ok(Some(environment)) => {
            let environment = &environment;
            lone = LoneUnit::load(
                &Request {
                    environment,
                    ..request
                },
                &current_dir,
            )?;
        }
        Ok(None) => {}
        Err(warning) => context.terminal.complain(&warning),
    }
    if lone.unit.is_unresolved() && context.options.render_unresolved {
        let tree = load_tree(context, stores, &lone)?;
        if let Some(rendered) = tree.unit(&relative_name(&tree.root, &lone.folder)) {
            lone.unit = rendered.clone();
        }
    }
    Ok(lone)
}

fn load_tree(context: &Context<'_>, stores: &Stores, lone: &LoneUnit) -> Result<Tree> {
    let (mut tree, _) = context.tree_with_aws_caller(&lone.folder, stores)?;
    // The unit may be waiting for the state of a former unit from anywhere in the tree.
    tree.focus = ".".into();
    context.render_if_asked(&mut tree, &|_| {})?;
    Ok(tree)
}

fn scan_tree(context: &Context<'_>, stores: &Stores, lone: &LoneUnit) -> Result<Scan> {
    let terminal = context.terminal;
    terminal.with_progress("Reading the tree", |progress| {
        let tree = load_tree(context, stores, lone)?;
        scan::gather_despite_mistakes(tree, stores, Breadth::WholeTree.into(), progress)
    })
}

/// Scans for the state of a unit that has none, and refuses if there is one.
fn look_elsewhere(
    context: &Context<'_>,
    stores: &Stores,
    lone: &LoneUnit,
    state: &StateRef,
) -> Result<(), Stop> {
    let scan = scan_tree(context, stores, lone)
        .wrap_err("this unit has no state, and its tree cannot be scanned for one")?;
    let mut verdict = unmoved(&scan, stores, lone, state)?;
    context.terminal.complain_of_each(&verdict.warnings);
    if verdict.objections.is_empty() {
        return Ok(());
    }
    if is_in_hook(&context.environment) {
        for objection in &mut verdict.objections {
            objection.remedy += &format!(" For this hook, set {ALLOW_VARIABLE}=unmoved.");
        }
    }
    Err(Stop::Refused(verdict.objections))
}

/// The hook is set for a whole tree, so it must not stop the units that it cannot judge.
fn pass_unchecked(context: &Context<'_>, lone: &LoneUnit) -> Ending {
    let path = &lone.unit.path;
    if let Location::Unresolved(problem, _) = &lone.unit.location {
        let message = format!(
            "{path} was not checked, since its address is not known: {}",
            problem.reason
        );
        let hint = "If Terragrunt can work it out, pass --render-unresolved.";
        let warning = Notice::warning(message).with_hint(hint);
        context.terminal.complain(&warning);
        return Ok(Exit::Done);
    }
    let path = printable(path);
    let news = format!("{path} was not checked, since its backend is not one that is scanned.");
    pass(context, &news)
}

/// A hook says nothing when all is well, since it runs once for every unit.
fn pass(context: &Context<'_>, news: &str) -> Ending {
    if !is_in_hook(&context.environment) {
        context.terminal.tell(&format!("{news}\n"));
    }
    Ok(Exit::Done)
}
