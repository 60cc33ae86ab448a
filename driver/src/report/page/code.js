// The Code view: the source beside what it became.

/** What each pane counts, and the lines that are one. */
const PANE_UNITS = {
  mlir: ["line", /\S/],
  ptx: ["instruction", /^\s*(?:\{ \.reg[^;]*;\s*)?(?:@\S+\s+)?[a-z].*;/],
  sass: ["instruction", /^ /],
};

class CodePane {
  needsListing = changeTest();

  /** `rows` are those of the whole module. */
  constructor({ id, title, language, rows }) {
    Object.assign(this, { id, language, rows, label: span("entry-name"), size: span("quiet") });
    this.listing = new Listing(title);
    this.stepper = new Stepper(this.listing);
    const head = element("div", { class: "card-head" }, element("h2", {}, title), this.label, copyButton(() => listingText(this.listing)));
    const foot = element("div", { class: "card-foot" }, this.size, this.stepper.element);
    this.element = element("section", { class: "card", id: `pane-${id}` }, head, this.listing.element, foot);
    this.switch = element("button", { type: "button", onclick: () => this.toggle() }, title);
  }

  toggle() {
    const others = hiddenPanes().filter((id) => id !== this.id);
    go({ hide: (hiddenPanes().includes(this.id) ? others : [...others, this.id]).join() || null });
  }

  show() {
    if (this.needsListing(state.entry)) this.list();
    const lit = this.listing.light();
    this.stepper.follow(state.line && lit, firstStop(this.listing.rows, lit), "no lines");
  }

  list() {
    const { rows, name } = ofChosenEntry(this.rows);
    const [unit, pattern] = PANE_UNITS[this.language];
    this.listing.show(rows, this.language);
    this.size.textContent = counted(rows.filter((row) => pattern.test(row.text)).length, unit);
    labelEntry(this.label, name);
  }
}

const hiddenPanes = () => state.hide?.split(",") ?? [];

const codeView = {
  /** Without a source line, the view opens on the first thing that asks for action. */
  resolve() {
    const urgent = ["error", "warning", "missed"].flatMap(notesOfKind).find((note) => note.origin && isOnChosenEntry(note));
    if (!state.line && urgent) Object.assign(state, choosingNote(urgent), { file: state.file });
    resolveEntry();
  },

  async build() {
    this.panes = (await Promise.all(paneContents())).map((contents) => new CodePane(contents));
    this.source = new SourcePane(this.panes.flatMap((pane) => pane.rows.map((row) => row.origin)).filter(Boolean));
    byId("source-side").append(this.source.element);
    setChildren(byId("panes"), this.panes.map((pane) => pane.element));
    setChildren(byId("pane-switches"), this.panes.map((pane) => pane.switch));
    byId("machine-note").hidden = !data.machine?.note;
    setChildren(byId("machine-note"), prose(data.machine?.note ?? ""));
  },

  show() {
    const shown = this.panes.filter((pane) => !hiddenPanes().includes(pane.id));
    for (const pane of this.panes) {
      pane.element.hidden = !shown.includes(pane);
      pane.switch.setAttribute("aria-pressed", shown.includes(pane));
    }
    byId("panes").classList.toggle("four", shown.length === 4);
    for (const pane of [this.source, ...shown]) pane.show();
  },
};

/** Whether a diagnostic or remark can be shown without another choice of entry. */
const isOnChosenEntry = (note) => !entries.has(state.entry) || choosingNote(note).entry === state.entry;

/** The last code of each stage that the compilation reached. */
function paneContents() {
  const stages = Object.entries({ spmd: "spmd", simt: "simt", ptx: "PTX" }).flatMap(([id, title]) => {
    const step = lastStepOf(id);
    return step ? [rowsAfter(step).then((rows) => ({ id, title, language: step.language, rows }))] : [];
  });
  if (!data.machine?.code) return stages;
  const machine = unpackRows(data.machine.code, "sass").then((rows) => ({ id: "machine", title: "Machine code", language: "sass", rows }));
  return [...stages, machine];
}
