// The Saturation view: for each block that got cheaper, its costs, the rules that fired and its e-graph.

const saturationView = {
  /** The blocks' positions, the greatest saving first. */
  order: [...saturations.keys()].sort((one, other) => saving(other) - saving(one)),

  resolve() {
    const own = this.order.find((index) => saturations[index].function === state.entry);
    state.block = positionIn(saturations, state.block) ?? own ?? this.order[0] ?? null;
    resolveDrawing();
  },

  build() {
    this.rows = saturations.map(blockRow);
    setChildren(byId("blocks"), this.order.map((index) => this.rows[index]));
    const cells = ({ origin, function: name, saturation }) => [originLabel(origin), name, saturation.costBefore, saturation.costAfter];
    byId("blocks-head").append(copyButton(() => tableText(this.order.map((index) => cells(saturations[index])))));
    byId("rules-head").append(copyButton(() => tableText(saturations[state.block]?.saturation.rules ?? [])));
    egraphPane.build();
  },

  async show() {
    if (!saturations.length) return egraphPane.showNone("Saturation made no block cheaper.");
    const { function: name, saturation } = saturations[state.block];
    markOne(byId("blocks"), "aria-current", this.rows[state.block]);
    this.rows[state.block].scrollIntoView({ block: "nearest" });
    setChildren(byId("rules"), ruleRows(saturation.rules));
    labelEntry(byId("egraph-entry"), name);
    await egraphPane.show(saturation);
  },
};

function saving(index) {
  const { costBefore, costAfter } = saturations[index].saturation;
  return costBefore - costAfter;
}

/** The changes that lead to a block. */
const choosingBlock = (index) => ({ view: "saturation", block: index, value: null, size: null, zoom: null });

function blockRow({ function: name, origin, saturation }, index) {
  return link(
    () => choosingBlock(index),
    { class: "block", title: `${name} ${originLabel(origin)}` },
    span("name", origin && element("b", {}, `line ${originParts(origin)[1]} `), span("quiet", name)),
    element("span", {}, costChange(saturation)),
    span("delta fewer", `−${Math.round(100 * (1 - saturation.costAfter / saturation.costBefore))}%`),
  );
}

function ruleRows(rules) {
  if (!rules.length) return [placeholder("No rule fired: loads were merged, or equal values shared.")];
  const most = largest(rules.map(([, count]) => count));
  return rules.map(([name, count]) => {
    const bar = element("span", { class: "bar", style: `width: ${(100 * count) / most}%` });
    return element("div", { class: "rule" }, element("code", { class: "name" }, name), bar, span("", grouped(count)));
  });
}
