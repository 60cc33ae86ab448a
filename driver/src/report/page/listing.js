// A scrolling view of rows: { text, origin, label, kind, remarks }. `remarks` makes the elements that go under a row.
//
// Rows wait in chunks of plain text, which the browser can search but need not lay out. A chunk gets its elements and
// colours when it comes near the screen, so a listing of any length opens at once.

const CHUNK_ROWS = 30;
/** A listing of no more rows is built whole at the start. */
const FEW_ROWS = 200;
const STOP_ROWS = 12;

/** The source line whose counterparts are lit, in every listing. */
const selection = {
  origin: null,
  listeners: [],

  /** `from` is the listing in which it was chosen, if any. */
  choose(origin, from) {
    this.origin = origin;
    for (const row of document.querySelectorAll(".row.lit")) row.classList.remove("lit");
    for (const row of document.querySelectorAll(`.row[data-origin="${origin}"]`)) row.classList.add("lit");
    for (const listener of this.listeners) listener(from);
  },
};

class Listing {
  rows = [];
  chunks = [];

  constructor(name) {
    this.element = element("div", { class: "listing scroll", tabindex: 0, role: "region", "aria-label": name });
    this.element.onclick = ({ target }) => {
      const origin = target.closest(".row")?.dataset.origin;
      if (origin && getSelection().isCollapsed) selection.choose(origin, this);
    };
    const buildNear = (entries) => {
      for (const entry of entries) if (entry.isIntersecting) this.build(this.chunks.indexOf(entry.target));
    };
    this.observer = new IntersectionObserver(buildNear, { root: this.element, rootMargin: "200px" });
  }

  show(rows, language, textIfEmpty) {
    Object.assign(this, { rows, language, chunks: [] });
    this.observer.disconnect();
    for (let start = 0; start < rows.length; start += CHUNK_ROWS) {
      const own = rows.slice(start, start + CHUNK_ROWS);
      const style = `height: calc(${own.length} * var(--row))`;
      this.chunks.push(element("div", { class: "chunk plain", style }, own.map((row) => row.text).join("\n")));
      this.observer.observe(this.chunks.at(-1));
    }
    const gutter = largest(rows.map((row) => String(row.label).length)) + 1;
    const width = largest(rows.map((row) => row.text.replaceAll("\t", "    ").length)) + gutter + 4;
    const sheet = element("div", { class: "sheet", style: `--gutter: ${gutter}ch; width: ${width}ch` }, this.chunks);
    this.element.scrollTo(0, 0);
    this.element.replaceChildren(rows.length ? sheet : placeholder(textIfEmpty));
    if (rows.length <= FEW_ROWS) this.chunks.forEach((_, index) => this.build(index));
  }

  build(index) {
    const chunk = this.chunks[index];
    if (!chunk?.classList.contains("plain")) return;
    const rows = this.rows.slice(index * CHUNK_ROWS, (index + 1) * CHUNK_ROWS);
    setChildren(chunk, rows.flatMap((row) => [this.rowElement(row), ...(row.remarks?.() ?? [])]));
    chunk.classList.remove("plain");
    chunk.style.height = "";
    this.observer.unobserve(chunk);
  }

  rowElement({ text, origin, label, kind = "" }) {
    const lit = origin && origin === selection.origin ? "lit" : "";
    const code = element("span", {}, kind === "fold" ? text : highlight(text, this.language));
    return element("div", { class: `row ${kind} ${lit}`, "data-origin": origin, "data-label": label }, code);
  }

  /** The positions of the rows that the chosen source line became. */
  litRows() {
    return this.rows.flatMap((row, index) => (row.origin && row.origin === selection.origin ? [index] : []));
  }

  /** Where to look for them. Constants gather at a function's top, far from the code that uses them. */
  stops() {
    const lit = this.litRows();
    const code = lit.filter((index) => !isConstant(this.rows[index]));
    // Rows that fit on a screen together make one stop.
    return (code.length ? code : lit).reduce((stops, row) => (row - stops.at(-1) < STOP_ROWS ? stops : [...stops, row]), []);
  }

  /** Scrolls to a row, unless it is well in view. */
  reveal(index) {
    if (!this.rows[index]) return;
    const chunk = Math.floor(index / CHUNK_ROWS);
    // Remarks make a chunk taller, so the one above must have its own before anything is measured.
    for (const near of [chunk - 1, chunk]) this.build(near);
    const top = this.chunks[chunk].querySelectorAll(".row")[index % CHUNK_ROWS].offsetTop;
    const { scrollTop, clientHeight } = this.element;
    if (top < scrollTop || top > scrollTop + clientHeight * 0.6) this.element.scrollTop = top - clientHeight / 4;
  }
}
