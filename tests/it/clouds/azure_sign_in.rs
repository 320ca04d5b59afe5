//! Identities in Entra ID, against a stand-in for its services on the front's own port.

use super::add_one_orphan;
use crate::support::buckets::{ACCESS_KEY, AzureContainer, account_sas};
use crate::support::clouds::{KEY, root_in};
use crate::support::gcs::{Request, Response, json_reply};
use crate::support::*;
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use p12_keystore::{Certificate, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};
use serde_json::json;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

const APPLICATION: &str = "tenant_id = \"tenant\"\nclient_id = \"client\"";
const BY_TOKEN: &str = "use_azuread_auth = true";
const TOKEN: &str = "t0k3n";

type Form = HashMap<String, String>;

/// A scene with one orphan, and the forms that have been sent to the token service.
struct Entra {
    scene: Scene,
    forms: Arc<Mutex<Vec<Form>>>,
}

impl Entra {
    /// `more` is further lines of the backend's `config`.
    fn new(more: &str) -> Self {
        let (mut scene, _) = Scene::on_azure(more);
        add_one_orphan(&scene);
        scene.env.remove("ARM_ACCESS_KEY");
        let forms = Arc::<Mutex<Vec<Form>>>::default();
        let sent = forms.clone();
        scene
            .front()
            .stand_in(move |request| answer(request, &mut sent.lock().unwrap()));
        Self { scene, forms }
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.scene.front().address)
    }

    #[track_caller]
    fn assert_scans(&self) {
        let ran = self.scene.run("check -vvv").exits(2);
        assert!(!ran.to_string().contains(TOKEN), "{ran}");
    }

    #[track_caller]
    fn sent(&self, field: &str) -> String {
        self.forms.lock().unwrap().last().unwrap()[field].clone()
    }
}

