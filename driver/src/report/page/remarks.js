// The Remarks view: every diagnostic and remark, with those that ask for action first.

const KIND_ORDER = ["error", "warning", "note", "missed", "done"];

const remarksView = {
  build() {
    // A diagnostic's notes follow it, so diagnostics keep their order.
    const rank = (note) => (note.topic ? [KIND_ORDER.indexOf(note.kind), ...originParts(note.origin ?? "0:0")] : [0, 0, 0]);
    const sorted = [...notes].sort((one, other) => rank(one).map((part, at) => part - rank(other)[at]).find(Boolean) ?? 0);
    const groups = [
      ["all", sorted],
      ...groupBy(sorted, (note) => note.kind),
      ...groupBy(sorted.filter((note) => note.topic), (note) => note.topic),
    ];
    const filters = groups.map(([name, members]) => {
      const onclick = ({ currentTarget }) => this.list(members, currentTarget);
      return element("button", { type: "button", onclick }, `${name} ${grouped(members.length)}`);
    });
    setChildren(byId("note-filters"), filters);
    this.list(sorted, filters[0]);
  },

  show() {},

  list(members, filter) {
    markOne(byId("note-filters"), "aria-pressed", filter);
    const fromClang = data.clangMessages ? element("pre", { id: "clang-messages" }, data.clangMessages) : null;
    const rows = members.length ? members.map(noteRow) : placeholder("There are no remarks on this input.");
    setChildren(byId("note-list"), [fromClang, rows]);
  },
};

function noteRow(note) {
  const excerpt = note.origin && sourceLine(note.origin);
  return element(
    note.origin ? "a" : "div",
    { class: "note-row", href: note.origin && `#code/${note.origin}` },
    span(`tag ${note.kind}`, note.kind),
    span("quiet", note.topic),
    element("span", {}, prose(note.message)),
    span("quiet", note.function),
    note.origin && span("place quiet", originLabel(note.origin)),
    excerpt && element("code", { class: "excerpt quiet" }, excerpt),
  );
}
