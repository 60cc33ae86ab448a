// What stands above every view: the input's name, the links to the views, and why the input was refused.

const header = {
  build() {
    const [{ name }] = data.files;
    document.title = `${name} · kopt report`;
    Object.assign(byId("input-name"), { textContent: name.split("/").pop(), title: name });
    Object.assign(byId("flags"), { textContent: data.flags.join(" "), title: data.flags.join(" ") });
    document.querySelector(".brand").title = `kopt ${data.version}`;
    byId("theme").onclick = switchTheme;

    const titles = Object.entries({ code: "Code", time: "Time", passes: "Passes", remarks: "Remarks", saturation: "Saturation" });
    this.links = Object.fromEntries(titles.map(([view, title]) => [view, link(() => ({ view }), {}, title)]));
    fill(this.links.remarks, {}, noteTags());
    setChildren(byId("views"), Object.values(this.links));

    byId("failure").hidden = !data.isRefused;
    setChildren(byId("failure"), ["The input was refused.", notesOfKind("error").map(errorLine)]);
  },

  show() {
    markOne(byId("views"), "aria-current", this.links[state.view]);
  },
};

/** How many notes ask for action. */
function noteTags() {
  return ["error", "warning", "missed"].map((kind) => {
    const { length } = notesOfKind(kind);
    return length > 0 && span(`tag ${kind}`, kind === "missed" ? `${grouped(length)} missed` : counted(length, kind));
  });
}

function errorLine(note) {
  const place = note.origin && [link(() => choosingNote(note), {}, originLabel(note.origin)), ": "];
  return element("div", {}, place, note.message);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}
