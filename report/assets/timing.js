// Where the time went, and how well a real-time run kept pace.

const secondsColumn = (title, value) => ({ title, value, show: formatSeconds, numeric: true });
const byComputing = (items) =>
  items.filter(({ computing }) => computing != null).sort((a, b) => b.computing - a.computing);

function shareColumn(title, share) {
  const show = (value) => html("span", { class: "share" },
    html("span", { class: "bar" }, html("i", { style: { width: `${100 * value}%` } })), formatShare(value));
  return { title, value: (row) => (Number.isFinite(share(row)) ? share(row) : null), show, numeric: true };
}

/** Names a bottleneck only if one stands out. */
function verdict(ranked, noun) {
  const total = ranked.reduce((sum, { computing }) => sum + computing, 0);
  if (ranked.length < 2 || !total) return null;
  const [{ name, computing }, next] = ranked;
  const share = `${formatShare(computing / total)} of the computing`;
  return computing >= 1.25 * next.computing
    ? [html("b", {}, name), ` is the bottleneck among the ${noun}s, with ${share}. `]
    : [`No one ${noun} is the bottleneck: the busiest, `, html("b", {}, name), `, does ${share}. `];
}

/** Says so if the models are not where the time went. A real-time run is meant to wait. */
function overhead(nodes) {
  const longest = extent([nodes.map(({ computing, waiting }) => computing + (waiting ?? NaN))])[1];
  const share = nodes.reduce((sum, { computing }) => sum + computing, 0) / longest;
  if (!nodes.length || !(share < 0.5) || nodes.some((node) => node.real_time)) return null;
  return [html("b", {}, "Passing and recording values"),
    ` took most of the time: all models together computed for ${formatShare(share)} of it. `];
}

function loadCard(models, nodes) {
  const total = models.reduce((sum, { computing }) => sum + computing, 0);
  const findings = overhead(nodes) ?? verdict(models, "model") ?? verdict(nodes, "node");
  return html("div", { class: "card" },
    findings && html("p", { class: "verdict" }, findings),
    html("div", { class: "pair" },
      models.length > 0 && table(models, [
        { title: "Model", value: (model) => model.name },
        { title: "Node", value: (model) => (model.node === model.name ? null : model.node) },
        secondsColumn("Computing", (model) => model.computing),
        shareColumn("Share", (model) => model.computing / total),
      ]),
      nodes.length > 0 && table(nodes, [
        { title: "Node", value: (node) => node.name },
        secondsColumn("Computing", (node) => node.computing),
        secondsColumn("Waiting", (node) => node.waiting),
        shareColumn("Busy", (node) => node.computing / (node.computing + (node.waiting ?? NaN))),
      ])));
}

function realTimeCard(timeline, nodes) {
  const plot = (title, field, kind) => {
    const series = DATA.paces.map((pace, index) => {
      const line = new Series({ name: pace.node, kind }, pace[field], decodeArray(pace[field].times).at(-1));
      return Object.assign(line, { color: paletteColor(index), format: formatSeconds });
    });
    return new Plot(timeline, { title, series, formatTick: formatSeconds }).element;
  };
  return html("div", { class: "card" },
    table(nodes, [
      { title: "Node", value: (node) => node.name },
      { title: "Missed deadlines", value: (node) => node.real_time.missed_deadlines, show: formatCount, numeric: true },
      secondsColumn("Median lateness", (node) => node.real_time.median_lateness),
      secondsColumn("99th percentile", (node) => node.real_time.p99_lateness),
      secondsColumn("Worst", (node) => node.real_time.worst_lateness),
    ]),
    DATA.paces.length > 0 && html("div", { class: "plots" },
      plot("Lag behind the clock", "lag", "continuous"),
      plot("Step size", "step_size", "discrete")));
}

function timingSection(timeline) {
  const [models, nodes] = [DATA.run.models, DATA.run.nodes].map(byComputing);
  const paced = DATA.run.nodes.filter((node) => node.real_time);
  const cards = [
    models.length + nodes.length > 0 && loadCard(models, nodes),
    paced.length > 0 && realTimeCard(timeline, paced),
  ];
  return cards.some(Boolean) && section("timing", "Timing", cards);
}
