//! The guards word their remedies for a command line. `apply` takes no such flags, so this says the
//! same in terms of a block.

use crate::base::text::{command, printable};
use crate::hcl::quote;
use crate::plan::objection::Objection;
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// Finds "pass" with its `--keep` flags. Each value is one word of a shell, and a full stop or a
/// comma after it belongs to the sentence.
static KEEP_FLAGS: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"(?:'[^']*'|\\'|[\w-]|\.[\w-])+";
    let pattern =
        format!(r"([Pp])ass --keep (for each|for what must stay|{word}(?: --keep {word})*)");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Rewords an objection's remedy for the author of a block.
pub(super) fn in_terms_of_a_block(mut objection: Objection) -> Objection {
    let guard = objection.guard;
    let remedy = objection.remedy.strip_suffix(&guard.way_past());
    let remedy = remedy.unwrap_or(&objection.remedy);
    let mut remedy = KEEP_FLAGS
        .replace_all(remedy, keep_in_block)
        .replace(
            "add each with --unit",
            "give each a `removed` block that destroys it",
        )
        .replace("add --only '*'", "add `only = [\"*\"]` to the block");
    if remedy.contains("--from ")
        && let Some(state) = &objection.state
    {
        let mut by_hand = command("destroy", &state.url());
        if remedy.contains("--from state") {
            by_hand += " --from state";
        }
        remedy += &format!(" A block has no --from, so that takes `{by_hand}`.");
    }
    let allow = format!("`allow = [\"{}\"]`", guard.name());
    if guard.is_allowable_in_block() && !remedy.contains(&allow) {
        remedy += &format!(" To go on regardless, add {allow} to the block.");
    }
    objection.remedy = remedy;
    objection
}

fn keep_in_block(found: &Captures<'_>) -> String {
    let verb = if &found[1] == "P" { "Add" } else { "add" };
    let values = &found[2];
    if values.starts_with("for ") {
        return format!("{verb} to the block's `keep` all that must stay");
    }
    let words = shlex::split(values).unwrap_or_default();
    let addresses = words.iter().filter(|word| *word != "--keep");
    let list: Vec<String> = addresses.map(|address| quote(address)).collect();
    format!(
        "{verb} `keep = [{}]` to the block",
        printable(&list.join(", "))
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Address;
    use crate::base::text::shell_flag;
    use crate::plan::objection::Guard;

    #[test]
    fn a_remedy_names_what_a_block_can_say() {
        let keyed = shell_flag("--keep", r#"module.a["it's ${x}"].b.c"#);
        let rows = [
            (
                Guard::StateBucket,
                "Pass --keep a.b.".to_string(),
                r#"Add `keep = ["a.b"]` to the block."#,
            ),
            (
                Guard::DeletionProtection,
                format!("Ask, or pass --keep a.b-c {keyed} to leave it running."),
                r#"Ask, or add `keep = ["a.b-c", "module.a[\"it's \u0024{x}\"].b.c"]` to the block to leave it running."#,
            ),
            (
                Guard::SharedResources,
                "Pass --keep for each, or forget it.".into(),
                r#"Add to the block's `keep` all that must stay, or forget it. To go on regardless, add `allow = ["shared-resources"]` to the block."#,
            ),
            (Guard::Unmerged, "Merge it.".into(), "Merge it."),
            (
                Guard::PlanMismatch,
                "Pass --from state.".into(),
                "Pass --from state. A block has no --from, so that takes `tgorphan destroy --unit gs://b/default.tfstate --from state`.",
            ),
            (
                Guard::Occupied,
                "To merge them, add --only '*'.".into(),
                r#"To merge them, add `only = ["*"]` to the block."#,
            ),
            (
                Guard::Renamed,
                r#"If not, add `allow = ["renamed"]` to it."#.into(),
                r#"If not, add `allow = ["renamed"]` to it."#,
            ),
        ];
        let state = Address::parse("gs://b/default.tfstate").unwrap();
        for (guard, for_a_command, for_a_block) in rows {
            let objection = guard.objects("", for_a_command).about(&state);
            assert_eq!(in_terms_of_a_block(objection).remedy, for_a_block);
        }
    }
}
