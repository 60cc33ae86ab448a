// The Remarks view: every diagnostic and remark, of all entries, with those that ask for action first.

const KIND_ORDER = ["error", "warning", "note", "missed", "done"];

const remarksView = {
  /** The notes that each filter lets through. */
  groups: noteGroups(),
  needsList: changeTest(),

  resolve() {
    if (!this.groups.has(state.filter) || state.filter === "all") state.filter = null;
  },

  build() {
    const filter = (name, { length }) =>
      element("button", { type: "button", onclick: () => go({ filter: name }) }, `${name} ${grouped(length)}`);
    this.filters = new Map([...this.groups].map(([name, members]) => [name, filter(name, members)]));
    setChildren(byId("note-filters"), [...this.filters.values()]);
    const cells = (note) => [originLabel(note.origin), note.kind, note.topic, note.message, note.functions.join(", ")];
    byId("note-filters").after(copyButton(() => tableText(this.groups.get(state.filter ?? "all").map(cells))));
  },

  show() {
    const name = state.filter ?? "all";
    if (!this.needsList(name)) return;
    markOne(byId("note-filters"), "aria-pressed", this.filters.get(name));
    const members = this.groups.get(name);
    const rows = members.length ? members.map(noteRow) : placeholder("There are no remarks on this input.");
    const fromClang = [element("summary", {}, "clang's messages in full"), element("pre", {}, data.clangMessages)];
    setChildren(byId("note-list"), [rows, data.clangMessages ? element("details", { id: "clang-messages" }, fromClang) : null]);
  },
};

function noteGroups() {
  // A diagnostic's notes follow it, so diagnostics keep their order.
  const rank = (note) => (note.topic ? [KIND_ORDER.indexOf(note.kind), ...originParts(note.origin ?? "0:0")] : [0, 0, 0]);
  const sorted = [...notes].sort((one, other) => rank(one).map((part, at) => part - rank(other)[at]).find(Boolean) ?? 0);
  const remarks = sorted.filter((note) => note.topic);
  return new Map([["all", sorted], ...groupBy(sorted, (note) => note.kind), ...groupBy(remarks, (note) => note.topic)]);
}

function noteRow(note) {
  const excerpt = note.origin && sourceLine(note.origin)?.trim();
  const cells = [
    span(`tag ${note.kind}`, note.kind),
    span("quiet", note.topic),
    element("span", {}, prose(note.message)),
    span("where", note.functions.join(", ")),
    note.origin && span("place quiet", originLabel(note.origin)),
    excerpt && element("code", { class: "excerpt quiet" }, excerpt),
  ];
  return note.origin ? link(() => choosingNote(note), { class: "note-row" }, cells) : element("div", { class: "note-row" }, cells);
}
