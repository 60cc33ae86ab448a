// Copying from a pane: by its button, by a selection, or by Ctrl+A. A listing gives its rows' text, and no remarks.

const COPIED_MILLISECONDS = 1200;

function copyButton(textOf) {
  let timer;
  const onclick = async ({ currentTarget: button }) => {
    clearTimeout(timer);
    button.textContent = (await writeClipboard(textOf())) ? "Copied" : "Failed";
    timer = setTimeout(() => (button.textContent = "Copy"), COPIED_MILLISECONDS);
  };
  return element("button", { type: "button", class: "copy", "aria-live": "polite", onclick }, "Copy");
}

/** Gives whether it worked. A page that came by plain HTTP has no `navigator.clipboard`. */
async function writeClipboard(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true, () => false);
  const fillIn = (event) => {
    event.stopPropagation();
    answerCopy(event, text);
  };
  addEventListener("copy", fillIn, { capture: true });
  const isCopied = document.execCommand("copy");
  removeEventListener("copy", fillIn, { capture: true });
  return isCopied;
}

function answerCopy(event, text) {
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
}

/** A selection within one remark is left to the browser. */
function copySelection(event, listing) {
  const text = getSelection().isCollapsed ? "" : listingText(listing, getSelection().getRangeAt(0));
  if (text) answerCopy(event, text);
}

/** The text of a listing, or of its part in `range`. A diff has its signs, and a closed fold is one line. */
function listingText({ rows, elements }, range) {
  const foldOf = (index) => rows[index].isFolded && elements[index].closest("details:not([open])");
  const isTouched = (node) => !range || range.intersectsNode(node);
  const lines = runsOf([...rows.keys()], (index) => foldOf(index) || index).map(([index]) => {
    const fold = foldOf(index);
    if (!isTouched(fold || elements[index])) return "";
    return fold ? `@@ ${fold.firstChild.dataset.title} @@\n` : rowText(rows[index], elements[index], range);
  });
  return lines.join("");
}

function rowText({ text, sign = "" }, node, range) {
  const offsetOf = (container, offset) => (container === node && offset ? text.length : offset);
  const [startsHere, endsHere] = [node.contains(range?.startContainer), node.contains(range?.endContainer)];
  const start = startsHere ? offsetOf(range.startContainer, range.startOffset) : 0;
  const end = endsHere ? offsetOf(range.endContainer, range.endOffset) : text.length;
  const part = text.slice(start, end) + (endsHere ? "" : "\n");
  const isExcerpt = start > 0 || (startsHere && end < text.length);
  return part && !isExcerpt ? sign + part : part;
}

/** The text of a table, with tabs between its cells. */
const tableText = (rows) => rows.map((cells) => `${cells.join("\t")}\n`).join("");

/** Makes Ctrl+A take the pane that has the focus or was last clicked, or else the view's code. */
function selectPane(event) {
  const isSelectAll = event.key === "a" && (event.ctrlKey || event.metaKey) && !event.altKey;
  if (!isSelectAll || event.target.matches("input[type=search]")) return;
  const view = byId(state.view);
  const cards = [event.target, getSelection().anchorNode?.parentElement].map((node) => node?.closest(".card"));
  const card = cards.find((it) => view.contains(it) && it.offsetParent) ?? view;
  const pane = card.querySelector(".listing") ?? card.querySelector(".scroll");
  getSelection().selectAllChildren(pane.querySelector(".sheet") ?? pane);
  event.preventDefault();
}
