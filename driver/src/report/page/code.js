// The Code view: the source beside what it became.

class SourcePane {
  listing = new Listing("Source");
  notes = groupBy(notes, (note) => note.origin);
  saturations = groupBy(saturations, (note) => note.origin);
  file = null;

  /** `origins` are the source lines that have code, in order of appearance. */
  constructor(origins) {
    this.origins = new Set(origins);
    const options = data.files.map((file) => element("option", {}, file.name));
    this.chooser = element("select", { "aria-label": "File", onchange: () => this.show(this.chooser.selectedIndex) }, options);
    const onchange = ({ target }) => this.element.classList.toggle("only-missed", target.checked);
    const filter = element("label", { class: "end" }, element("input", { type: "checkbox", onchange }), " Only missed");
    const hint = options.length > 1 ? this.chooser : span("quiet", "click a line to follow it");
    const head = element("div", { class: "card-head" }, element("h2", {}, "Source"), hint, filter);
    this.element = element("section", { class: "card", id: "pane-source" }, head, this.listing.element);
    this.listing.element.onkeydown = (event) => this.move(event);
  }

  show(index) {
    const file = data.files[index];
    const rows = file.lines.map((text, position) => {
      const origin = originKey([index, position + 1]);
      return { text, origin, label: position + 1, remarks: () => this.remarkElements(origin) };
    });
    this.file = this.chooser.selectedIndex = index;
    this.listing.show(rows, file.language, `${file.name} could not be read as text.`);
  }

  remarkElements(origin) {
    const remark = (kind, title, ...text) => element("div", { class: `remark ${kind}` }, element("b", {}, title), ...text);
    const told = (this.notes.get(origin) ?? []).map(({ kind, topic, message }) =>
      remark(kind, kind === "missed" ? `missed ${topic}` : topic || kind, prose(message)),
    );
    const links = this.saturations.get(origin)?.map((note) =>
      element("a", { href: `#saturation/${saturations.indexOf(note)}` }, costChange(note.saturation)),
    );
    return links ? [...told, remark("done", "saturation", "cost", links.flatMap((link) => [" ", link]))] : told;
  }

  /** Shows a source line, in whichever file. */
  reveal(origin) {
    const [file, line] = originParts(origin);
    if (file !== this.file) this.show(file);
    this.listing.reveal(line - 1);
  }

  /** The arrow keys go to the next line that has code. */
  move(event) {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    const [current = -1] = this.listing.litRows();
    const ahead = direction > 0 ? this.listing.rows.slice(current + 1) : this.listing.rows.slice(0, current).reverse();
    const next = ahead.find((row) => this.origins.has(row.origin));
    if (next) selection.choose(next.origin);
    event.preventDefault();
  }
}

class CodePane {
  stops = [];
  /** The position among the stops of the one in view. */
  stop = 0;

  constructor({ id, title, about, language, rows }) {
    this.listing = new Listing(title);
    this.listing.show(rows, language, "");
    this.count = element("span");
    this.arrows = [["‹", "Previous", -1], ["›", "Next", 1]].map(([face, name, direction]) =>
      element("button", { type: "button", title: name, "aria-label": name, hidden: "", onclick: () => this.step(direction) }, face),
    );
    const stepper = element("div", { class: "stepper end" }, this.count, this.arrows);
    const head = element("div", { class: "card-head" }, element("h2", {}, title), span("quiet", about), stepper);
    this.element = element("section", { class: "card", id: `pane-${id}` }, head, this.listing.element);
    this.switch = element("button", { type: "button", "aria-pressed": true }, title);
  }

  follow(from) {
    if (!selection.origin) return;
    const lit = this.listing.litRows();
    this.stops = this.listing.stops();
    this.stop = 0;
    this.count.textContent = lit.length ? counted(lit.length, "line") : "no lines";
    for (const arrow of this.arrows) arrow.hidden = this.stops.length < 2;
    if (from !== this.listing) this.listing.reveal(this.stops[0]);
  }

