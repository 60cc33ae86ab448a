// Draws an e-graph in layers, with operands above their users.

const LETTER_WIDTH = 7.6;
const NODE_HEIGHT = 22;
const PADDING = 5;
const CLASS_HEIGHT = NODE_HEIGHT + 2 * PADDING;
const CLASS_GAP = 26;
const LAYER_GAP = 34;
const ORDERING_SWEEPS = 8;

/** A drawing shrinks to fit, but no further than this. */
const LEAST_SCALE = 0.72;

/** A stand-in points at the class of an inexact form. Where nothing else uses that class, the form takes its place. */
function withoutStandIns(classes) {
  const uses = groupBy(classes.flat().flatMap((node) => node.children), (child) => child);
  const canFold = (node) => node.label === "stand-in" && uses.get(node.children[0]).length === 1;
  const folded = new Set(classes.flat().filter(canFold).map((node) => node.children[0]));
  const unfold = (node) => (canFold(node) ? classes[node.children[0]].flatMap(unfold) : [node]);
  const kept = [...classes.keys()].filter((index) => !folded.has(index));
  const renumber = (node) => ({ ...node, children: node.children.map((child) => kept.indexOf(child)) });
  return kept.map((index) => classes[index].flatMap(unfold).map(renumber));
}

/** A box for each class, with its nodes side by side. */
function measure(classes) {
  const boxes = classes.map((members) => {
    let width = PADDING;
    const nodes = members.map((member) => {
      const node = { ...member, left: width, width: member.label.length * LETTER_WIDTH + 14 };
      width += node.width + PADDING;
      return node;
    });
    return { nodes, width, x: 0, users: [] };
  });
  for (const box of boxes) {
    box.operands = [...new Set(box.nodes.flatMap((node) => node.children))].map((child) => boxes[child]);
    for (const operand of box.operands) operand.users.push(box);
  }
  return boxes;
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

function drawNode(node, box, boxes) {
  const [x, y, state] = [box.x - box.width / 2 + node.left, box.y + PADDING, node.isExtracted ? "extracted" : ""];
  const curves = node.children.map((child, index) => {
    const [fromX, fromY] = [boxes[child].x, boxes[child].y + CLASS_HEIGHT];
    const toX = x + (node.width * (index + 1)) / (node.children.length + 1);
    const bend = Math.max((y - fromY) / 2, LAYER_GAP * 0.7);
    return `M${fromX} ${fromY} C${fromX} ${fromY + bend} ${toX} ${y - bend} ${toX} ${y}`;
  });
  const edges = shape("path", { class: `edges ${state}`, d: curves.join(" ") });
  const hover = (isOver) => () => edges.classList.toggle("hovered", isOver);
  const face = shape(
    "g",
    { class: `enode ${state}`, onmouseenter: hover(true), onmouseleave: hover(false) },
    shape("rect", { x, y, width: node.width, height: NODE_HEIGHT, rx: 5 }),
    shape("text", { x: x + node.width / 2, y: y + NODE_HEIGHT / 2 }, node.label),
  );
  return { edges, face };
}

/** `room` is the width and height that it should fit. */
function drawEGraph(classes, room) {
  const boxes = measure(withoutStandIns(classes));
  const { width, height } = place(boxes);
  const scale = Math.max(Math.min(room.width / width, room.height / height, 1.1), LEAST_SCALE);
  const outlines = boxes.map((box) =>
    shape("rect", { class: "eclass", x: box.x - box.width / 2, y: box.y, width: box.width, height: CLASS_HEIGHT, rx: 8 }),
  );
  const nodes = boxes.flatMap((box) => box.nodes.map((node) => drawNode(node, box, boxes)));
  const frame = { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale };
  const parts = [outlines, nodes.map((node) => node.edges), nodes.map((node) => node.face)];
  return shape("svg", { ...frame, role: "img", "aria-label": "The block's e-graph" }, ...parts);
}
