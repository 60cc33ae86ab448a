// The Passes view: the timeline, a search, and what the chosen pass did.

const passesView = {
  listing: new Listing("The code after this pass"),
  needsRows: changeTest(),
  needsListing: changeTest(),

  resolve() {
    const saturate = data.steps.findIndex((step) => step.name === "spmd-saturate" && step.isChanged);
    state.step = data.steps.length ? (positionIn(data.steps, state.step) ?? Math.max(saturate, 0)) : null;
    resolveEntry();
  },

  build() {
    timeline.build();
    this.stepper = new Stepper(this.listing);
    byId("step-head").append(copyButton(() => listingText(this.listing)));
    byId("step-foot").before(this.listing.element);
    byId("step-foot").append(this.stepper.element);
    byId("show-diff").onclick = () => go({ show: null });
    byId("show-whole").onclick = () => go({ show: "whole" });
    byId("find").oninput = ({ target }) => go({ find: target.value || null }, { isPassing: Boolean(state.find) });
    byId("find").onkeydown = ({ key, shiftKey }) => {
      if (key === "Enter") this.goToMatch(shiftKey ? -1 : 1);
    };
    if (data.steps.length) return;
    for (const id of ["show-diff", "show-whole", "find"]) byId(id).disabled = true;
    this.listing.show([], "mlir", "The input was refused before the first pass.");
  },

  async show() {
    if (!data.steps.length) return;
    const { step, entry, show, find } = state;
    timeline.show();
    if (byId("find").value !== (find ?? "")) byId("find").value = find ?? "";
    this.search = this.showSearch();
    if (this.needsRows(step, entry)) await this.load(step);
    if (this.needsListing(step, entry, show, find)) this.showCode(step, show !== "whole", find);

    const { rows } = this.listing;
    const lit = this.listing.light();
    const matches = find && this.listing.positionsWhere((row) => row.spans.length);
    if (find) this.stepper.follow(matches, matches.find((index) => rows[index].kind) ?? matches[0], "no matches");
    else this.stepper.follow(state.line && lit, firstStop(rows, lit.filter((index) => !rows[index].isFolded)), "no lines");
    byId("step-followed").textContent = find ? `Lines with “${find}”` : state.line ? `Code of ${originLabel(state.line)}` : "";
  },

  async load(index) {
    const [step, previous] = [data.steps[index], comparableStep(index)];
    const sides = await Promise.all([step, step.isChanged && previous].filter(Boolean).map(rowsAfter));
    const parts = sides.map(ofChosenEntry);
    // A pass that renames the entry is shown on the whole module.
    this.entry = parts.every((part) => part.name) ? parts[0].name : null;
    const [after, before] = this.entry ? parts.map((part) => part.rows) : sides;
    this.rows = before ? diff(before, after) : after;
    this.isSameText = !before || (before.length === after.length && before.every((row, at) => row.text === after[at].text));

    byId("step-name").textContent = step.name;
    byId("step-summary").textContent = byId("step-summary").title = step.summary;
    labelEntry(byId("step-entry"), this.entry);
    const chips = previous ? countChanges(previous.counts, step.counts) : [];
    setChildren(byId("step-counts"), [chips.length > 0 && entries.size > 1 && span("quiet", "In all entries:"), chips]);
  },

  showCode(index, wantsDiff, find) {
    const canDiff = Boolean(comparableStep(index));
    const isDiff = wantsDiff && canDiff;
    byId("show-diff").disabled = !canDiff;
    markOne(byId("show-diff").parentNode, "aria-pressed", byId(isDiff ? "show-diff" : "show-whole"));
    const rows = isDiff ? foldUnchanged(this.rows) : this.rows.filter((row) => row.kind !== "removed");
    const where = this.entry && entries.size > 1 ? ` in ${this.entry}` : "";
    const nothing = `This pass ${this.isSameText ? "changed nothing" : "only moved constants or renamed values"}${where}.`;
    const message = isDiff && !rows.some((row) => row.kind) && nothing;
    this.listing.show(find ? withMatches(rows, find) : rows, data.steps[index].language, message);
  },

  /** Gives the matches after each step. The first search unpacks them all, so the view does not wait for it. */
  async showSearch() {
    if (!state.find) {
      timeline.showMatches(null);
      return byId("found").replaceChildren();
    }
    const counts = await passSearch.count();
    if (!counts) return;
    timeline.showMatches(counts);
    const first = counts.findIndex(Boolean);
    const firstLink = () => link(() => ({ step: first }), {}, data.steps[first].name);
    setChildren(byId("found"), first < 0 ? ["In no step"] : ["First in ", firstLink()]);
    return counts;
  },

  /** Goes to the next match in this step or, if it has none, to the next step that has. */
  async goToMatch(direction) {
    await rendered;
    const counts = await this.search;
    if (!counts) return;
    if (this.stepper.stops.length) return this.stepper.step(direction);
    const matched = [...counts.keys()].filter((index) => counts[index]);
    if (direction < 0) matched.reverse();
    if (matched.length) go({ step: matched.find((index) => direction * (index - state.step) > 0) ?? matched[0] });
  },
};

/** A chip for each kind of operation whose count changed, the largest change first. */
function countChanges(before, after) {
  return Object.keys({ ...before, ...after })
    .map((name) => [name, (after[name] ?? 0) - (before[name] ?? 0)])
    .filter(([, delta]) => delta)
    .sort(([, one], [, other]) => Math.abs(other) - Math.abs(one))
    .map(([name, delta]) => element("code", { class: delta > 0 ? "added" : "removed" }, `${name} `, span("delta", signed(delta))));
}
