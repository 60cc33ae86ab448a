// An e-graph, and the part of it around one value. A class is { id, name, origin, nodes, users }.

/** A part of the usual size has this many nodes of its chosen class, and of each other one. Larger parts have more. */
const CHOSEN_NODES = 8;
const OTHER_NODES = 3;
const USUAL_PART_SIZE = 30;

async function unpackEGraph(packed) {
  const { classes, places } = await unpack(packed);
  const graph = withoutStandIns(classes.map((nodes, index) => ({ nodes, ...sourceOf(places[index], nodes), users: [] })));
  for (const eclass of graph) {
    for (const operand of new Set(operandsOf(eclass.nodes))) graph[operand].users.push(eclass.id);
  }
  return graph;
}

/** A class's source line, and its name there. */
function sourceOf(place, nodes) {
  if (!place) return {};
  const origin = originKey(place.origin);
  const line = data.files[place.origin[0]].language === "c" && sourceLine(origin);
  const name = line && place.column ? nameAt(line, columnPosition(line, place.column)) : null;
  const isAddress = name?.endsWith("]") && nodes.some((node) => node.label === "ptradd");
  return { origin, name: isAddress ? `&${name}` : name };
}

const operandsOf = (nodes) => nodes.flatMap((node) => node.children);
const extractedNode = (eclass) => eclass.nodes.find((node) => node.isExtracted);

/** A stand-in points at the class of an inexact form. Where nothing else uses that class, the form takes its place. */
function withoutStandIns(classes) {
  const nodes = classes.flatMap((eclass) => eclass.nodes);
  const uses = groupBy(operandsOf(nodes), (child) => child);
  const canFold = (node) => node.label === "stand-in" && uses.get(node.children[0]).length === 1;
  const folded = new Set(nodes.filter(canFold).map((node) => node.children[0]));
  const unfold = (node) => (canFold(node) ? classes[node.children[0]].nodes.flatMap(unfold) : [node]);
  const ids = new Map([...classes.keys()].filter((index) => !folded.has(index)).map((index, id) => [index, id]));
  const renumber = (node) => ({ ...node, children: node.children.map((child) => ids.get(child)) });
  return [...ids].map(([index, id]) => ({ ...classes[index], id, nodes: classes[index].nodes.flatMap(unfold).map(renumber) }));
}

/** The value at the end of the longest chain of new code. */
function mainValue(graph) {
  const depths = new Map();
  // Operands are mostly older than their users, so in this order the recursion stays shallow.
  const depthOf = (id) => {
    if (!depths.has(id)) {
      const node = extractedNode(graph[id]);
      depths.set(id, 0).set(id, node ? 1 + largest(node.children.map(depthOf)) : 0);
    }
    return depths.get(id);
  };
  return graph.reduce((best, { id }) => (depthOf(id) >= depthOf(best) ? id : best), 0);
}

/** The `size` classes nearest to `chosen`. Each has its first nodes, and counts the nodes and neighbours that are left out. */
function neighbourhood(graph, chosen, size) {
  const nodesOf = ({ id, nodes }) => {
    const limit = (id === chosen ? CHOSEN_NODES : OTHER_NODES) * Math.ceil(size / USUAL_PART_SIZE);
    return nodes.toSorted((one, other) => other.isExtracted - one.isExtracted).slice(0, limit);
  };
  const near = new Set([chosen]);
  const grow = (neighboursOf) => {
    for (const id of near) for (const next of neighboursOf(graph[id])) if (near.size < size) near.add(next);
  };
  // A constant or an input has users all over the block, so those come last, and then what is not connected at all.
  const isLeaf = (eclass) => eclass.nodes.some((node) => !node.children.length);
  grow((eclass) => [...operandsOf(nodesOf(eclass)), ...(isLeaf(eclass) && eclass.id !== chosen ? [] : eclass.users)]);
  grow((eclass) => [...operandsOf(eclass.nodes), ...eclass.users]);
  for (const { id } of graph) if (near.size < size) near.add(id);

  return [...near].sort((one, other) => one - other).map((id) => {
    const [eclass, nodes] = [graph[id], nodesOf(graph[id])];
    const far = new Set([...operandsOf(nodes), ...eclass.users].filter((other) => !near.has(other)));
    return { ...eclass, nodes, omitted: far.size + eclass.nodes.length - nodes.length };
  });
}
