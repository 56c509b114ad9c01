// The page of one run.

const WARNINGS_IN_VIEW = 5;

function failureAlert(outcome) {
  return outcome?.kind === "failed" &&
    html("div", { class: "alert failure" }, html("b", {}, "The run failed"), html("pre", {}, outcome.detail));
}

function warningsAlert(warnings) {
  const list = (some) => html("ul", {}, some.map((warning) => html("li", {}, warning)));
  const rest = warnings.slice(WARNINGS_IN_VIEW);
  return warnings.length > 0 && html("div", { class: "alert" },
    html("b", {}, plural(warnings.length, "warning")),
    list(warnings.slice(0, WARNINGS_IN_VIEW)),
    rest.length > 0 && html("details", {}, html("summary", {}, `${formatCount(rest.length)} more`), list(rest)));
}

function messagesAlert(lines) {
  return lines.length > 0 && html("div", { class: "alert" },
    html("details", lines.length <= WARNINGS_IN_VIEW ? { open: true } : {},
      html("summary", {}, "Messages of the FMUs"), html("pre", {}, lines.join("\n"))));
}

function repeatSection({ command, version, models }) {
  const files = groupBy(models.filter(({ fmu, sha256 }) => fmu || sha256), ({ fmu, sha256 }) => `${sha256} ${fmu}`);
  if (!command && !version && !files.size) return null;
  const users = (group) => group.slice(0, 4).map(({ name }) => name).join(", ") +
    (group.length > 4 ? ` and ${formatCount(group.length - 4)} more` : "");
  return section("repeat", "Repeat this run", html("div", { class: "card" },
    (command || version) && html("div", { class: "command" },
      command && html("pre", {}, command), version && note(version)),
    files.size > 0 && table([...files.values()], [
      { title: "FMU", value: ([model]) => model.fmu },
      { title: "Used by", value: users },
      { title: "Exported by", value: ([model]) => model.tool },
      { title: "SHA-256", value: ([model]) => model.sha256, show: (hash) => html("code", {}, hash) },
    ])));
}

function showReport() {
  const { run, span } = DATA;
  const timeline = new Timeline(span);
  const variables = DATA.variables.map((variable) => new Series(variable, variable, span?.[1]));
  const recorded = span && [["Recorded", `${span.map((time) => formatNumber(time, 9)).join(" to ")} s`]];
  showPage({
    badges: [run.outcome && badge(run.outcome.kind, outcomeText(run.outcome))],
    facts: [
      ...run.facts,
      ...(run.estimate ? [["Estimated error", run.estimate.gist]] : []),
      ...(recorded ?? []),
      ["Rows", formatCount(DATA.rows)],
      ["Variables", formatCount(variables.length)],
    ],
    alerts: [
      failureAlert(run.outcome),
      warningsAlert([...run.warnings, ...DATA.warnings, ...nonFiniteWarnings(variables)]),
      messagesAlert(run.messages),
    ],
    sections: [
      resultsSection(timeline, variables),
      replaySection(timeline, variables),
      systemSection(),
      timingSection(timeline),
      repeatSection(run),
    ],
  });
}

showReport();
