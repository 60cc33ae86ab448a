// The Passes view: a timeline, and what the chosen pass did.

const passesView = {
  listing: new Listing("The code after this pass"),
  index: null,
  wantsDiff: true,

  build() {
    const total = sum(data.steps.map((step) => step.milliseconds));
    let start = 0;
    const rows = data.steps.map((step, index) => {
      const style = `margin-left: ${(100 * start) / total}%; width: ${(100 * step.milliseconds) / total}%`;
      start += step.milliseconds;
      return this.stepElement(step, index, element("span", { class: "bar", style }));
    });
    const timeline = byId("timeline");
    setChildren(timeline, rows);
    timeline.onkeydown = (event) => this.move(event);
    byId("total-time").textContent = `${counted(rows.length, "step")}, ${grouped(Math.round(total))} ms`;
    byId("only-changed").onchange = ({ target }) => timeline.classList.toggle("only-changed", target.checked);
    byId("step").append(this.listing.element);
    for (const [id, wantsDiff] of [["show-diff", true], ["show-whole", false]]) {
      byId(id).onclick = () => {
        this.wantsDiff = wantsDiff;
        this.showCode();
      };
    }
  },

  stepElement(step, index, bar) {
    const [count, previous] = [step, this.comparable(index)].map((it) => it && sum(Object.values(it.counts)));
    const delta = previous == null ? 0 : count - previous;
    return element(
      "a",
      { class: step.isChanged ? "step" : "step unchanged", href: `#passes/${index}`, title: step.summary },
      element("span", {}, String(step.number).padStart(2, "0")),
      span("name", step.name),
      element("span", {}, bar),
      element("span", {}, step.milliseconds.toFixed(step.milliseconds < 100 ? 2 : 0)),
      element("span", {}, grouped(count)),
      span(delta < 0 ? "delta fewer" : "delta more", delta ? signed(delta) : ""),
    );
  },

  /** The step before this one, if its code is in the same language. */
  comparable(index) {
    const previous = data.steps[index - 1];
    return previous?.language === data.steps[index].language ? previous : null;
  },

  async show(argument) {
    if (!data.steps.length) return this.listing.show([], "mlir", "The input was refused before the first pass.");
    const saturate = data.steps.findIndex((step) => step.name === "spmd-saturate" && step.isChanged);
    const index = data.steps[Number(argument)] ? Number(argument) : (this.index ?? Math.max(saturate, 0));
    const [step, previous, row] = [data.steps[index], this.comparable(index), byId("timeline").children[index]];
    this.index = index;
    markOne(byId("timeline"), "aria-current", row);
    row.scrollIntoView({ block: "nearest" });

    const [after, before] = await Promise.all([rowsAfter(step), previous && step.isChanged && rowsAfter(previous)]);
    if (this.index !== index) return;
    this.rows = before ? diff(before, after) : after;
    byId("step-name").textContent = step.name;
    byId("step-summary").textContent = step.summary;
    setChildren(byId("step-counts"), previous ? countChanges(previous.counts, step.counts) : []);
    this.showCode();
  },

  showCode() {
    const step = data.steps[this.index];
    const canDiff = Boolean(this.comparable(this.index));
    const isDiff = this.wantsDiff && canDiff;
    byId("show-diff").disabled = !canDiff;
    markOne(byId("show-diff").parentNode, "aria-pressed", byId(isDiff ? "show-diff" : "show-whole"));
    const changes = () => (this.rows.some((row) => row.kind) ? foldUnchanged(this.rows) : []);
    const rows = isDiff ? changes() : this.rows.filter((row) => row.kind !== "removed");
    const nothing = step.isChanged ? "This pass only moved constants or renamed values." : "This pass changed nothing.";
    this.listing.show(rows, step.language, nothing);
    this.listing.reveal(this.listing.stops()[0]);
  },

  /** The arrow keys go to the next pass that is listed. */
  move(event) {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    const listed = [...byId("timeline").children].filter((row) => row.offsetParent);
    const next = listed[listed.indexOf(document.activeElement) + direction];
    next?.focus();
    next?.click();
    event.preventDefault();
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
