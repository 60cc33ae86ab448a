// The bar that chooses an entry, with what each needs of the GPU.

const entryBar = {
  build() {
    const figures = new Map(data.machine?.entries.map((entry) => [entry.name, entry]));
    this.cards = new Map([...entries.keys()].map((name) => [name, entryCard(name, name, figures.get(name))]));
    if (entries.size > 1) this.cards.set(ALL_ENTRIES, entryCard(ALL_ENTRIES, "All"));
    setChildren(byId("entries"), [...this.cards.values()]);
  },

  show() {
    const card = this.cards.get(state.entry);
    markOne(byId("entries"), "aria-current", card);
    card?.scrollIntoView({ block: "nearest" });
  },
};

function entryCard(name, title, figures) {
  const parts = [element("b", { class: "entry-name" }, nameParts(title)), figures && span("figures", entryTime(name), entryFigures(figures))];
  if (entries.size === 1) return element("div", { class: "entry alone", title }, parts);
  return link(() => choosingEntry(name), { class: "entry", title }, parts);
}

/** Its modelled time over the general entry's, in the first launch that takes it. */
function entryTime(name) {
  const { launches, candidates } = comparisons.find(({ kernel }) => kernel === kernelOf(name) && kernel !== name) ?? {};
  const launch = launches?.findIndex(({ chosen }) => candidates[chosen].entry === name) ?? -1;
  if (launch < 0) return null;
  const ratio = timeRatio(candidates[launches[launch].chosen], candidates[0], launch);
  return element("span", { class: "tag done", title: `Modelled, over the general entry's, in ${launches[launch].name}` }, `${ratio} time`);
}

function entryFigures({ registers, spillStores, spillLoads, stack, shared }) {
  const spills = spillStores + spillLoads
    ? span("tag missed", `spills: ${grouped(spillStores)} B stored, ${grouped(spillLoads)} B loaded`)
    : span("quiet", "no spills");
  const sizes = Object.entries({ stack, shared }).filter(([, bytes]) => bytes);
  return [span("", counted(registers, "register")), spills, ...sizes.map(([what, bytes]) => span("quiet", `${grouped(bytes)} B ${what}`))];
}

/** Makes a pane's label say which entry it shows; null stands for all. */
function labelEntry(label, name) {
  label.title = name ?? (entries.size > 1 ? "all entries" : "");
  setChildren(label, nameParts(label.title));
}

/** A kernel's entries differ in how their names end, so only what comes before may be cut short. */
function nameParts(name) {
  const stem = entries.has(name) && name.startsWith(kernelOf(name)) ? kernelOf(name) : name;
  return [span("name", stem), name.slice(stem.length)];
}
