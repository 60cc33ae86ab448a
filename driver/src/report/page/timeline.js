// The list of steps: each one's time and size, or its matches during a search.

const stepNumber = (step) => String(step.number).padStart(2, "0");
const stepSize = (step) => sum(Object.values(step.counts));

/** The step before this one, if its code is in the same language. */
function comparableStep(index) {
  const previous = data.steps[index - 1];
  return previous?.language === data.steps[index].language ? previous : null;
}

const timeline = {
  element: byId("timeline"),

  build() {
    const total = sum(data.steps.map((step) => step.milliseconds));
    let start = 0;
    this.rows = data.steps.map((step, index) => {
      const style = `margin-left: ${(100 * start) / total}%; width: ${(100 * step.milliseconds) / total}%`;
      start += step.milliseconds;
      return stepElement(step, index, element("span", { class: "bar", style }));
    });
    setChildren(this.element, this.rows);
    this.element.onkeydown = (event) => this.move(event);
    byId("total-time").textContent = `${counted(this.rows.length, "step")}, ${grouped(Math.round(total))} ms`;
    byId("only-changed").onchange = ({ target }) => go({ list: target.checked ? "changes" : null });
    const cells = (step) => [stepNumber(step), step.name, step.milliseconds.toFixed(2), stepSize(step)];
    byId("timeline-head").append(copyButton(() => tableText(data.steps.map(cells))));
  },

  show() {
    byId("only-changed").checked = state.list === "changes";
    this.element.classList.toggle("only-changed", state.list === "changes");
    markOne(this.element, "aria-current", this.rows[state.step]);
    this.rows[state.step]?.scrollIntoView({ block: "nearest" });
  },

  /** `counts` has the matching lines after each step, or is null if nothing is searched for. */
  showMatches(counts) {
    this.element.classList.toggle("searched", Boolean(counts));
    this.rows.forEach((row, index) => {
      row.classList.toggle("unmatched", counts?.[index] === 0);
      row.querySelector(".matches").textContent = counts?.[index] ? counted(counts[index], "line") : "";
    });
  },

  /** The arrow keys go to the next pass that is listed. */
  move(event) {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    const [before, after] = [this.rows.slice(0, state.step).reverse(), this.rows.slice(state.step + 1)];
    const next = (direction > 0 ? after : before).find((row) => row.offsetParent);
    event.preventDefault();
    if (!next) return;
    next.focus();
    go({ step: this.rows.indexOf(next) }, { isPassing: true });
  },
};

function stepElement(step, index, bar) {
  const previous = comparableStep(index);
  const delta = previous ? stepSize(step) - stepSize(previous) : 0;
  return link(
    () => ({ step: index }),
    { class: step.isChanged ? "step" : "step unchanged", title: step.summary },
    element("span", {}, stepNumber(step)),
    span("name", step.name),
    element("span", {}, bar, span("matches")),
    element("span", {}, step.milliseconds.toFixed(step.milliseconds < 100 ? 2 : 0)),
    element("span", {}, grouped(stepSize(step))),
    span(delta < 0 ? "delta fewer" : "delta more", delta ? signed(delta) : ""),
  );
}
