//! Holds tgorphan to the recorded answers.

use super::cases::{Expression, expressions, scene_of, trees};
use crate::support::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// Terragrunt rejects these for a misplaced line break, which our parser lets pass. Each has the
/// JSON of the value that it has without that mistake.
const ACCEPTED_THOUGH_REJECTED: [(&str, &str); 2] = [
    ("heredoc-paren-end", r#""A\n""#),
    ("multiline-call-then", "true"),
];

#[test]
fn every_tree_resolves_as_recorded() {
    let mut seen = 0;
    for tree in trees() {
        let name = &tree.name;
        let listed = tree.scene.json(&format!("units {}", tree.flags));
        let addresses: Value = items(&listed["units"])
            .iter()
            .filter(|unit| unit["role"] == "unit")
            .map(|unit| (unit["path"].as_str().unwrap(), unit["address"].clone()))
            .collect();
        assert_eq!(addresses, json!(tree.addresses), "{name}");

        let changes = tree.scene.git("status --porcelain --ignored");
        assert_eq!(
            changes, "",
            "{name} was changed, or one of its commands ran"
        );
        seen += 1;
    }
    assert!(seen > 0, "there are no trees");
}

/// Returns the only address that the expression's unit may have, or `None` if it may have none.
fn right_address(expression: &Expression) -> Option<String> {
    let exception = ACCEPTED_THOUGH_REJECTED
        .into_iter()
        .find(|(name, _)| *name == expression.name);
    let hash = match exception {
        Some((_, value)) => hex::encode(Sha256::digest(value)),
        None => expression.sha256.clone()?,
    };
    Some(format!("gs://{BUCKET}/{hash}/default.tfstate"))
}

#[test]
fn no_expression_is_wrong_and_only_the_optional_ones_are_unknown() {
    let expressions = expressions();
    let listed = scene_of(&expressions).json("units");
    let units = items(&listed["units"]);
    assert_eq!(units.len(), expressions.len());

    for (expression, unit) in expressions.iter().zip(units) {
        let address = unit["address"].as_str();
        if address.is_none() && !expression.required {
            continue;
        }
        let expected = right_address(expression);
        assert_eq!(address, expected.as_deref(), "{expression:#?}\n{unit:#}");
    }
}
