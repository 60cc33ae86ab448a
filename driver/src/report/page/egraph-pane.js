// The e-graph's pane: which value is chosen, how much is drawn around it, and at what zoom.

/** How many classes a drawing may have. */
const PART_SIZES = [4, 6, 8, 10, 12, 15, 18, 22, 26, 30, 45, 70, 100, 150, 250, 400];
const ZOOMS = [1, 1.5, 2, 3, 4, 6, 9, 14, 20];
/** Below this scale, labels are hard to read. */
const LEGIBLE_SCALE = 0.8;

const egraphPane = {
  needsGraph: changeTest(),
  needsDrawing: changeTest(),
  needsZoom: changeTest(),

  build() {
    this.frame = new ZoomFrame(byId("egraph"));
    byId("egraph-value").onchange = ({ target }) => go({ value: target.value });
    byId("fewer-values").onclick = () => go({ size: this.sizes.findLast((size) => size < this.size) });
    byId("more-values").onclick = () => go({ size: this.sizes.find((size) => size > this.size) });
    byId("zoom-out").onclick = () => this.stepZoom(-1);
    byId("zoom-in").onclick = () => this.stepZoom(1);
    byId("zoom-fit").onclick = () => go({ zoom: null }, { isPassing: true });
    byId("egraph").onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.stepZoom(-Math.sign(event.deltaY));
    };
  },

  /** Puts a message in place of the drawing. */
  showNone(message) {
    byId("egraph-tools").hidden = true;
    byId("egraph").replaceChildren(placeholder(message));
  },

  async show({ graph, nodeCount }) {
    const { block, value, size, zoom } = state;
    if (this.needsGraph(block)) this.take(await unpackEGraph(graph));
    byId("egraph-size").textContent = counted(nodeCount, "node");
    if (this.needsDrawing(block, value, size)) this.draw(positionIn(this.graph, value) ?? mainValue(this.graph), size);
    if (this.needsZoom(this.drawing, zoom)) this.frame.show(this.drawing, zoom ?? 1, this.drawing.querySelector(".chosen"));
    byId("zoom-out").disabled = byId("zoom-fit").disabled = !zoom;
    byId("zoom-in").disabled = zoom === ZOOMS.at(-1);
  },

  take(graph) {
    this.graph = graph;
    this.sizes = [...new Set(PART_SIZES.map((size) => Math.min(size, graph.length)))];
    const option = (eclass) => element("option", { value: eclass.id }, `${valueTitle(eclass)} #${eclass.id}`);
    const group = (label, members) => members.length > 0 && element("optgroup", { label }, members.map(option));
    const [named, others] = [true, false].map((isNamed) => graph.filter((eclass) => Boolean(eclass.name) === isNamed));
    setChildren(byId("egraph-value"), [group("In the source", named), group("Other values", others)]);
  },

  /** Without a size, it draws as much as is legible. */
  draw(chosen, size) {
    const layoutOf = (count) => layOut(neighbourhood(this.graph, chosen, count));
    const isLegible = (count) => count <= USUAL_PART_SIZE && this.frame.fittedScale(layoutOf(count)) >= LEGIBLE_SCALE;
    this.size = size ? Math.min(size, this.graph.length) : (this.sizes.findLast(isLegible) ?? this.sizes[0]);
    this.drawing = drawEGraph(layoutOf(this.size), chosen);
    byId("egraph-value").value = chosen;
    byId("egraph-part").textContent = `${grouped(this.size)} of ${counted(this.graph.length, "value")}`;
    byId("fewer-values").disabled = this.size <= this.sizes[0];
    byId("more-values").disabled = this.size >= this.sizes.at(-1);
  },

  stepZoom(direction) {
    const zoom = ZOOMS[ZOOMS.indexOf(state.zoom ?? 1) + direction];
    if (zoom) go({ zoom }, { isPassing: true });
  },
};

/** Drops a size or a zoom that the pane does not offer. */
function resolveDrawing() {
  const [size, zoom] = [state.size, state.zoom].map(Number);
  state.size = Number.isInteger(size) && size > 0 && size <= PART_SIZES.at(-1) ? size : null;
  state.zoom = ZOOMS.indexOf(zoom) > 0 ? zoom : null;
}
