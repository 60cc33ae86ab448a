// Compares two listings of MLIR, ignoring indentation, the numbering of values and where constants are.
//
// One new operation renumbers every value after it, so lines are matched by shape. A matched line still counts as
// changed if one of its operands is no longer the same value.

const VALUE = /%[\w$.]+/g;
const CONTEXT_ROWS = 3;

/** A stretch that needs more edits than this is shown as replaced whole. */
const MAX_EDITS = 1200;

/** Each row with its shape, and the values that it names. A constant is part of the shape of its users. */
function describe(rows) {
  const constants = new Map();
  return rows.map((row) => {
    const text = row.text.trim().replace(/\^bb\d+/g, "^");
    const resultsEnd = text.match(/^%[^=]*=/)?.[0].length ?? 0;
    const values = [];
    const shape = text.replace(VALUE, (name, index) => {
      const isDefined = index < resultsEnd || /^(: | = )/.test(text.slice(index + name.length));
      if (isDefined) constants.delete(name);
      if (constants.has(name)) return `{${constants.get(name)}}`;
      values.push({ name, isDefined });
      return "%";
    });
    if (isConstant(row)) constants.set(values[0].name, shape);
    return { row, shape, values, key: `${row.origin} ${shape}` };
  });
}

/** Pairs of positions whose shape and source line occur once on each side, as many as keep their order. */
function anchors(before, after) {
  const [old, now] = [before, after].map((lines) => groupBy(lines.keys(), (index) => lines[index].key));
  const tails = [];
  for (const [key, positions] of old) {
    if (positions.length !== 1 || now.get(key)?.length !== 1) continue;
    const pair = [positions[0], now.get(key)[0]];
    let [low, high] = [0, tails.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tails[middle].pair[1] < pair[1]) low = middle + 1;
      else high = middle;
    }
    tails[low] = { pair, previous: tails[low - 1] };
  }
  const pairs = [];
  for (let link = tails.at(-1); link; link = link.previous) pairs.push(link.pair);
  return pairs.reverse();
}

/** Myers's algorithm: the pairs of positions in a longest common subsequence by `field`, or null past the budget. */
function commonLines(before, after, field) {
  if (!before.length || !after.length) return [];
  // For each diagonal, the furthest position in `before` and the runs of equal lines that lead there.
  const paths = new Map([[1, { x: 0, runs: null }]]);
  for (let edits = 0; edits <= MAX_EDITS; edits++) {
    for (let diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const [left, above] = [paths.get(diagonal - 1), paths.get(diagonal + 1)];
      const isInsertion = diagonal === -edits || (diagonal !== edits && left.x < above.x);
      const start = isInsertion ? above.x : left.x + 1;
      let [x, { runs }] = [start, isInsertion ? above : left];
      while (x < before.length && before[x][field] === after[x - diagonal]?.[field]) x++;
      if (x > start) runs = { start, end: x, diagonal, previous: runs };
      if (x >= before.length && x - diagonal >= after.length) return pairsIn(runs);
      paths.set(diagonal, { x, runs });
    }
  }
  return null;
}

function pairsIn(runs) {
  const pairs = [];
  for (let run = runs; run; run = run.previous) {
    for (let x = run.end - 1; x >= run.start; x--) pairs.push([x, x - run.diagonal]);
  }
  return pairs.reverse();
}

/** Each way of matching works on what those before it left. */
const MATCHERS = [
  anchors,
  (before, after) => commonLines(before, after, "key") ?? [],
  (before, after) => commonLines(before, after, "shape") ?? [],
];

/** Both sides in order, as { old, now }; a line without a partner has only one of them. */
function align(before, after, [match, ...others] = MATCHERS) {
  if (!match) return [...before.map((old) => ({ old })), ...after.map((now) => ({ now }))];
  const parts = [];
  let [x, y] = [0, 0];
  for (const [nextX, nextY] of [...match(before, after), [before.length, after.length]]) {
    if (nextX > x || nextY > y) parts.push(align(before.slice(x, nextX), after.slice(y, nextY), others));
    if (nextX < before.length) parts.push({ old: before[nextX], now: after[nextY] });
    [x, y] = [nextX + 1, nextY + 1];
  }
  return parts.flat();
}

/** Marks the matched lines that now use another value. A line that only moved still defines the same ones. */
function markNewOperands(pairs) {
  const removed = groupBy(pairs.filter(({ now }) => !now).map(({ old }) => old), (line) => line.key);
  const oldNames = new Map();
  for (const pair of pairs.filter(({ now }) => now)) {
    const partner = pair.old ?? removed.get(pair.now.key)?.shift();
    const [values, oldValues] = [pair.now.values, partner?.values ?? []];
    pair.isSame = Boolean(pair.old) && values.every(
      ({ name, isDefined }, index) => isDefined || !oldNames.has(name) || oldNames.get(name) === oldValues[index].name,
    );
    values.forEach(({ name, isDefined }, index) => isDefined && oldNames.set(name, oldValues[index]?.name));
  }
}

/** The rows of both listings, with those that differ marked as removed or added. */
function diff(before, after) {
  const sides = [before, after].map(describe);
  const [oldShapes, newShapes] = sides.map((lines) => new Set(lines.map((line) => line.shape)));
  const isKeptConstant = ({ row, shape }) => isConstant(row) && oldShapes.has(shape) && newShapes.has(shape);
  const pairs = align(sides[0].filter((line) => !isKeptConstant(line)), sides[1]);
  markNewOperands(pairs);
  const parts = [];
  let added = [];
  for (const { old, now, isSame } of pairs) {
    if (isSame || (now && isKeptConstant(now))) {
      parts.push(added, now.row);
      added = [];
      continue;
    }
    if (old) parts.push({ ...old.row, kind: "removed", label: "−" });
    if (now) added.push({ ...now.row, kind: "added" });
  }
  return [...parts, added].flat();
}

/** The rows of a diff with their signs, and with each stretch that lies far from any change folded. */
function foldUnchanged(rows) {
  const isFar = rows.map((_, index) => !rows.slice(Math.max(index - CONTEXT_ROWS, 0), index + CONTEXT_ROWS + 1).some((row) => row.kind));
  return rows.map((row, index) => ({
    ...row,
    sign: { added: "+", removed: "-" }[row.kind] ?? " ",
    label: row.kind === "added" ? "+" : row.label,
    isFolded: isFar[index] && Boolean(isFar[index - 1] || isFar[index + 1]),
  }));
}
