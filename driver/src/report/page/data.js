// The compilation, as report/mod.rs wrote it. An origin is a source line; here it is the string "FILE:LINE".

const data = JSON.parse(byId("data").textContent);

const originKey = (origin) => origin?.join(":") ?? null;
const originParts = (origin) => origin.split(":").map(Number);

for (const file of data.files) file.lines = file.text?.replace(/\r?\n$/, "").split(/\r?\n/) ?? [];
for (const note of data.notes) note.origin = originKey(note.origin);

const saturations = data.notes.filter((note) => note.saturation);

/** The notes but for saturation's figures, with those that several functions share told once. */
const notes = Array.from(
  groupBy(data.notes.filter((note) => !note.saturation), (note) => `${note.origin} ${note.message}`).values(),
  (same) => ({ ...same[0], function: [...new Set(same.map((note) => note.function))].join(", ") }),
);

function originLabel(origin) {
  if (!origin) return "";
  const [file, line] = originParts(origin);
  return data.files.length > 1 ? `${data.files[file].name.split("/").pop()}:${line}` : `line ${line}`;
}

const costChange = ({ costBefore, costAfter }) => `${costBefore.toFixed(1)} → ${costAfter.toFixed(1)}`;

function sourceLine(origin) {
  const [file, line] = originParts(origin);
  return data.files[file].lines[line - 1]?.trim();
}

/** The rows of a packed listing. */
async function unpack(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const { lines, origins } = await new Response(stream).json();
  return lines.map((text, index) => ({ text, origin: originKey(origins[index]), label: index + 1 }));
}

const isConstant = (row) => /^\s*%\S+ = (arith|llvm\.mlir)\.constant\b/.test(row.text);

const rowsAfter = (step) => unpack(data.listings[step.listing]);
