// Draws what `layOut` gives. A click on a class chooses it.

const STUB_LENGTH = 12;

function drawEGraph({ boxes, width, height }, chosen) {
  const classes = [...boxes.values()].map((box) => drawClass(box, boxes, box.id === chosen));
  const frame = { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "The block's e-graph" };
  return shape("svg", frame, classes.flatMap((it) => it.edges), classes.map((it) => it.face));
}

function drawClass(box, boxes, isChosen) {
  const [left, top] = [box.x - box.width / 2, box.y + PADDING];
  const text = (slot, kind) =>
    slot && shape("text", { class: kind, x: left + slot.left + slot.width / 2, y: top + NODE_HEIGHT / 2 }, slot.label);
  const nodes = box.nodes.map((node) => {
    const [x, kind] = [left + node.left, node.isExtracted ? "extracted" : ""];
    const edges = shape("path", { class: `edges ${kind}`, d: operandCurves(node, x, top, boxes) });
    const hover = (isOver) => () => edges.classList.toggle("hovered", isOver);
    const outline = shape("rect", { x, y: top, width: node.width, height: NODE_HEIGHT, rx: 5 });
    const attributes = { class: `enode ${kind}`, onmouseenter: hover(true), onmouseleave: hover(false) };
    return { edges, face: shape("g", attributes, outline, text(node)) };
  });
  const face = shape(
    "g",
    { class: isChosen ? "eclass chosen" : "eclass", onclick: () => go({ value: box.id }) },
    shape("title", {}, valueTitle(box)),
    shape("rect", { x: left, y: box.y, width: box.width, height: CLASS_HEIGHT, rx: 8 }),
    text(box.caption, "caption"),
    nodes.map((node) => node.face),
    text(box.badge, "badge"),
  );
  return { edges: nodes.map((node) => node.edges), face };
}

/** The path from each operand to a node at `x` and `y`. An operand that is left out gets a stub. */
function operandCurves(node, x, y, boxes) {
  const curves = node.children.map((child, index) => {
    const toX = x + (node.width * (index + 1)) / (node.children.length + 1);
    if (!boxes.has(child)) return `M${toX} ${y} v${-STUB_LENGTH}`;
    const [fromX, fromY] = [boxes.get(child).x, boxes.get(child).y + CLASS_HEIGHT];
    const bend = Math.max((y - fromY) / 2, LAYER_GAP * 0.7);
    return `M${fromX} ${fromY} C${fromX} ${fromY + bend} ${toX} ${y - bend} ${toX} ${y}`;
  });
  return curves.join(" ");
}

/** Such as "sum: fma (line 15)". */
function valueTitle(eclass) {
  const { label } = extractedNode(eclass) ?? eclass.nodes[0];
  return `${eclass.name ? `${eclass.name}: ` : ""}${label}${eclass.origin ? ` (${originLabel(eclass.origin)})` : ""}`;
}
