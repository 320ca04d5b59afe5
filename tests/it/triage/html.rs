//! The HTML report, as text and in a browser.

use super::old_bucket;
use crate::support::*;
use std::process::Command;

#[test]
fn the_page_fetches_nothing_and_keeps_names_as_text() {
    let scene = old_bucket();
    scene.put(
        &key("</script><img src=x>\"##[error]\u{202e}"),
        &state(&["a"]),
    );
    let page = scene.ok("plan --format html").says("@acme/research").out;
    for unwanted in [
        "<img", "<b>trial", "##[", "\u{202e}", "href=", "http:", "https:",
    ] {
        assert!(!page.contains(unwanted), "{unwanted} in {page}");
    }
}

#[test]
fn the_graph_has_only_the_former_units_and_their_neighbours() {
    let scene = old_bucket();
    scene.write_unit("unrelated", &depends_on("../app"));
    let page = scene.ok("plan --format html").out;
    let (_, graph) = page.split_once("<figure>").unwrap();
    let titles = graph.split("<title>").skip(1);
    let units = Vec::from_iter(titles.map(|it| it.split_once('<').unwrap().0));
    assert_eq!(units, ["app", "ml/gpu (deleted)"]);
}

/// Uses the report in a frame, so that it runs unchanged and under its own security policy.
const USER: &str = r##"<iframe src="report.html"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document;
  const look = () => {
    const visible = [...page.querySelectorAll("tbody")].filter((row) => row.checkVisibility());
    const names = visible.map((row) => row.dataset.name.slice(-1)).join("");
    document.querySelector("pre").append(`${names};`);
  };
  const use = (selector, change) => {
    const element = page.querySelector(selector);
    if (change) Object.assign(element, change).dispatchEvent(new Event("input", { bubbles: true }));
    else element.click();
    look();
  };
  look();
  use("[data-key=name] button");
  use("[data-key=name] button");
  use("#search", { value: "TEAM3 retire" });
  use("#search", { value: "" });
  use("#owner", { value: "@acme/platform" });
  use("#billable");
  use("#owner", { value: "" });
};
</script>"##;

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium"]
fn a_browser_sorts_and_filters_the_table() {
    let scene = old_bucket();
    scene.write("../report.html", &scene.ok("plan --format html").out);
    scene.write("../user.html", USER);
    let folder = scene.repo.parent().unwrap();

    let browser = std::env::var("TGORPHAN_TEST_BROWSER").expect("run this test with scripts/test");
    let mut command = Command::new(browser);
    command.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]);
    // Chromium does not start as root otherwise.
    if Ran::of(Command::new("id").arg("-u")).out.trim() == "0" {
        command.arg("--no-sandbox");
    }
    command.arg(format!(
        "--user-data-dir={}",
        folder.join("browser").display()
    ));
    command.arg(format!("file://{}", folder.join("user.html").display()));
    // Each name is told by its last character: `u` is ml/gpu, and the digits are the teams.
    Ran::of(&mut command)
        .exits(0)
        .says("<pre>u654321;123456u;u654321;3;u654321;654321;;u;</pre>");
}