fn answer(request: &mut Request, forms: &mut Vec<Form>) -> Option<Response> {
    let has_token = request.header("authorization") == format!("Bearer {TOKEN}");
    let keys = "/subscriptions/sub/resourceGroups/group/providers/Microsoft.Storage/storageAccounts/acmestate/listKeys";
    let reply = match request.head.uri.path() {
        "/tenant/oauth2/v2.0/token" => {
            let form: Form = form_urlencoded::parse(&request.body).into_owned().collect();
            if form
                .get("client_secret")
                .is_some_and(|secret| secret == "expired")
            {
                return Some(json_reply(
                    401,
                    json!({"error_description": "AADSTS7000222: It has expired."}),
                ));
            }
            forms.push(form);
            json!({"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600})
        }
        "/github" if request.header("authorization") == "Bearer of-job" => {
            json!({"value": format!("for {}", request.param("audience"))})
        }
        "/managed" => {
            json!({"access_token": TOKEN, "token_type": "Bearer", "resource": "r", "expires_on": "4000000000"})
        }
        path if path == keys && has_token => json!({"keys": [{"value": ACCESS_KEY}]}),
        // Azurite takes no token, so one is exchanged for a SAS on the way.
        _ if has_token => {
            let account = request.header("host").split('.').next().unwrap();
            let uri = &request.head.uri;
            let query = format!(
                "{}&{}",
                uri.query().unwrap_or_default(),
                account_sas(account, "rwdlac")
            );
            request.head.uri = format!("{}?{query}", uri.path()).parse().unwrap();
            request.head.headers.remove("authorization");
            return None;
        }
        _ => return None,
    };
    Some(json_reply(200, reply))
}

#[test]
#[ignore = "needs Azurite"]
fn an_identity_fetches_the_accounts_key_unless_its_token_is_to_be_used() {
    let mut entra = Entra::new(&format!("{APPLICATION}\nresource_group_name = \"group\""));
    entra.scene.set("ARM_CLIENT_SECRET", "password");
    entra.scene.set("ARM_SUBSCRIPTION_ID", "sub");
    entra.assert_scans();
    assert_eq!(entra.sent("client_secret"), "password");
    assert!(
        entra.scene.requests()[0]
            .authorization
            .starts_with("SharedKey acmestate:")
    );

    entra.scene.set("ARM_USE_AZUREAD", "true");
    entra.scene.ok("forget --unit gone --auto-approve");
    assert_eq!(entra.sent("scope"), "https://storage.azure.com/.default");
}

#[test]
#[ignore = "needs Azurite"]
fn a_refusal_gives_the_reason_of_entra_id() {
    let mut entra = Entra::new(&format!("{APPLICATION}\n{BY_TOKEN}"));
    entra.scene.set("ARM_CLIENT_SECRET", "expired");
    entra
        .scene
        .fails("plan", "no usable Azure credentials")
        .says("AADSTS7000222");
}

#[test]
#[ignore = "needs Azurite"]
fn an_oidc_token_comes_from_github_or_from_a_file() {
    let mut entra = Entra::new(&format!("{APPLICATION}\n{BY_TOKEN}\nuse_oidc = true"));
    let url = entra.url("/github?api-version=2.0");
    entra.scene.set("ACTIONS_ID_TOKEN_REQUEST_URL", &url);
    entra.scene.set("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "of-job");
    entra.assert_scans();
    assert_eq!(
        entra.sent("client_assertion"),
        "for api://AzureADTokenExchange"
    );

    entra.scene.write("../home/token", "in-file\r\n");
    entra.scene.set("ARM_OIDC_TOKEN_FILE_PATH", "~/token");
    entra.assert_scans();
    assert_eq!(entra.sent("client_assertion"), "in-file");
}

#[test]
#[ignore = "needs Azurite"]
fn a_client_certificate_signs_its_own_token() {
    let key = KeyPair::generate(KeySize::Rsa2048).unwrap();
    let private_key = key.as_der().unwrap();
    let for_rcgen = rcgen::KeyPair::try_from(private_key.as_ref()).unwrap();
    let certificate = rcgen::CertificateParams::default()
        .self_signed(&for_rcgen)
        .unwrap();
    let certificates = [Certificate::from_der(certificate.der()).unwrap()];
    let chain = PrivateKeyChain::new(
        vec![1],
        PrivateKey::from_der(private_key.as_ref()).unwrap(),
        certificates,
    );
    let mut archive = KeyStore::new();
    archive.add_entry("application", KeyStoreEntry::PrivateKeyChain(chain));
    let archive = BASE64_STANDARD.encode(archive.writer("password").write().unwrap());

    let mut entra = Entra::new(&format!("{APPLICATION}\n{BY_TOKEN}"));
    entra.scene.set("ARM_CLIENT_CERTIFICATE", &archive);
    entra.scene.fails("plan", "another password");
    entra
        .scene
        .set("ARM_CLIENT_CERTIFICATE_PASSWORD", "password");
    entra.assert_scans();

    let token = entra.sent("client_assertion");
    let (message, signature) = token.rsplit_once('.').unwrap();
    let public_key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key());
    let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap();
    assert_eq!(public_key.verify(message.as_bytes(), &signature), Ok(()));
}

#[test]
#[ignore = "needs Azurite"]
fn a_managed_identity_is_asked_for_at_the_endpoint_that_is_named() {
    let mut entra = Entra::new(&format!("{BY_TOKEN}\nuse_msi = true"));
    // Without the endpoint, these two would lead to a closed port and not to the machine's own.
    entra.scene.set("IDENTITY_ENDPOINT", "http://127.0.0.1:9");
    entra.scene.set("IDENTITY_HEADER", "dummy");
    let url = entra.url("/managed");
    entra.scene.set("ARM_MSI_ENDPOINT", &url);
    entra.assert_scans();
}

/// Puts a program on `PATH` that answers as `az` does after a login.
#[cfg(unix)]
fn log_in_with_az(scene: &mut Scene) {
    use std::os::unix::fs::PermissionsExt;
    let answer =
        json!({"id": "sub", "accessToken": TOKEN, "tokenType": "Bearer", "expires_on": 4e9 as i64});
    scene.write("../bin/az", &format!("#!/bin/sh\necho '{answer}'\n"));
    let folder = scene.scratch.path().join("bin");
    std::fs::set_permissions(folder.join("az"), PermissionsExt::from_mode(0o755)).unwrap();
    scene.set(
        "PATH",
        &format!("{}:{}", folder.display(), scene.env["PATH"]),
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs Azurite"]
fn with_nothing_set_the_login_of_az_is_used_with_its_subscription() {
    let mut entra = Entra::new("resource_group_name = \"group\"");
    log_in_with_az(&mut entra.scene);
    entra.assert_scans();
    entra.scene.set("ARM_USE_CLI", "false");
    entra.scene.fails("plan", "no usable Azure credentials");
}

#[cfg(unix)]
#[test]
#[ignore = "needs Azurite"]
fn one_accounts_key_in_the_environment_does_not_shut_us_out_of_another() {
    let mut entra = Entra::new("");
    let other = AzureContainer::in_account("acmeother");
    entra
        .scene
        .write("other/terragrunt.hcl", &root_in(&other, KEY, BY_TOKEN));
    entra.scene.set("ARM_ACCESS_KEY", ACCESS_KEY);
    log_in_with_az(&mut entra.scene);
    entra.assert_scans();
}
