// The controls of the array: the choice of launch, the cycle slider, and the panel that describes one slot.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function valueRow(name, hex, isFloat) {
  if (hex === undefined) return html("tr", {}, cell(name), cell("", "number"));
  const [high, low] = halves(hex);
  const lanes = (high === 0 ? [low] : [high, low]).map((bits) => laneText(bits, isFloat, 6)).join(" | ");
  const digits = hex.padStart(16, "0");
  return html("tr", {}, cell(name), html("td", { class: "number" }, lanes, html("small", {}, `${digits.slice(0, 8)}_${digits.slice(8)}`)));
}

class Player {
  constructor() {
    this.slider = byId("cycle");
    const chips = run.machine.chips > 1;
    for (const { part, number, chip } of run.launches) {
      byId("launch").append(html("option", {}, `${part}, launch ${number}${chips ? `, chip ${chip}` : ""}`));
    }
    byId("launch").onchange = (event) => this.open(event.target.selectedIndex);
    byId("play").onclick = () => this.play(!this.timer);
    this.slider.oninput = () => this.showCycle(true);
    byId("grid").onkeydown = (event) => {
      if (!Object.hasOwn(ARROWS, event.key) || !this.chosen) return;
      event.preventDefault();
      this.choose(this.grid.neighbour(this.chosen, ...ARROWS[event.key]));
      this.grid.slots[this.chosen.index].node.focus();
    };
  }

  open(index) {
    this.play(false);
    byId("launch").selectedIndex = index;
    const launch = (this.launch = new RecordedLaunch(run.launches[index]));
    this.grid = new Grid(launch, (statement) => this.choose(statement));
    const mapping = run.parts.find((part) => part.name === launch.part)?.mapping;
    const shown = launch.count
      ? `The slider follows iterations ${run.firstIteration} to ${run.firstIteration + launch.count - 1}.`
      : "Its values were not recorded.";
    byId("launch-summary").textContent =
      `${mapping ? `${mapping}. ` : ""}${launch.rows} rows, ${grouped(launch.iterations)} iterations. ${shown}`;
    byId("player").hidden = launch.count === 0;
    // It opens on the first float operation, a few rows on, where there is something to see.
    const floats = launch.statements.filter((statement) => statement.kind === "float" && statement.seen.length > 0);
    const first = floats.find((statement) => statement.row >= floats[0].row + 2) ?? floats[0] ?? launch.statements[0];
    if (launch.count > 0) {
      Object.assign(this.slider, { min: launch.firstCycle, max: launch.lastCycle });
      this.slider.value = launch.origin + first.delay + run.cyclesPerIteration;
    }
    this.chosen = undefined;
    this.showCycle(false);
    if (first) this.choose(first);
  }

  play(on) {
    const { slider } = this;
    clearInterval(this.timer);
    if (on && slider.value === slider.max) slider.value = slider.min;
    const advance = () => {
      slider.stepUp();
      this.showCycle(true);
      if (slider.value === slider.max) this.play(false);
    };
    this.timer = on ? setInterval(advance, 60) : undefined;
    byId("play").textContent = on ? "Pause" : "Play";
  }

  showCycle(follow) {
    const rows = this.grid.showCycle(this.slider.valueAsNumber);
    byId("cycle-text").textContent = `cycle ${grouped(this.slider.valueAsNumber)}`;
    if (follow && rows.length > 0) this.grid.centre(Math.max(rows[0], rows.at(-1) - 2));
    this.describe();
  }

  choose(statement) {
    this.chosen = statement;
    this.grid.showChosen(statement);
    this.describe();
  }

  describe() {
    const { launch, chosen } = this;
    const panel = byId("slot");
    if (!chosen) return panel.replaceChildren();
    const now = launch.stateOf(chosen, this.slider.valueAsNumber);
    // A slot that the values have yet to reach shows its first iteration.
    const state = now ?? launch.stateOf(chosen, launch.origin + chosen.delay);
    const when = state ? `\niteration ${run.firstIteration + state.step}, ${now ? "at" : "due at"} cycle ${grouped(state.cycle)}` : "";
    const rows = chosen.inputs.map((id, place) =>
      valueRow(launch.names[id], state && launch.inputOf(chosen, state, place), launch.floats.has(id)),
    );
    if (state && (chosen.kind === "load" || chosen.kind === "store")) rows.push(valueRow("address", state.operands[0], false));
    chosen.results.forEach((id, place) => rows.push(valueRow(`→ ${launch.names[id]}`, state?.results[place], launch.floats.has(id))));
    panel.replaceChildren(
      html("h3", {}, chosen.mnemonic),
      html("p", { class: "muted place" }, `row ${chosen.row}, column ${chosen.column}${when}`),
      html("table", {}, ...rows),
    );
    if (chosen.kind === "store" && state?.results.length === 0) panel.append(html("p", {}, "Its condition was false."));
    if (chosen.source) panel.append(html("h3", { title: chosen.source[0] }, chosen.source[0].split("/").at(-1)), html("pre", {}, chosen.source[1].trim()));
    const areas = launch.areas.filter((area) => area.row === chosen.row);
    if (areas.length > 0) panel.append(html("h3", {}, "This row's memory"));
    for (const { bytes, capacity, text } of areas) {
      panel.append(html("p", {}, `${grouped(bytes)} of ${grouped(capacity)} bytes`, html("small", {}, text)));
    }
  }
}
