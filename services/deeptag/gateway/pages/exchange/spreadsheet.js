// A spreadsheet: checked first, then imported.

import { Problem, multipart } from "../shared/api.js";
import { button, checkbox, field, select } from "../shared/controls.js";
import { fill, h, uniqueId } from "../shared/dom.js";
import { encodingField } from "../shared/encodings.js";
import { acceptDrops, chooser, dropZone } from "../shared/files.js";
import { counted, moment, number, sentence } from "../shared/format.js";
import { isUnfinished } from "../shared/jobs.js";
import { longTable } from "../shared/long-table.js";
import { loading } from "../shared/states.js";
import { NAMING_ROLES, columnsTable } from "./columns.js";
import { ended, jobsOf } from "./outcomes.js";
import { figures, moreOptions, section, text } from "./parts.js";

export async function spreadsheet(page) {
  const place = h("div.stack.loose");
  const take = ([found]) => found?.file && fill(place, new Sheet(page, found.file, begin).element);

  /** With the import that is running, or that ran last. */
  async function begin(job) {
    const outcome = h("div.stack", { "aria-live": "polite" });
    const zone = dropZone("Drop a spreadsheet here", "CSV or XLSX. You see what it would do before anything changes.", chooser("Choose a file", take, { kind: "primary" }));
    fill(place, job && isUnfinished(job) ? [outcome, zone] : [zone, outcome]);
    const done = job && (await ended(page, outcome, job, "Reading the spreadsheet"));
    if (done && !done.result?.dry_run) fill(outcome, imported(page, done));
  }
  acceptDrops(page, take);
  begin((await jobsOf(page, ["import-sheet"])).find((job) => isUnfinished(job) || job.result?.dry_run === false));
  return place;
}

class Sheet {
  /** Only the roles that the user chose, so that the others are still inferred around them. */
  #chosen = new Map();
  #edits = 0;
  #rows = null;

  constructor(page, file, onEnd) {
    Object.assign(this, { page, file, onEnd });
    [this.actions, this.findings, this.columns] = [h("div.row"), h("div.stack", { "aria-live": "polite" }), h("div.stack")];
    this.options = h("form", { oninput: () => this.#edited(), onsubmit: (event) => event.preventDefault() }, readingOptions());
    const head = h("div.toolbar.apart", h("h2", { dir: "auto" }, file.name), this.actions);
    this.element = h("div.stack.sheet", head, this.findings, this.options, this.columns);
    this.#check();
  }

  #send(dry_run) {
    const { encoding, worksheet, separator, fetch } = Object.fromEntries(new FormData(this.options));
    const fields = { file: this.file, mapping: Object.fromEntries(this.#chosen), dry_run, fetch: Boolean(fetch), encoding, worksheet, separator };
    return this.page.api.post("sheets", multipart(fields)).catch(async (error) => {
      // A browser refuses to send a file that was saved anew, which looks like a server that is down.
      const readable = await this.file.slice(0, 1).arrayBuffer().catch(() => null);
      throw readable ? error : new Problem(`${this.file.name} has changed or moved since you chose it; drop it here again`);
    });
  }

  async #check() {
    const edits = this.#edits;
    this.#offer(null);
    fill(this.findings, loading("Sending the file…"));
    const { result, error } = await this.#send(true).then(
      (job) => ended(this.page, fill(this.findings), job, "Checking the rows"),
      (problem) => ({ error: { detail: problem.message } }),
    );
    const usable = result && !error;
    const choose = (heading, roles) => this.#chosen.set(heading, roles) && this.#edited();
    fill(this.findings, usable ? forecast(result) : this.#refusal(error?.detail ?? "the check was cancelled"));
    if (usable && edits === this.#edits) fill(this.columns, section("Columns", columnsTable(result.mapping, choose)));
    this.#rows = usable && edits === this.#edits ? result.rows - result.failed_rows : null;
    this.#offerNext();
  }

  #refusal(detail) {
    const headings = detail.match(/no column names the image.*?The columns are: (.*)$/s)?.[1];
    const asks = headings && !this.columns.firstChild;
    if (!headings) this.options.querySelector("details").open = true;
    return [h("p.notice.trouble", { dir: "auto" }, asks ? "No heading tells which image a row is about. Choose that column." : sentence(detail)), asks && this.#namingColumn(headings)];
  }

  #namingColumn(headings) {
    const offers = h("datalist", { id: uniqueId() }, headings.split(", ").map((heading) => h("option", heading)));
    const [heading, role] = [text(null, { list: offers.id }), select(Object.entries(NAMING_ROLES))];
    const oninput = () => (this.#chosen = new Map([[heading.value, [role.value]]]));
    return h("div.columns", { oninput }, field("Column", heading, `One of: ${headings}`), field("It holds the", role), offers);
  }

  #edited() {
    this.#edits++;
    this.#rows = null;
    if (this.actions.children.length > 1) this.#offerNext();
  }

  /** Only what has been checked as it stands can be imported. */
  #offerNext() {
    const start = () => this.#send(false).then(this.onEnd);
    const [label, action] = this.#rows ? [`Import ${counted(this.#rows, "row")}`, start] : ["Check again", () => this.#check()];
    this.#offer(button(label, action, { kind: "primary" }));
  }

  #offer(action) {
    fill(this.actions, button("Choose another file", () => this.onEnd(), { kind: "quiet" }), action);
  }
}

