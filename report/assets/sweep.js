// The page of a sweep: every case on one plot for each variable, and a table of the cases.

const MOST_FINAL_COLUMNS = 8;

function readCase(entry) {
  const parameters = new Map(entry.parameters);
  const settings = entry.parameters.map(([name, value]) => `${name}=${value}`).join(" ");
  const result = { ...entry, parameters, text: `${entry.label} ${settings} ${outcomeText(entry.status)}` };
  result.series = entry.series.map((packed, index) => {
    if (!packed || !entry.span) return null;
    const column = { ...DATA.variables[index], name: `${entry.label}  ${settings}` };
    return Object.assign(new Series(column, packed, entry.span[1]), { owner: result });
  });
  return result;
}

/** A parameter's distinct values in order, and whether they are all numbers. */
function readParameter(name, cases) {
  const values = [...new Set(cases.map((one) => one.parameters.get(name)))].filter((value) => value != null);
  const numeric = values.every((value) => value.trim() && Number.isFinite(Number(value)));
  return { name, numeric, values: numeric ? values.sort((a, b) => a - b) : values };
}

/** Colours the cases by the rank of their value, so that a logarithmic grid spreads evenly too. */
function colorBy({ name, numeric, values }, cases) {
  const ramp = numeric || values.length > PALETTE_SIZE;
  const colors = new Map(values.map((value, rank) =>
    [value, ramp ? rampColor(rank / (values.length - 1)) : paletteColor(rank)]));
  for (const one of cases) {
    one.color = colors.get(one.parameters.get(name)) ?? paletteColor(0);
    for (const series of one.series.filter(Boolean)) series.color = one.color;
  }
  if (values.length <= PALETTE_SIZE) {
    return values.map((value) => html("span", { class: "entry" }, swatch(colors.get(value)), value));
  }
  const background = `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map((share) => rampColor(share))})`;
  return [values[0], html("i", { class: "ramp", style: { background } }), values.at(-1)];
}

function caseColumns(parameters) {
  const status = (text, one) => [
    badge(one.status.kind, text),
    one.status.kind === "failed" && html("pre", {}, one.status.detail),
    one.warning && html("pre", {}, `warning: ${one.warning}`),
  ];
  return [
    { title: "Case", value: (one) => one.label, show: (label, one) => html("span", { class: "entry" }, swatch(one.color), label) },
    ...parameters.map(({ name, numeric }) => ({ title: name, numeric, value: (one) => one.parameters.get(name) })),
    ...DATA.variables.slice(0, MOST_FINAL_COLUMNS).map(({ name, unit }, index) => ({
      title: `Final ${withUnit(name, unit)}`,
      numeric: true,
      value: (one) => one.series[index]?.values.at(-1),
      show: (value, one) => one.series[index].format(value),
    })),
    { title: "Status", value: (one) => outcomeText(one.status), show: status },
  ];
}

function showSweep() {
  const cases = DATA.cases.map(readCase);
  const names = new Set(cases.flatMap((one) => [...one.parameters.keys()]));
  const parameters = [...names].map((name) => readParameter(name, cases));
  const timeline = new Timeline(extent(cases.map(({ span }) => span ?? [])));
  const filter = searchBox("Filter cases", update);
  const choice = html("select", { onchange: update }, parameters.map(({ name }) => html("option", {}, name)));
  const key = html("div", { class: "legend" });
  const count = html("span", { class: "hint" });
  const listing = html("div", { class: "card cases" });
  let [shown, plots] = [[], []];

  function highlight(one) {
    for (const plot of plots) plot.highlight(plot.series.find((series) => series.owner === one));
  }
  function makePlots(chosen, signal) {
    plots = chosen.map((variable) => {
      const index = DATA.variables.indexOf(variable);
      const series = shown.map((one) => one.series[index]).filter(Boolean);
      const onpick = (line) => highlight(line?.owner);
      return new Plot(timeline, { title: withUnit(variable.name, variable.unit), series, onpick, signal });
    });
    return plots;
  }
  function update() {
    // `e=0.5` is meant exactly: it must not also find `e=0.55`.
    const words = filter.value.split(/\s+/);
    const exact = words.filter((word) => /=[^*]+$/.test(word));
    const match = matcher(words.join(" "));
    shown = cases.filter(({ text }) => match(text) && exact.every((word) => text.includes(` ${word} `)));
    key.replaceChildren(...colorBy(parameters[choice.selectedIndex] ?? { values: [] }, cases));
    count.textContent = `${formatCount(shown.length)} of ${plural(cases.length, "case")}`;
    listing.replaceChildren(shown.length
      ? table(shown, caseColumns(parameters), (one) => ({ onpointerenter: () => highlight(one) }))
      : html("p", { class: "empty" }, "No case matches."));
    overlay.refresh();
  }

  const overlay = explorer(timeline, DATA.variables, { initial: DATA.variables.slice(0, 2), mostAtOnce: 8, makePlots });
  update();
  const outcomes = groupBy(cases, ({ status }) => status.kind);
  const range = ({ name, values }) => [name, values.length > 4
    ? `${values[0]} to ${values.at(-1)} (${formatCount(values.length)} values)` : values.join(", ")];
  showPage({
    badges: [...outcomes].map(([kind, group]) =>
      badge(kind, `${formatCount(group.length)} ${kind === "early" ? "ended early" : kind}`)),
    facts: [["Cases", formatCount(cases.length)], ...parameters.map(range)],
    alerts: [],
    sections: [
      section("results", "Results",
        html("div", { class: "filters" }, filter, count,
          parameters.length > 0 && html("label", {}, "Colour by ", choice), key),
        overlay.element,
        DATA.cases.some(({ series }) => series.some((packed) => packed?.thinned)) && note(THINNED_NOTE),
        DATA.variables_left_out > 0 &&
          note(`This page has no room for ${plural(DATA.variables_left_out, "more variable")}, which the CSVs have.`)),
      section("cases", "Cases", listing),
    ],
  });
}

showSweep();
