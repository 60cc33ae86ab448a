// Starts the page, and shows the view that its address names: #VIEW, or #VIEW/WHAT.

const VIEWS = new Map(Object.entries({ code: codeView, passes: passesView, remarks: remarksView, saturation: saturationView }));

async function route() {
  const [wanted, argument] = location.hash.slice(1).split("/");
  const name = VIEWS.has(wanted) ? wanted : "code";
  for (const other of VIEWS.keys()) byId(other).hidden = other !== name;
  markOne(document.querySelector("nav"), "aria-current", document.querySelector(`nav a[href="#${name}"]`));

  const view = VIEWS.get(name);
  await (view.built ??= Promise.resolve(view.build()));
  await view.show(argument);
  document.body.dataset.shown = name;
}

function showHeader() {
  const [{ name }] = data.files;
  document.title = `${name} · kopt report`;
  Object.assign(byId("input-name"), { textContent: name.split("/").pop(), title: name });
  Object.assign(byId("flags"), { textContent: data.flags.join(" "), title: data.flags.join(" ") });
  document.querySelector(".brand").title = `kopt ${data.version}`;

  const missed = notes.filter((note) => note.kind === "missed").length;
  if (missed) document.querySelector('nav a[href="#remarks"]').append(span("tag missed", `${grouped(missed)} missed`));

  const errors = notes.filter((note) => note.kind === "error").map((note) => [originLabel(note.origin), note.message].filter(Boolean).join(": "));
  byId("failure").hidden = !data.isRefused;
  byId("failure").textContent = ["The input was refused.", data.clangMessages.trim(), ...errors].filter(Boolean).join("\n");

  byId("theme").onclick = () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  };
}

showHeader();
addEventListener("hashchange", route);
route();