const readingOptions = () =>
  moreOptions(
    h(
      "div.columns",
      encodingField(),
      field("Worksheet", text("worksheet", { placeholder: "The first with a known heading" })),
      field("Between tags in one cell", text("separator", { value: ";" })),
    ),
    checkbox("Fetch the pictures that rows name by address, if they are not stored", { name: "fetch", checked: true }),
  );

const forecast = (result) => [
  h("p.muted", "Nothing has changed yet. This is what an import would do."),
  counts(result),
  result.failed_rows === result.rows && h("p.notice.trouble", "No row can be imported. Check below which column finds the image, and add the images first if they are not in the collection."),
  faults(result),
];

const counts = ({ dry_run, rows, images, updated, fetched, tags_added, boxes, failed_rows }) =>
  figures([
    [rows, rows === 1 ? "row" : "rows"],
    [images, images === 1 ? "image found" : "images found"],
    [updated, dry_run ? "to update" : "updated"],
    fetched > 0 && [fetched, dry_run ? "to fetch" : "fetched"],
    [tags_added, tags_added === 1 ? "new tag" : "new tags"],
    boxes > 0 && [boxes, boxes === 1 ? "box" : "boxes"],
    [failed_rows, "left out", true],
  ]);

function faults({ errors, warnings, failed_rows }) {
  const rows = (label, all) => all.length > 0 && h("div.rows", longTable(label, ["Row", label], all.map(({ row, reason }) => [String(row), sentence(reason)]), 5));
  return [rows("Why it is left out", errors), failed_rows > errors.length && h("p.hint", `Only the first ${number(errors.length)} are listed.`), rows("Warning", warnings)];
}

function imported(page, { result, error, status, created_at }) {
  async function undo({ target }) {
    const { undone } = await page.api.post(`tag-edits/${result.change}/undo`);
    target.closest("button").replaceWith(h("span.muted", `${counted(undone, "tag")} taken back. Metadata and boxes stay.`));
  }
  return section(
    `Imported ${moment(created_at)}`,
    status !== "succeeded" && h("p.notice.trouble", error ? sentence(error.detail) : "It was cancelled. What it had changed is kept."),
    result && [
      counts(result),
      h("div.row", h("a.button", { href: page.link("images") }, "See the collection"), result.change && result.tags_added > 0 && button("Undo its tags", undo, { symbol: "undo" })),
      faults(result),
    ],
  );
}
