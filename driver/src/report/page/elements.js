// Makes elements. Strings become text nodes, and are never parsed.

const byId = (id) => document.getElementById(id);

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else if (value != null) made.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child != null && child !== false) made.append(child);
  return made;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const span = (className, ...children) => element("span", { class: className }, ...children);

/** A button whose face is a sign, so that it needs a name. */
const signButton = (face, name, onclick) =>
  element("button", { type: "button", class: "sign", title: name, "aria-label": name, onclick }, face);

const placeholder = (text) => element("p", { class: "empty" }, text);

function setChildren(parent, children) {
  parent.replaceChildren();
  fill(parent, {}, children);
}

/** Sets an ARIA state on one child, and clears it on the others. */
function markOne(parent, state, chosen) {
  for (const child of parent.children) child.setAttribute(state, child === chosen);
}

/** A message, with its `quoted` parts as code. */
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

const grouped = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
const signed = (number) => (number > 0 ? "+" : "−") + grouped(Math.abs(number));
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

/** The stretches of neighbours that have the same key. */
function runsOf(items, keyOf) {
  const runs = [];
  for (const item of items) {
    if (runs.length && keyOf(runs.at(-1)[0]) === keyOf(item)) runs.at(-1).push(item);
    else runs.push([item]);
  }
  return runs;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
