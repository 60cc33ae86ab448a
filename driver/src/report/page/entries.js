// The module's entries, and what belongs to the chosen one.

/** The choice that shows the whole module. No symbol in PTX has this name. */
const ALL_ENTRIES = "*";

/** By name: the kernel that it is an entry of, and the source lines that it has code for. */
const entries = await readEntries();

async function readEntries() {
  const step = lastStepOf("simt") ?? lastStepOf("spmd") ?? lastStepOf("ptx");
  const functions = groupBy(step ? await rowsAfter(step) : [], (row) => row.function);
  const found = new Map();
  for (const [name, rows] of functions) {
    if (!name || !/\.(?:kernel\b|entry )/.test(rows[0].text)) continue;
    const kernel = rows[0].text.match(/\bplan\.kernel = "([^"]+)"/)?.[1] ?? name;
    found.set(name, { name, kernel, origins: new Set(rows.map((row) => row.origin).filter(Boolean)) });
  }
  return found;
}

const kernelOf = (name) => entries.get(name)?.kernel;

const entriesWith = (origin) => [...entries.values()].filter((entry) => entry.origins.has(origin));

/** The entry to show among `names`: the chosen one if it will do. */
function entryAmong(names) {
  const known = names.filter((name) => entries.has(name));
  return state.entry === ALL_ENTRIES || known.includes(state.entry) || !known.length ? state.entry : known[0];
}

/** The changes that choose a source line. The entry stays, unless the line is another kernel's. */
function choosingLine(origin) {
  const owners = entriesWith(origin);
  const isOwn = owners.some((owner) => owner.kernel === kernelOf(state.entry));
  return { line: origin, file: null, entry: isOwn ? state.entry : entryAmong(owners.map((owner) => owner.name)) };
}

/** The changes that lead to a diagnostic or remark, in an entry that it is about. */
function choosingNote({ origin, functions }) {
  const isOnEntry = functions.some((name) => entries.has(name));
  return { ...choosingLine(origin), ...(isOnEntry && { entry: entryAmong(functions) }), view: "code" };
}

/** The changes that choose an entry. The source line stays, unless it is another kernel's. */
function choosingEntry(name) {
  if (name === ALL_ENTRIES || entriesWith(state.line).some((owner) => owner.kernel === kernelOf(name))) return { entry: name };
  const [first] = entries.get(name).origins;
  return { entry: name, line: first, file: null };
}

/** Puts a default in place of an entry that the module does not have. A module of one entry needs no choice. */
function resolveEntry() {
  if (entries.size < 2) state.entry = null;
  else if (state.entry !== ALL_ENTRIES && !entries.has(state.entry)) {
    state.entry = (entriesWith(state.line)[0] ?? [...entries.values()][0]).name;
  }
}

/**
 * The rows without those of the other entries, and the name of the entry that is left. Before the plan has made an entry,
 * its kernel stands for it. The name is null if several are left.
 */
function ofChosenEntry(rows) {
  const present = new Set(rows.map((row) => row.function));
  const wanted = entries.size === 1 ? [...entries.keys()] : [state.entry, kernelOf(state.entry)];
  const name = wanted.find((it) => it && present.has(it));
  if (!name) return { rows, name: null };
  return { rows: rows.filter((row) => row.function === name || !entries.has(row.function)), name };
}

/** Whether a remark is only on other entries of the chosen one's kernel, and does not mention it. */
function isOnSiblings({ functions, message }) {
  const isSibling = (name) => name !== state.entry && entries.has(name) && kernelOf(name) === kernelOf(state.entry);
  return functions.length > 0 && functions.every(isSibling) && !message.includes(`\`${state.entry}\``);
}
