// Searches the code after every pass, for plain text in either case.

const searchPattern = (text) => new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");

/** The rows, with each match highlighted. */
function withMatches(rows, text) {
  const pattern = searchPattern(text);
  const spansOf = (row) => Array.from(row.text.matchAll(pattern), (match) => ({ kind: "match", ...matchedSpan(match) }));
  return rows.map((row) => ({ ...row, spans: spansOf(row) }));
}

const passSearch = {
  /** The lines of each listing that has been searched, in the entry that is chosen. */
  cache: { lines: new Map() },

  /** For each step, how many lines match after it. It gives null if the search or the entry changes meanwhile. */
  async count() {
    const { find, entry } = state;
    if (this.cache.entry !== entry) this.cache = { entry, lines: new Map() };
    const [pattern, { lines }, counts] = [searchPattern(find), this.cache, []];
    for (const step of data.steps) {
      const rows = !lines.has(step.listing) && (await rowsAfter(step));
      if (state.find !== find || state.entry !== entry) return null;
      if (rows) lines.set(step.listing, ofChosenEntry(rows).rows.map((row) => row.text));
      counts.push(lines.get(step.listing).filter((line) => line.search(pattern) >= 0).length);
    }
    return counts;
  },
};
