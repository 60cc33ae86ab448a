// What is shown, and the address that holds it: #VIEW/SUBJECT?KEY=VALUE&…
//
// Controls never change the page themselves. They change the state, with `go` or `link`, and the view follows it.

/** The keys in each view's address. The first is the subject. */
const ADDRESS_KEYS = new Map([
  ["code", ["line", "entry", "file", "hide", "only"]],
  ["passes", ["step", "entry", "line", "show", "list", "find"]],
  ["time", ["launch", "entry", "line"]],
  ["remarks", ["filter", "entry", "line"]],
  ["saturation", ["block", "entry", "line", "value", "size", "zoom"]],
]);

/** The view, and the value of each key. The other views' keys stay, so each opens as it was left. */
const state = { view: "code" };

function addressOf(changes = {}) {
  const wanted = { ...state, ...changes };
  const [subject, ...keys] = ADDRESS_KEYS.get(wanted.view);
  const encoded = (key) => encodeURIComponent(String(wanted[key]).toWellFormed()).replace(/%3A|%2C/g, decodeURIComponent);
  const query = keys.filter((key) => wanted[key] != null).map((key) => `${key}=${encoded(key)}`).join("&");
  return `#${wanted.view}${wanted[subject] == null ? "" : `/${encoded(subject)}`}${query && `?${query}`}`;
}

/** Goes to the state that the address holds, and completes the address. */
function followAddress() {
  const [, name, subject, query] = location.hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)/);
  const view = ADDRESS_KEYS.has(name) ? name : "code";
  const keys = ADDRESS_KEYS.get(view);
  const values = new URLSearchParams(`${keys[0]}=${subject}&${query}`);
  go({ view, ...Object.fromEntries(keys.map((key) => [key, values.get(key) || null])) }, { isPassing: true });
}

/** Changes the state. A passing change, such as one letter of a search, replaces the history's current entry. */
function go(changes, { isPassing = false } = {}) {
  Object.assign(state, changes);
  resolveState();
  if (addressOf() !== location.hash) history[isPassing ? "replaceState" : "pushState"](null, "", addressOf());
  showState();
}

/** A link to the state with the changes that `changesOf` gives. Its target is renewed just before any use. */
function link(changesOf, attributes, ...children) {
  const renew = ({ currentTarget }) => currentTarget.setAttribute("href", addressOf(changesOf()));
  const renewals = { onpointerenter: renew, onfocus: renew, onclick: renew };
  return element("a", { ...attributes, ...renewals, href: addressOf(changesOf()) }, ...children);
}

/** The position in `items` that a key's value gives, or null. */
const positionIn = (items, value) => (/^\d+$/.test(value) && Number(value) < items.length ? Number(value) : null);

/** Makes a function that tells whether its arguments differ from those of its last call. */
function changeTest() {
  let last = null;
  return (...values) => {
    const isChanged = !last || values.some((value, index) => value !== last[index]);
    last = values;
    return isChanged;
  };
}
