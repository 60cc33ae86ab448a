// The Source pane: one file, with each diagnostic and remark under its line.

class SourcePane {
  listing = new Listing("Source");
  notes = groupBy(notes, (note) => note.origin);
  saturations = groupBy(saturations, (note) => note.origin);
  shown = {};

  /** `origins` are the source lines that have code, in order of appearance. */
  constructor(origins) {
    this.origins = new Set(origins);
    const options = data.files.map((file, index) => element("option", {}, fileTitle(file, index)));
    this.chooser = element("select", { "aria-label": "File", onchange: () => go({ file: this.chooser.selectedIndex }) }, options);
    this.filter = element("input", { type: "checkbox", onchange: () => go({ only: this.filter.checked ? "missed" : null }) });
    const head = element(
      "div",
      { class: "card-head" },
      element("h2", {}, "Source"),
      options.length > 1 ? this.chooser : span("quiet", "click a line to follow it"),
      element("label", { class: "end" }, this.filter, " Only missed"),
      copyButton(() => data.files[this.shown.file].text ?? ""),
    );
    this.element = element("section", { class: "card", id: "pane-source" }, head, this.listing.element);
    this.listing.element.onkeydown = (event) => this.move(event);
  }

  show() {
    const [firstOrigin = "0:1"] = entries.get(state.entry)?.origins ?? this.origins;
    const [fileOfLine, line] = originParts(state.line ?? firstOrigin);
    const file = positionIn(data.files, state.file) ?? fileOfLine;
    this.filter.checked = state.only === "missed";
    this.element.classList.toggle("only-missed", this.filter.checked);
    if (file !== this.shown.file || state.entry !== this.shown.entry) this.list(file);
    this.shown = { file, entry: state.entry };

    this.listing.light();
    const wanted = file === fileOfLine ? line - 1 : null;
    if (this.listing.current !== wanted) this.listing.reveal(wanted);
    this.listing.makeCurrent(wanted);
  }

  list(index) {
    const file = data.files[index];
    const rows = file.lines.map((text, position) => {
      const origin = originKey([index, position + 1]);
      const own = (this.notes.get(origin) ?? []).filter((note) => !isOnSiblings(note));
      const remarks = [...own.map(noteRemark), ...this.saturationRemarks(origin)];
      return { text, origin, label: position + 1, remarks, spans: own.flatMap((note) => pointedSpans(note, text)) };
    });
    const [{ current }, { scrollTop }] = [this.listing, this.listing.element];
    this.chooser.selectedIndex = index;
    this.listing.show(rows, file.language, file.text == null && `${file.name} could not be read as text.`);
    // Another entry changes only the remarks.
    if (index !== this.shown.file) return;
    this.listing.makeCurrent(current);
    this.listing.element.scrollTop = scrollTop;
  }

  /** One for each function that has blocks at this line. */
  saturationRemarks(origin) {
    const blockLink = (note) => link(() => choosingBlock(saturations.indexOf(note)), {}, costChange(note.saturation));
    return [...groupBy(this.saturations.get(origin) ?? [], (note) => note.function)]
      .filter(([name]) => !isOnSiblings({ functions: [name], message: "" }))
      .map(([name, own]) => remarkElement("done", "saturation", ["cost", ...own.flatMap((note) => [" ", blockLink(note)])], [name]));
  }

  /** The arrow keys go to the next line that has code. */
  move(event) {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction || event.shiftKey) return;
    const { rows } = this.listing;
    const current = rows.findIndex((row) => row.origin === state.line);
    const ahead = direction > 0 ? rows.slice(current + 1) : rows.slice(0, current).reverse();
    const next = ahead.find((row) => this.origins.has(row.origin));
    if (next) go(choosingLine(next.origin), { isPassing: true });
    event.preventDefault();
  }
}

/** Its name, and how many errors and warnings it has. */
function fileTitle(file, index) {
  const counts = ["error", "warning"].flatMap((kind) => {
    const { length } = notesOfKind(kind).filter((note) => note.origin && originParts(note.origin)[0] === index);
    return length ? [counted(length, kind)] : [];
  });
  return counts.length ? `${file.name} (${counts.join(", ")})` : file.name;
}

function noteRemark({ kind, topic, message, functions }) {
  return remarkElement(kind, kind === "missed" ? `missed ${topic}` : topic || kind, prose(message), functions);
}

/** It takes the focus when clicked, which makes its text selectable. */
function remarkElement(kind, title, text, functions) {
  const where = entries.size > 1 && functions.length > 0 && span("where", ` in ${functions.join(", ")}`);
  return element("div", { class: `remark ${kind}`, tabindex: -1 }, element("b", {}, title), text, where);
}

/** The word that an error or warning points at. */
function pointedSpans({ kind, column }, text) {
  if (!column || kind === "note" || !text) return [];
  const start = Math.min(columnPosition(text, column), text.length - 1);
  return [{ kind, start, end: start + text.slice(start).match(/^\d[\w.]*|^\w+|^[^]/)[0].length }];
}
