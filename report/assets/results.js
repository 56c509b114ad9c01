// The plots of one run.

const FIRST_PLOTS = 4;

const shortName = (series) => series.name.slice(series.name.lastIndexOf(".") + 1);

/** Variables share a plot if they share a unit or, without one, a name within their models. */
function plotGroups(variables) {
  const key = (series) => {
    if (series.kind === "text") return series;
    return series.unit ? `unit ${series.unit}` : `name ${shortName(series).replace(/\[.*\]$/, "")}`;
  };
  return [...groupBy(variables, key).values()];
}

function plotTitle(group) {
  const names = group.length === 1 ? [group[0].name] : [...new Set(group.map(shortName))];
  return withUnit(names.slice(0, 4).join(", ") + (names.length > 4 ? ", …" : ""), group[0].unit);
}

/** Gives each series the colour least used in its plot, and lets it keep that while it is shown. */
function assignColors(group, before) {
  const uses = Array(PALETTE_SIZE).fill(0);
  for (const series of group) if (before.has(series)) uses[series.slot]++;
  for (const series of group.filter((series) => !before.has(series))) {
    series.slot = uses.indexOf(Math.min(...uses));
    series.color = paletteColor(series.slot);
    uses[series.slot]++;
  }
}

function resultsSection(timeline, variables) {
  if (!DATA.rows || !variables.length) {
    return section("results", "Results", html("p", { class: "card empty" }, "No values were recorded."));
  }
  let before = new Set();
  function makePlots(chosen, signal) {
    const groups = plotGroups(chosen);
    for (const group of groups) assignColors(group, before);
    before = new Set(chosen);
    return groups.map((series) => new Plot(timeline, { title: plotTitle(series), series, signal }));
  }
  const initial = plotGroups(variables).slice(0, FIRST_PLOTS).flatMap((group) => group.slice(0, PALETTE_SIZE));
  return section("results", "Results",
    explorer(timeline, variables, { initial, mostAtOnce: 100, makePlots }).element,
    variables.some((series) => series.packed.thinned) && note(THINNED_NOTE));
}

/** A warning for each variable that was not always finite, which a plot alone could hide. */
function nonFiniteWarnings(variables) {
  const faults = variables.flatMap((series) => {
    const index = series.values.findIndex((value) => !Number.isFinite(value));
    return index < 0 ? [] : [{ series, time: series.times[index], value: series.values[index] }];
  });
  return faults.sort((a, b) => a.time - b.time).map(({ series, time, value }) =>
    `${series.name} first becomes ${formatNumber(value)} at t = ${formatNumber(time, 9)} s`);
}
