//! Takes a unit's address from the output of `terragrunt render --json`.

use super::config::{Choices, Run};
use super::{Resolver, Unit, parse_file};
use crate::backend::Location;
use crate::base::{Error, Result};
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, clean_slash_path};
use miette::{IntoDiagnostic, WrapErr};
use serde::Deserialize;
use serde_json::{Value as Json, json};

impl Resolver<'_> {
    /// The rendered configuration is resolved like any other, so that `generate` and `-backend-config` count too.
    pub fn with_rendered(&self, unit: &Unit, output: &str) -> Result<Unit> {
        let json = &output[output.find("{\"").unwrap_or(0)..];
        let rendered = Json::deserialize(&mut serde_json::Deserializer::from_str(json))
            .into_diagnostic()
            .wrap_err("its output is not JSON")?;
        let or_empty = |value: &Json| {
            if value.is_object() {
                value.clone()
            } else {
                json!({})
            }
        };
        let terraform = &rendered["terraform"];
        let config = json!({
            "remote_state": rendered["remote_state"],
            "generate": or_empty(&rendered["generate"]),
            "terraform": {"source": terraform["source"], "extra_arguments": or_empty(&terraform["extra_arguments"])},
        });
        let text = config.to_string().replace("${", "$${").replace("%{", "%%{");
        let file = self.root.join(&unit.path).join(super::site::JSON_UNIT_FILE);
        let located = parse_file(&file, text.as_bytes()).and_then(|document| {
            let (run, scope) = Run::start(
                self.surroundings(&self.environments.current, false),
                &file,
                &document,
                Choices::default(),
            );
            Ok(run.backend(&scope)?.map(|declared| {
                (
                    declared
                        .argument(declared.key_argument())
                        .and_then(|p| p.to_text().ok()),
                    declared.locate(),
                )
            }))
        });
        let (prefix, (location, backend)) =
            match located.map_err(|gap| Error::msg(gap.problem().reason.clone()))? {
                Some(located) => located,
                None => return Err(Error::msg("it shows no backend")),
            };
        let Location::Known(state) = &location else {
            return Err(Error::msg("it shows no whole address"));
        };
        let address = &state.address;
        let expected = if let Location::Unresolved(_, Some(pattern)) = &unit.location {
            Some(pattern)
        } else {
            None
        };
        // A failed expression is rendered as an empty string, so an address with nothing in a hole is not believed.
        let emptied = |text: &str| {
            clean_slash_path(&format!("./{}", text.replace([ANY_TEXT, ANY_SEGMENT], "")))
        };
        let is_hollow = expected.map_or_else(
            || prefix.is_some_and(|prefix| prefix.split('/').any(str::is_empty)),
            |pattern| match pattern.known_bucket() {
                Some(_) => emptied(&pattern.address().object) == address.object,
                None => {
                    emptied(&pattern.address().bucket.name) == address.bucket.name
                        || (pattern.has_open_key()
                            && emptied(&pattern.address().object) == address.object)
                }
            },
        );
        if is_hollow || expected.is_some_and(|pattern| !pattern.fits(&state.group)) {
            return Err(Error::msg(
                "part of the address came back empty, or is not as the configuration has it",
            ));
        }
        // With other variables the commands may answer otherwise, so the patterns then stay.
        let owns_in_other_environments = if unit.variables.is_empty() {
            Vec::new()
        } else {
            unit.might_own.clone()
        };
        let namespaces = address
            .namespace(&unit.relative_paths)
            .into_iter()
            .collect();
        Ok(Unit {
            location,
            backend,
            owns_in_other_environments,
            namespaces,
            might_own: Vec::new(),
            blind: false,
            ..unit.clone()
        })
    }
}
