// Starts the page, and keeps it in step with its address.

/** `resolve` puts defaults in the state, `build` runs once, and `show` follows the state. */
const VIEWS = { code: codeView, time: timeView, passes: passesView, remarks: remarksView, saturation: saturationView };

/** Settles when the page shows the state. A view may have to unpack first, so each change waits for the one before. */
let rendered = Promise.resolve();
let latestChange = 0;

function resolveState() {
  if (!isOrigin(state.line)) state.line = null;
  // Another view may choose a line, and then the Code view must open on that line's file.
  if (state.view !== "code") state.file = null;
  VIEWS[state.view].resolve();
}

function showState() {
  const change = ++latestChange;
  delete document.body.dataset.shown;
  rendered = rendered.then(() => render(() => change === latestChange)).catch(reportError);
}

async function render(isLatest) {
  const view = VIEWS[state.view];
  if (isLatest()) await (view.built ??= Promise.resolve(view.build()));
  if (!isLatest()) return;
  for (const name of Object.keys(VIEWS)) byId(name).hidden = name !== state.view;
  byId("entry-bar").hidden = !entries.size || ![codeView, passesView].includes(view);
  byId("pane-switches").hidden = view !== codeView;
  header.show();
  entryBar.show();
  await view.show();
  if (isLatest()) document.body.dataset.shown = state.view;
}

header.build();
entryBar.build();
addEventListener("hashchange", followAddress);
addEventListener("keydown", selectPane);
followAddress();
