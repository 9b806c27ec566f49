// The tables of cycles: by phase, and by layer or region.

const PHASE_MEANINGS = {
  conf: "configuration",
  regv: "constants",
  range: "ranges",
  load: "inputs",
  exec: "the array runs",
  drain: "results",
  host: "the host's work",
};

const cell = (text, kind = "") => html("td", { class: kind }, text);

/** A bar of the phases, as long as their sum is of `longest`. */
function phaseBar(cycles, longest) {
  const pieces = run.phases.map((phase, index) =>
    html("span", {
      style: `--hue: var(--${phase}); flex: ${cycles[index]} 0 0`,
      title: `${phase}: ${grouped(cycles[index])} cycles`,
    }),
  );
  const width = (100 * sum(cycles)) / Math.max(longest, 1);
  return cell(html("div", { class: "bar", style: `width: ${width}%` }, ...pieces), "wide");
}

function drawPhases() {
  const { cycles } = run.total;
  const rows = run.phases.map((phase, index) =>
    html(
      "tr",
      {},
      html("td", {}, html("span", { class: "key", style: `--hue: var(--${phase})` }), phase),
      cell(PHASE_MEANINGS[phase], "muted meaning"),
      phaseBar(cycles.map((count, other) => (other === index ? count : 0)), Math.max(...cycles)),
      cell(grouped(cycles[index]), "number"),
      cell(percent(cycles[index], sum(cycles)), "number"),
    ),
  );
  const total = [cell("total"), cell("", "meaning"), cell(""), cell(grouped(sum(cycles)), "number"), cell("")];
  byId("phases").append(html("tbody", {}, ...rows, html("tr", {}, ...total)));
}

/** `choose` is called with a part whose name is clicked. */
function drawParts(choose) {
  const totals = run.parts.map((part) => sum(part.cycles));
  const longest = totals.reduce((a, b) => Math.max(a, b), 0);
  const all = sum(totals);
  const rows = run.parts.map((part, index) => {
    const name = html("button", { type: "button", class: "name", title: part.name }, part.name);
    name.onclick = () => choose(part);
    const useful = part.launches > 0 && part.macs > 0;
    return html(
      "tr",
      {},
      cell(name),
      cell(part.op, "muted"),
      phaseBar(part.cycles, longest),
      cell(grouped(totals[index]), "number"),
      cell(percent(totals[index], all), "number"),
      cell(useful ? percent(part.atPeak || part.macs / run.machine.peak, totals[index]) : "", "number"),
      cell(part.launches > 0 ? part.bound : "on the host", "muted"),
    );
  });
  const headings = [run.partNoun, "", "phases", "cycles", "share", "of peak", "bound"].map((text, index) =>
    html("th", { scope: "col", class: index >= 3 && index <= 5 ? "number" : "" }, text),
  );
  const body = html("tbody");
  const arrange = () => {
    const order = [...rows.keys()];
    if (byId("longest-first").checked) order.sort((a, b) => totals[b] - totals[a]);
    for (const index of order) body.append(rows[index]);
  };
  arrange();
  byId("longest-first").onchange = arrange;
  byId("parts").append(html("thead", {}, html("tr", {}, ...headings)), body);
  byId("parts-heading").textContent = `Cycles by ${run.partNoun}${run.batch === null ? "" : `, in batch ${run.batch}`}`;
  byId("parts-section").hidden = run.parts.length < 2;
}
