// Sorts and filters the table of findings. The page is whole without this script.

const form = document.querySelector("form");
const table = document.querySelector("table");
const order = new Intl.Collator("en", { numeric: true });

/**
 * Hides the findings that the form's fields rule out.
 * @param {HTMLFormElement} filters
 * @param {Map<HTMLElement, string>} texts Each finding, with its text in small letters.
 * @returns {void}
 */
function filter(filters, texts) {
  const words = filters.search.value.toLowerCase().split(" ");
  let shown = 0;
  for (const [finding, text] of texts) {
    const { action, owners = "", billable } = finding.dataset;
    const hasWords = words.every((/** @type {string} */ word) => text.includes(word));
    const hasAction = ["", action].includes(filters.todo.value);
    const hasOwner = ["", ...owners.split(" ")].includes(filters.owner.value);
    const isCostlyEnough = billable !== undefined || !filters.billable.checked;
    finding.hidden = !(hasWords && hasAction && hasOwner && isCostlyEnough);
    shown += finding.hidden ? 0 : 1;
  }
  filters.shown.value = `${shown} of ${texts.size}`;
}

/**
 * Sorts by a column, or turns its order round. A finding with no value there always comes last.
 * @param {HTMLTableElement} findings
 * @param {HTMLElement} heading
 * @returns {void}
 */
function sort(findings, heading) {
  const { key = "", first = "ascending" } = heading.dataset;
  const turned = heading.ariaSort === "ascending" ? "descending" : "ascending";
  const direction = heading.ariaSort ? turned : first;
  findings.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.ariaSort = direction;

  const sign = direction === "ascending" ? 1 : -1;
  const sorted = [...findings.tBodies].sort((one, other) => {
    const [ours, theirs] = [one.dataset[key], other.dataset[key]];
    return ours && theirs ? sign * order.compare(ours, theirs) : Number(!ours) - Number(!theirs);
  });
  findings.append(...sorted);
}

if (form && table) {
  const texts = new Map([...table.tBodies].map((finding) => [finding, finding.textContent.toLowerCase()]));
  form.hidden = false;
  form.addEventListener("input", () => filter(form, texts));
  form.addEventListener("submit", (event) => event.preventDefault());
  filter(form, texts);

  for (const heading of table.rows[0].cells) {
    heading.querySelector("button")?.removeAttribute("disabled");
    heading.addEventListener("click", () => sort(table, heading));
  }
}
