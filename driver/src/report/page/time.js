// The Time view: each kernel's entries and the candidates that lost, by the model of time.

const timeView = {
  needsChart: changeTest(),

  resolve() {
    state.launch = positionIn(launches, state.launch) || null;
  },

  build() {
    this.switches = launches.map(({ name }, launch) => element("button", { type: "button", onclick: () => go({ launch }) }, name));
    setChildren(byId("launches"), this.switches);
    byId("launches").after(copyButton(() => tableText(comparisons.flatMap((it) => timeCells(it, state.launch ?? 0)))));
  },

  show() {
    const launch = state.launch ?? 0;
    if (!this.needsChart(launch)) return;
    markOne(byId("launches"), "aria-pressed", this.switches[launch]);
    byId("launch-sizes").textContent = launches.length ? `Modelled for an H100, and not measured: ${launches[launch].sizes}.` : "";
    const charts = comparisons.map((comparison) => timeChart(comparison, launch));
    setChildren(byId("charts"), charts.length ? charts : [placeholder("With --plan, each kernel's entries are compared here.")]);
  },
};

const microseconds = (time) => `${time < 100 ? time.toFixed(1) : grouped(Math.round(time))} µs`;

function timeChart({ kernel, launches, candidates }, launch) {
  const longest = largest(candidates.map(({ times }) => times[launch]?.microseconds ?? 0));
  const row = (candidate, position) => timeRow(candidate, launch, longest, candidates[0], position === launches[launch].chosen);
  return element("section", { class: "chart" }, element("h2", {}, kernel), candidates.map(row));
}

function timeRow(candidate, launch, longest, general, isChosen) {
  const { entry, changes, conditions, times } = candidate;
  const time = times[launch];
  const bar = time && span("bar");
  bar?.style.setProperty("width", `${(100 * time.microseconds) / longest}%`);
  const cells = [
    entry ? element("b", { class: "entry-name", title: entry }, nameParts(entry)) : span("quiet", "a candidate that lost"),
    span("track", bar ?? span("quiet", "does not apply")),
    span("figure", time && microseconds(time.microseconds)),
    span("figure", time && timeRatio(candidate, general, launch)),
    span("bound", time?.bound),
    span("verdict", isChosen && span("tag done", "chosen")),
    span("how", changes ? [`With ${changes}. `, conditions && prose(`For when ${conditions}.`)].flat() : "Right for every launch."),
  ];
  const attributes = { class: entry ? "time-row" : "time-row lost" };
  return entries.has(entry) ? link(() => ({ ...choosingEntry(entry), view: "code" }), attributes, cells) : element("div", attributes, cells);
}

function timeCells({ kernel, candidates }, launch) {
  const cells = ({ entry, changes, conditions, times }) =>
    [kernel, entry ?? "lost", times[launch]?.microseconds ?? "", times[launch]?.bound ?? "", changes, conditions];
  return candidates.map(cells);
}
