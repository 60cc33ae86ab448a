// The Saturation view: for each block that got cheaper, its costs, the rules that fired and its e-graph.

const saturationView = {
  index: null,

  build() {
    const gain = (index) => saturations[index].saturation.costBefore - saturations[index].saturation.costAfter;
    this.order = [...saturations.keys()].sort((one, other) => gain(other) - gain(one));
    this.rows = saturations.map(blockRow);
    setChildren(byId("blocks"), this.order.map((index) => this.rows[index]));
  },

  show(argument) {
    if (!saturations.length) return byId("egraph").replaceChildren(placeholder("Saturation made no block cheaper."));
    const drawn = this.order.find((index) => saturations[index].saturation.classes.length);
    this.index = saturations[Number(argument)] ? Number(argument) : (this.index ?? drawn ?? this.order[0]);
    markOne(byId("blocks"), "aria-current", this.rows[this.index]);
    this.rows[this.index].scrollIntoView({ block: "nearest" });

    const { rules, classes, nodeCount } = saturations[this.index].saturation;
    const most = largest(rules.map(([, count]) => count));
    const ruleRow = ([name, count]) => {
      const bar = element("span", { class: "bar", style: `width: ${(100 * count) / most}%` });
      return element("div", { class: "rule" }, element("code", { class: "name" }, name), bar, span("", grouped(count)));
    };
    setChildren(byId("rules"), [rules.length ? rules.map(ruleRow) : placeholder("No rule fired: loads were merged, or equal values shared.")]);

    const frame = byId("egraph");
    const room = { width: frame.offsetWidth - 40, height: frame.offsetHeight - 30 };
    byId("egraph-size").textContent = counted(nodeCount, "node");
    frame.replaceChildren(classes.length ? drawEGraph(classes, room) : placeholder("This e-graph is too large to draw."));
  },
};

function blockRow({ function: name, origin, saturation }, index) {
  return element(
    "a",
    { class: "block", href: `#saturation/${index}`, title: `${name} ${originLabel(origin)}` },
    span("name", origin && element("b", {}, `line ${originParts(origin)[1]} `), span("quiet", name)),
    element("span", {}, costChange(saturation)),
    span("delta fewer", `−${Math.round(100 * (1 - saturation.costAfter / saturation.costBefore))}%`),
  );
}
