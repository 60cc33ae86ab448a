// The compilation, as report/mod.rs wrote it. An origin is a source line; here it is the string "FILE:LINE".

const data = JSON.parse(byId("data").textContent);

const originKey = (origin) => origin?.join(":") ?? null;
const originParts = (origin) => origin.split(":").map(Number);
const isOrigin = (text) => /^\d+:\d+$/.test(text) && originParts(text)[0] < data.files.length;

for (const file of data.files) file.lines = file.text?.replace(/\r?\n$/, "").split(/\r?\n/) ?? [];
for (const note of data.notes) note.origin = originKey(note.origin);

const saturations = data.notes.filter((note) => note.saturation);

/** For each kernel that has a plan: its candidates, and the launches in which they are compared. */
const comparisons = data.notes.filter((note) => note.comparison).map((note) => ({ kernel: note.function, ...note.comparison }));
const launches = comparisons[0]?.launches ?? [];

/** A candidate's time over the general entry's. */
const timeRatio = (candidate, general, launch) =>
  `${(candidate.times[launch].microseconds / general.times[launch].microseconds).toFixed(2)}×`;

/** The diagnostics, and then the remarks that are more than figures. One that several functions share is told once. */
const notes = Array.from(
  groupBy(data.notes.filter((note) => !note.saturation && !note.comparison), (note) => (note.topic ? `${note.origin} ${note.message}` : note)).values(),
  (same) => ({ ...same[0], functions: [...new Set(same.map((note) => note.function))].filter(Boolean) }),
);

const notesOfKind = (kind) => notes.filter((note) => note.kind === kind);

function originLabel(origin) {
  if (!origin) return "";
  const [file, line] = originParts(origin);
  return data.files.length > 1 ? `${data.files[file].name.split("/").pop()}:${line}` : `line ${line}`;
}

const costChange = ({ costBefore, costAfter }) => `${costBefore.toFixed(1)} → ${costAfter.toFixed(1)}`;

function sourceLine(origin) {
  const [file, line] = originParts(origin);
  return data.files[file].lines[line - 1];
}

/** The position in `text` of a column, which counts bytes from 1. */
const columnPosition = (text, column) => new TextDecoder().decode(new TextEncoder().encode(text).slice(0, column - 1)).length;

function unpack(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** The rows of a packed listing. */
async function unpackRows(packed, language) {
  const { lines, origins } = await unpack(packed);
  const functions = functionOfEachLine(lines, language);
  return lines.map((text, index) => ({ text, origin: originKey(origins[index]), label: index + 1, function: functions[index] }));
}

const isConstant = (row) => /^\s*%\S+ = (arith|llvm\.mlir)\.constant\b/.test(row.text);

const rowsAfter = (step) => unpackRows(data.listings[step.listing], step.language);

const lastStepOf = (stage) => data.steps.findLast((step) => step.stage === stage);
