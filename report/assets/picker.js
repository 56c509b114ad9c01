// The searchable list of variables, beside the plots of those that are ticked.

const MOST_LISTED = 200;

/** True if every word of `query` is in `text`; `*` stands for any characters. */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).map((word) => word.split("*"));
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((parts) => {
      let from = 0;
      return parts.every((part) => {
        const at = lower.indexOf(part, from);
        from = at + part.length;
        return at >= 0;
      });
    });
  };
}

function searchBox(label, oninput) {
  return html("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

/**
 * `makePlots(chosen, signal)` gives the plots of the chosen variables; `signal` fires when they
 * are replaced. Returns the element, and `refresh` to have the plots made again.
 */
function explorer(timeline, variables, { initial, mostAtOnce, makePlots }) {
  const chosen = new Set(initial);
  const list = html("div", { class: "variables" });
  const plots = html("div", { class: "plots" });
  const search = searchBox("Search variables", showList);
  const count = html("span", { class: "hint" });
  const all = button("", () => choose(matches().slice(0, mostAtOnce)));
  let shown = new AbortController();

  function matches() {
    const match = matcher(search.value);
    return variables.filter(({ name, unit }) => match(`${name} ${unit ?? ""}`));
  }
  function choose(some) {
    chosen.clear();
    for (const variable of some) chosen.add(variable);
    showList();
    refresh();
  }
  function row(variable) {
    const onchange = () => {
      if (!chosen.delete(variable)) chosen.add(variable);
      refresh();
    };
    return html("label", { title: variable.name },
      html("input", { type: "checkbox", checked: chosen.has(variable), onchange }),
      html("span", { class: "name" }, variable.name),
      html("span", { class: "unit" }, variable.unit ?? (variable.kind === "text" && "text")));
  }
  function showList() {
    const found = matches();
    const unlisted = found.length - MOST_LISTED;
    list.replaceChildren(...found.slice(0, MOST_LISTED).map(row));
    if (unlisted > 0) list.append(note(`Search to find the other ${formatCount(unlisted)}.`));
    if (!found.length) list.append(note("No variable matches."));
    count.textContent = `${formatCount(found.length)} of ${formatCount(variables.length)}`;
    all.textContent = found.length > mostAtOnce ? `Plot ${mostAtOnce}` : "Plot all";
  }
  function refresh() {
    shown.abort();
    shown = new AbortController();
    plots.replaceChildren(...makePlots([...chosen], shown.signal).map((plot) => plot.element));
    if (!chosen.size) plots.append(html("p", { class: "empty" }, "Tick a variable to plot it."));
  }

  showList();
  refresh();
  const actions = html("div", { class: "actions" }, count, all, button("Clear", () => choose([])));
  const element = html("div", { class: "card explorer" },
    html("aside", {}, html("div", { class: "picker" }, search, actions, list)),
    html("div", { class: "stage" }, timeline.toolbar(), plots));
  return { element, refresh };
}

const withUnit = (name, unit) => (unit ? `${name} [${unit}]` : name);
const THINNED_NOTE = "Long curves are thinned: each slice of time keeps its first, last, lowest and " +
  "highest value, and any NaN or infinity. The CSV has every row.";
