// Lays part of an e-graph out in layers, with operands above their users.

const LETTER_WIDTH = 7.6;
const NODE_HEIGHT = 22;
const PADDING = 5;
const CLASS_HEIGHT = NODE_HEIGHT + 2 * PADDING;
const CLASS_GAP = 22;
const LAYER_GAP = 30;
const ORDERING_SWEEPS = 8;
const MAX_CAPTION_LETTERS = 24;

/** `part` is what `neighbourhood` gives. Each class gets a box, by its position in the whole graph. */
function layOut(part) {
  const boxes = new Map(part.map((eclass) => [eclass.id, measure(eclass)]));
  for (const box of boxes.values()) {
    box.operands = [...new Set(box.nodes.flatMap((node) => node.children))].flatMap((child) => boxes.get(child) ?? []);
    for (const operand of box.operands) operand.users.push(box);
  }
  return { boxes, ...place([...boxes.values()]) };
}

/** A box has its class's name, its nodes, and the count of what is left out, side by side. */
function measure(eclass) {
  let width = PADDING;
  const slot = (label, margin) => {
    const made = { label, left: width, width: label.length * LETTER_WIDTH + margin };
    width += made.width + PADDING;
    return made;
  };
  const { name, omitted } = eclass;
  const caption = name && slot(name.length > MAX_CAPTION_LETTERS ? `${name.slice(0, MAX_CAPTION_LETTERS - 1)}…` : name, 4);
  const nodes = eclass.nodes.map((node) => ({ ...node, ...slot(node.label, 14) }));
  const badge = omitted > 0 && slot(`+${omitted}`, 0);
  return { ...eclass, caption, nodes, badge, width, x: 0, users: [] };
}

/** Each class goes just above its highest user. An edge that closes a cycle is ignored. */
function layersOf(boxes) {
  const order = [];
  const seen = new Set();
  const visit = (box) => {
    if (seen.has(box)) return;
    seen.add(box);
    box.operands.forEach(visit);
    box.layer = largest(box.operands.map((operand) => (operand.layer ?? -1) + 1));
    order.push(box);
  };
  boxes.forEach(visit);
  for (const box of order.reverse()) {
    const below = box.users.map((user) => user.layer).filter((layer) => layer > box.layer);
    if (below.length) box.layer = Math.min(...below) - 1;
  }
  return [...groupBy(boxes, (box) => box.layer)].sort(([one], [other]) => one - other).map(([, layer]) => layer);
}

/** Moves each box of a layer towards the middle of its neighbours, as far as the other boxes allow. */
function settle(layer, neighboursOf) {
  for (const box of layer) {
    const neighbours = neighboursOf(box);
    box.wanted = neighbours.length ? sum(neighbours.map((other) => other.x)) / neighbours.length : box.x;
  }
  layer.sort((one, other) => one.wanted - other.wanted);
  // Boxes that would overlap join in a run, which sits where its members want on average.
  const runs = [];
  for (const box of layer) {
    let run = { boxes: [box], width: box.width + CLASS_GAP, left: box.wanted - box.width / 2 };
    while (runs.length && runs.at(-1).left + runs.at(-1).width > run.left) {
      const last = runs.pop();
      const boxes = [...last.boxes, ...run.boxes];
      const left = (last.left * last.boxes.length + (run.left - last.width) * run.boxes.length) / boxes.length;
      run = { boxes, left, width: last.width + run.width };
    }
    runs.push(run);
  }
  for (let { boxes, left } of runs) {
    for (const box of boxes) {
      box.x = left + box.width / 2;
      left += box.width + CLASS_GAP;
    }
  }
}

function place(boxes) {
  const layers = layersOf(boxes);
  for (let sweep = 0; sweep < ORDERING_SWEEPS; sweep++) {
    for (const layer of layers) settle(layer, (box) => box.operands);
    for (const layer of [...layers].reverse()) settle(layer, (box) => box.users);
  }
  for (const layer of layers) settle(layer, (box) => [...box.operands, ...box.users]);
  const left = Math.min(...boxes.map((box) => box.x - box.width / 2)) - CLASS_GAP;
  layers.forEach((layer, depth) => {
    for (const box of layer) Object.assign(box, { x: box.x - left, y: LAYER_GAP / 2 + depth * (CLASS_HEIGHT + LAYER_GAP) });
  });
  const width = largest(boxes.map((box) => box.x + box.width / 2)) + CLASS_GAP;
  return { width, height: layers.length * (CLASS_HEIGHT + LAYER_GAP) };
}
