// A scrolling view of rows: { text, origin, label, kind, sign, isFolded, spans, remarks }.
//
// `spans` are highlights beyond the language's, and `remarks` are the elements that go under a row. All the text is in the
// document from the start and never replaced, so the browser can find and select it. Only the chunks near the screen are
// laid out and coloured.

const CHUNK_ROWS = 50;

class Listing {
  rows = [];
  /** One for each row. */
  elements = [];
  /** The position of the row that was last clicked or stepped to. */
  current = null;
  /** For each chunk's element: its rows' positions, and the functions that take its colours off. */
  chunks = new Map();

  constructor(name) {
    this.element = element("div", { class: "listing scroll", tabindex: 0, role: "region", "aria-label": name });
    this.element.onclick = ({ target }) => this.choose(this.elements.indexOf(target));
    this.element.oncopy = (event) => copySelection(event, this);
    const colourNear = (changes) => changes.forEach((change) => this.colour(change.target, change.isIntersecting));
    this.observer = new IntersectionObserver(colourNear, { root: this.element, rootMargin: "300px" });
  }

  /** `message`, if any, goes above the rows. */
  show(rows, language, message) {
    this.observer.disconnect();
    for (const chunk of this.chunks.keys()) this.colour(chunk, false);
    Object.assign(this, { rows, language, elements: rows.map(rowElement), current: null, chunks: new Map() });
    const parts = runsOf([...rows.keys()], (index) => rows[index].isFolded).flatMap((run) => {
      const chunks = runsOf(run, (index) => Math.floor(index / CHUNK_ROWS)).map((own) => this.chunkElement(own));
      return rows[run[0]].isFolded ? foldElement(run.length, chunks) : chunks;
    });
    const gutter = largest(rows.map((row) => String(row.label).length)) + 3;
    const width = largest(rows.map((row) => row.text.replaceAll("\t", "    ").replace(/[^ -~]/g, "  ").length)) + gutter + 2;
    const sheet = element("div", { class: "sheet", style: `--gutter: ${gutter}ch; width: ${width}ch` }, parts);
    this.element.scrollTo(0, 0);
    setChildren(this.element, [message ? placeholder(message) : null, sheet]);
  }

  chunkElement(positions) {
    const children = positions.flatMap((index) => [this.elements[index], ...(this.rows[index].remarks ?? [])]);
    // Only layout can tell the height of remarks.
    const lazy = { class: "lazy", style: `height: calc(${positions.length} * var(--row))` };
    const chunk = element("div", children.length === positions.length ? lazy : {}, children);
    this.chunks.set(chunk, { positions, undo: [] });
    this.observer.observe(chunk);
    return chunk;
  }

  colour(chunk, isNear) {
    const own = this.chunks.get(chunk);
    own?.undo.splice(0).forEach((undo) => undo());
    if (!own || !isNear) return;
    own.undo = own.positions.flatMap((index) => {
      const { text, spans = [] } = this.rows[index];
      return [...tokenSpans(text, this.language), ...spans].map((it) => highlight(this.elements[index].firstChild, it));
    });
  }

  /** A click chooses a row's source line, unless it ends a drag. */
  choose(index) {
    if (!this.rows[index]?.origin || !getSelection().isCollapsed) return;
    this.makeCurrent(index);
    go(choosingLine(this.rows[index].origin));
  }

  /** Lights the rows of the chosen source line, and gives their positions. */
  light() {
    const lit = this.positionsWhere((row) => row.origin && row.origin === state.line);
    for (const row of this.element.querySelectorAll(".lit")) row.classList.remove("lit");
    for (const index of lit) this.elements[index].classList.add("lit");
    return lit;
  }

  positionsWhere(test) {
    return [...this.rows.keys()].filter((index) => test(this.rows[index]));
  }

  makeCurrent(index) {
    this.elements[this.current]?.classList.remove("current");
    this.current = index;
    this.elements[index]?.classList.add("current");
  }

  /** Unfolds a row and scrolls to it, unless it is well in view. */
  reveal(index) {
    const row = this.elements[index];
    if (!row) return;
    row.closest("details")?.setAttribute("open", "");
    const top = row.getBoundingClientRect().top - this.element.getBoundingClientRect().top;
    const height = this.element.clientHeight;
    if (top < 0 || top > height * 0.6) this.element.scrollTop += top - height / 4;
  }
}

function rowElement({ text, origin, label, kind }) {
  return element("div", { class: kind ? `row ${kind}` : "row", "data-origin": origin, "data-label": label }, text);
}

/** The browser's find looks into a closed `details`, and opens it. */
function foldElement(count, chunks) {
  return element("details", {}, element("summary", { "data-title": counted(count, "unchanged line") }), chunks);
}
