//! Puts together the arguments with which the stand-in runs `plan`, and a rehearsal `init`.

/// A unit may pass these to `plan`, but they would make it fail, or make it no plan to destroy.
const ONLY_FOR_OTHER_PLANS: [&str; 5] = [
    "detailed-exitcode",
    "generate-config-out",
    "json",
    "refresh-only",
    "replace",
];
/// A unit may pass these to `destroy`, but `plan` does not know them, or we set them ourselves.
const ONLY_FOR_DESTROY: [&str; 7] = [
    "auto-approve",
    "backup",
    "input",
    "json",
    "lock",
    "refresh",
    "state-out",
];
/// These tell `init` about a backend, or have it fill the folder.
const ONLY_FOR_REAL_INIT: [&str; 5] = [
    "backend",
    "backend-config",
    "force-copy",
    "from-module",
    "migrate-state",
];
/// Those of the flags above whose value may be the next word.
const WITH_VALUES: [&str; 6] = [
    "backend-config",
    "backup",
    "from-module",
    "generate-config-out",
    "replace",
    "state-out",
];

/// Returns what Terragrunt passes to `plan`, and then what the unit has for `destroy`, which wins.
pub fn plan_arguments(from_terragrunt: Vec<String>, for_destroy: Vec<String>) -> Vec<String> {
    let mut arguments = without(&ONLY_FOR_OTHER_PLANS, from_terragrunt);
    arguments.extend(without(&ONLY_FOR_DESTROY, for_destroy));
    arguments
}

/// Returns what Terragrunt passes to `init`, for a copy of the module that has another backend.
pub fn without_backend_flags(from_terragrunt: Vec<String>) -> Vec<String> {
    without(&ONLY_FOR_REAL_INIT, from_terragrunt)
}

fn without(unwanted: &[&str], words: Vec<String>) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let undashed = word.trim_start_matches('-');
        let name = undashed.split_once('=').map_or(undashed, |(name, _)| name);
        if !word.starts_with('-') || !unwanted.contains(&name) {
            kept.push(word);
        } else if WITH_VALUES.contains(&undashed) {
            words.next();
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::plan_arguments;

    #[test]
    fn a_plan_gets_what_bears_on_a_destroy() {
        #[rustfmt::skip]
        let cases = [
            ("plan -var a=1 -lock=false", "-var a=2", "plan -var a=1 -lock=false -var a=2"),
            ("plan --detailed-exitcode -replace t.a -replace=t.b -destroy", "", "plan -destroy"),
            ("plan", "-auto-approve -lock=true -refresh=false -backup - -lock-timeout=5s",
                "plan -lock-timeout=5s"),
            ("plan -var json=1", "-var input=2 -target=t.a", "plan -var json=1 -var input=2 -target=t.a"),
        ];
        let words =
            |line: &str| -> Vec<String> { line.split_whitespace().map(Into::into).collect() };
        for (from_terragrunt, for_destroy, expected) in cases {
            let arguments = plan_arguments(words(from_terragrunt), words(for_destroy));
            assert_eq!(arguments, words(expected));
        }
    }
}
