// One recorded launch: its statements, and the values that they had. Values are 64-bit hexadecimal text.

const halves = (hex) => [hex.slice(0, -8), hex.slice(-8)].map((digits) => parseInt(digits || "0", 16));
const floatOf = (bits) => new Float32Array(Uint32Array.of(bits).buffer)[0];

function laneText(bits, isFloat, digits) {
  if (isFloat) {
    const value = floatOf(bits);
    const plain = value === 0 || !Number.isFinite(value) || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6);
    return plain ? String(Number(value.toPrecision(digits))) : value.toExponential(digits - 3);
  }
  return Math.abs(bits | 0) < 1e6 ? String(bits | 0) : `${bits.toString(16)}`.padStart(8, "0");
}

class RecordedLaunch {
  constructor(launch) {
    const program = run.programs[launch.program];
    Object.assign(this, launch, { rows: program.rows, names: program.names });
    this.statements = program.statements.map(
      ([row, column, slot, kind, mnemonic, delay, inputs, addressing, results, source], index) => {
        return { index, row, column, slot, kind, mnemonic, delay, inputs, addressing, results, source, seen: [] };
      },
    );
    this.areas = program.areas.map(([row, quarter, quarters, stored, text], index) => {
      const capacity = (run.machine.memory / 4) * quarters;
      return { row, quarter, quarters, stored, text, capacity, bytes: launch.ranges[index] };
    });
    this.constants = new Map(launch.constants.split(" ").map((entry) => entry.split("=")));
    this.makers = new Map(this.statements.flatMap((statement) => statement.results.map((id) => [id, statement])));
    // Nothing says what type a value has, but float operations read and make floats.
    const floats = this.statements.filter((statement) => statement.kind === "float");
    this.floats = new Set(floats.flatMap((statement) => [...statement.inputs, ...statement.results]));
    this.readValues(launch.values);
  }

  readValues(text) {
    const traced = this.statements.filter(({ row }) => row >= run.rows[0] && row <= run.rows[1]);
    const words = (list) => list && list.split(" ");
    text.split(",").slice(0, -1).forEach((entry, index) => {
      const [results, operands] = entry.split("/");
      traced[index % traced.length].seen.push({ results: words(results) || [], operands: words(operands) });
    });
    this.count = traced[0]?.seen.length ?? 0;
    if (this.count === 0) return;
    const delays = traced.map((statement) => statement.delay);
    this.origin = this.start + run.firstIteration * run.cyclesPerIteration;
    this.firstCycle = this.origin + Math.min(...delays);
    this.lastCycle = this.origin + Math.max(...delays) + (this.count - 1) * run.cyclesPerIteration;
  }

  /** What a statement did last, up to `cycle`: nothing before the window, and not `active` after it. */
  stateOf(statement, cycle) {
    const step = Math.floor((cycle - this.origin - statement.delay) / run.cyclesPerIteration);
    if (statement.seen.length === 0 || step < 0) return undefined;
    const last = Math.min(step, this.count - 1);
    const at = this.origin + statement.delay + last * run.cyclesPerIteration;
    return { step: last, cycle: at, active: step === last, ...statement.seen[last] };
  }

  /** The value of a statement's input, by its place among them. */
  inputOf(statement, state, place) {
    if (state.operands && statement.kind !== "load" && statement.kind !== "store") return state.operands[place];
    const id = statement.inputs[place];
    const maker = this.makers.get(id);
    return maker ? maker.seen[state.step]?.results[maker.results.indexOf(id)] : this.constants.get(String(id));
  }

  /** Whether what a statement makes or stores is a float. */
  makesFloat(statement) {
    return this.floats.has(statement.kind === "store" ? statement.inputs[statement.addressing] : statement.results[0]);
  }
}