  step(direction) {
    this.stop = (this.stop + direction + this.stops.length) % this.stops.length;
    this.listing.reveal(this.stops[this.stop]);
  }

  /** Scrolls to a kernel's first line, and gives that row. */
  revealEntry(name) {
    const starts = ({ text }) => text.includes(`@${name}(`) || text.includes(`.entry ${name}(`) || text === `${name}:`;
    const index = this.listing.rows.findIndex(starts);
    this.listing.reveal(index);
    return this.listing.rows[index];
  }
}

const codeView = {
  async build() {
    this.panes = (await Promise.all(paneContents())).map((contents) => new CodePane(contents));
    const origins = this.panes.flatMap((pane) => pane.listing.rows.map((row) => row.origin)).filter(Boolean);
    this.source = new SourcePane(origins);
    byId("source-side").append(this.source.element);
    for (const pane of this.panes) {
      byId("panes").append(pane.element);
      byId("pane-switches").append(pane.switch);
      pane.switch.onclick = () => {
        pane.element.hidden = !pane.element.hidden;
        pane.switch.setAttribute("aria-pressed", !pane.element.hidden);
        this.arrange();
        pane.follow();
      };
    }
    this.arrange();
    setChildren(byId("entries"), (data.machine?.entries ?? []).map((entry) => this.entryElement(entry)));
    byId("machine-note").hidden = !data.machine?.note;
    setChildren(byId("machine-note"), prose(data.machine?.note ?? ""));

    this.source.reveal(origins[0] ?? "0:1");
    selection.listeners.push((from) => byId("code").hidden || this.follow(from));
  },

  /** `origin` is the source line to choose. Without one, the view opens on the first thing that asks for action. */
  show(origin) {
    const isKnown = /^\d+:\d+$/.test(origin) && data.files[originParts(origin)[0]];
    const urgent = notes.find((note) => note.origin && note.kind !== "done");
    const chosen = isKnown ? origin : (selection.origin ?? urgent?.origin);
    if (chosen) selection.choose(chosen);
  },

  follow(from) {
    history.replaceState(null, "", `#code/${selection.origin}`);
    if (from !== this.source.listing) this.source.reveal(selection.origin);
    for (const pane of this.panes) pane.follow(from);
  },

  arrange() {
    byId("panes").classList.toggle("four", this.panes.filter((pane) => !pane.element.hidden).length === 4);
  },

  entryElement({ name, registers, spillStores, spillLoads, stack, shared }) {
    const onclick = () => {
      const origin = this.panes.map((pane) => pane.revealEntry(name)?.origin).find(Boolean);
      if (origin) this.source.reveal(origin);
    };
    const spills = spillStores + spillLoads
      ? span("tag missed", `spills: ${grouped(spillStores)} B stored, ${grouped(spillLoads)} B loaded`)
      : span("quiet", "no spills");
    const sizes = Object.entries({ stack, shared }).filter(([, bytes]) => bytes);
    return element(
      "button",
      { class: "entry", type: "button", onclick },
      element("b", {}, name),
      element("span", {}, counted(registers, "register")),
      spills,
      sizes.map(([what, bytes]) => span("quiet", `${grouped(bytes)} B ${what}`)),
    );
  },
};

/** The last code of each stage that the compilation reached. */
function paneContents() {
  const stages = Object.entries({ spmd: "spmd", simt: "simt", ptx: "PTX" }).flatMap(([id, title]) => {
    const step = data.steps.findLast((step) => step.stage === id);
    if (!step) return [];
    const about = counted(sum(Object.values(step.counts)), id === "ptx" ? "instruction" : "operation");
    return [rowsAfter(step).then((rows) => ({ id, title, about, language: step.language, rows }))];
  });
  if (!data.machine?.code) return stages;
  const machine = unpack(data.machine.code).then((rows) => {
    const about = counted(rows.filter((row) => row.text.startsWith(" ")).length, "instruction");
    return { id: "machine", title: "Machine code", about, language: "sass", rows };
  });
  return [...stages, machine];
}
