// The drawing of the array: slots, the wires between them and the local memories, with an overview beside it.

class Grid {
  static WIDTH = 840;
  static LEFT = 30;
  static COLUMN = 176;
  static GAP = 12; // at a column's left, for the wires that pass rows by
  static PITCH = 54;
  static HEIGHT = 32;
  static MEMORY = 88;

  /** `choose` is called with a statement whose slot is clicked. */
  constructor(launch, choose) {
    this.launch = launch;
    this.places = [...new Set([1, 2, 3, ...launch.statements.map((statement) => statement.slot)])].sort();
    this.slotWidth = (Grid.COLUMN - Grid.GAP) / this.places.length;
    this.height = run.machine.units * Grid.PITCH + 8;
    this.wires = [];
    const drawing = svg("svg", { viewBox: `0 0 ${Grid.WIDTH} ${this.height}`, role: "group", "aria-label": "Slots" });
    this.drawRows(drawing);
    this.drawWires(drawing);
    this.slots = launch.statements.map((statement) => this.drawSlot(drawing, statement, choose));
    this.box = byId("grid");
    this.box.replaceChildren(this.heading(), drawing);
    this.drawing = drawing;
    this.drawOverview();
  }

  columnLeft = (column) => Grid.LEFT + column * Grid.COLUMN + Grid.GAP;
  top = (row) => 12 + row * Grid.PITCH;
  middle = ({ column, slot }) => this.columnLeft(column) + (this.places.indexOf(slot) + 0.5) * this.slotWidth;

  heading() {
    const titles = [0, 1, 2, 3].map((column) => svg("text", { x: this.columnLeft(column), y: 18 }, `column ${column}`));
    return svg(
      "svg",
      { class: "heading", viewBox: `0 0 ${Grid.WIDTH} 28` },
      svg("text", { x: 8, y: 18 }, "row"),
      ...titles,
      svg("text", { x: this.columnLeft(4), y: 18 }, "local memory"),
    );
  }

  drawRows(drawing) {
    const left = this.columnLeft(4);
    for (let row = 0; row < run.machine.units; row++) {
      const y = this.top(row);
      drawing.append(svg("text", { x: Grid.LEFT - 4, y: y + 20, "text-anchor": "end" }, row));
      for (let column = 0; column < 4; column++) {
        const size = { width: Grid.COLUMN - Grid.GAP, height: Grid.HEIGHT };
        drawing.append(svg("rect", { class: "cell", x: this.columnLeft(column), y, rx: 4, ...size }));
      }
      const areas = this.launch.areas.filter((area) => area.row === row);
      const shares = new Map(areas.map((area) => [area.quarter, area]));
      const part = (kind, quarter, quarters) =>
        svg("rect", { class: kind, x: left + (quarter * Grid.MEMORY) / 4, y: y + 2, width: (quarters * Grid.MEMORY) / 4, height: 10 });
      drawing.append(part("memory", 0, 4));
      for (const area of shares.values()) {
        const kind = `range ${area.stored ? "store" : "load"} ${area.bytes > area.capacity ? "over" : ""}`;
        const quarters = Math.min(area.bytes / area.capacity, 1) * area.quarters;
        drawing.append(part("memory", area.quarter, area.quarters), part(kind, area.quarter, area.bytes && Math.max(quarters, 0.06)));
      }
      const bytes = sum([...shares.values()].map((area) => area.bytes));
      if (shares.size > 0) drawing.append(svg("text", { x: left, y: y + 27 }, `${percent(bytes, run.machine.memory)} full`));
    }
  }

  /** A value that skips rows runs down the gap beside its maker's column, and branches off to each user. */
  drawWires(drawing) {
    const trunks = new Map();
    const perColumn = [0, 0, 0, 0];
    const curve = (x0, y0, x1, y1) => `M${x0} ${y0}C${x0} ${(y0 + y1) / 2} ${x1} ${(y0 + y1) / 2} ${x1} ${y1}`;
    const trunkOf = (id, maker) => {
      if (!trunks.has(id)) trunks.set(id, { x: this.columnLeft(maker.column) - 3 - 3 * (perColumn[maker.column]++ % 3), maker, users: [] });
      return trunks.get(id);
    };
    const add = (d, maker, users, address) => {
      const path = svg("path", { class: `wire ${address ? "address" : ""}`, d });
      this.wires.push({ path, ends: [maker, ...users] });
      drawing.append(path);
    };
    for (const user of this.launch.statements) {
      user.inputs.forEach((id, place) => {
        const maker = this.launch.makers.get(id);
        if (!maker || maker === user) return;
        const [from, to, below] = [this.middle(maker), this.middle(user), this.top(maker.row) + Grid.HEIGHT];
        const address = place < user.addressing;
        if (user.row <= maker.row) return add(`M${from} ${below}C${from} ${below + 12} ${to} ${below + 12} ${to} ${below}`, maker, [user], address);
        if (user.row === maker.row + 1) return add(curve(from, below, to, this.top(user.row)), maker, [user], address);
        const trunk = trunkOf(id, maker);
        trunk.users.push(user);
        trunk.address = address;
        const y = this.top(user.row);
        add(`M${trunk.x} ${y - 12}q0 6 ${Math.sign(to - trunk.x) * 6} 6H${to - Math.sign(to - trunk.x) * 6}Q${to} ${y - 6} ${to} ${y}`, maker, [user], address);
      });
    }
    for (const { x, maker, users, address } of trunks.values()) {
      const start = curve(this.middle(maker), this.top(maker.row) + Grid.HEIGHT, x, this.top(maker.row + 1));
      add(`${start}V${this.top(users.at(-1).row) - 12}`, maker, users, address);
    }
  }

  drawSlot(drawing, statement, choose) {
    const { row, column, kind, mnemonic } = statement;
    const [x, y, width] = [this.middle(statement), this.top(row), this.slotWidth - 3];
    const fit = mnemonic.length * 7.5 > width ? { textLength: width - 4, lengthAdjust: "spacingAndGlyphs" } : {};
    const value = svg("text", { class: "value", x, y: y + 27 });
    const node = svg(
      "g",
      { class: `slot ${kind}`, role: "button", tabindex: -1, "aria-label": `${mnemonic}, row ${row}, column ${column}` },
      svg("rect", { x: x - width / 2, y, width, height: Grid.HEIGHT, rx: 4 }),
      svg("text", { x, y: y + 13, ...fit }, mnemonic),
      value,
    );
    node.onclick = () => choose(statement);
    drawing.append(node);
    return { node, value };
  }

  drawOverview() {
    const { units } = run.machine;
    const across = this.places.length + 1;
    const overview = svg("svg", { viewBox: `0 0 ${4 * across} ${units}`, preserveAspectRatio: "none" });
    const mark = (kind, x, y, width) => overview.appendChild(svg("rect", { class: kind, x: x + 0.5, y: y + 0.1, width, height: 0.8 }));
    for (let cell = 0; cell < 4 * units; cell++) mark("", (cell % 4) * across, cell >> 2, across - 1);
    for (const { index, kind, row, column, slot } of this.launch.statements) {
      this.slots[index].mark = mark(kind, column * across + this.places.indexOf(slot), row, 1);
    }
    const view = overview.appendChild(svg("rect", { class: "view", x: 0.15, width: 4 * across - 0.3 }));
    const { box } = this;
    box.onscroll = () => {
      view.setAttribute("y", (box.scrollTop / box.scrollHeight) * units);
      view.setAttribute("height", (box.clientHeight / box.scrollHeight) * units);
    };
    overview.onclick = (event) => this.centre(((event.clientY - overview.getBoundingClientRect().top) / overview.clientHeight) * units);
    byId("overview").replaceChildren(overview);
    box.scrollTop = 0;
    box.onscroll();
  }

  centre(row) {
    this.box.scrollTop = (this.top(row) / this.height) * this.drawing.clientHeight - this.box.clientHeight / 2 + 40;
  }

  /** Shows each slot's latest value, and returns the rows that are at work. */
  showCycle(cycle) {
    const rows = [];
    for (const statement of this.launch.statements) {
      const { node, value, mark } = this.slots[statement.index];
      const state = this.launch.stateOf(statement, cycle);
      const result = state?.results[0];
      const text = result === undefined ? "" : laneText(halves(result)[1], this.launch.makesFloat(statement), 3);
      if (value.textContent !== text) value.textContent = text;
      for (const part of [node, mark]) part.classList.toggle("active", Boolean(state?.active));
      if (state?.active) rows.push(statement.row);
    }
    return rows;
  }

  showChosen(chosen) {
    this.slots.forEach(({ node }, index) => {
      node.classList.toggle("chosen", index === chosen.index);
      node.tabIndex = index === chosen.index ? 0 : -1;
    });
    for (const { path, ends } of this.wires) path.classList.toggle("lit", ends.includes(chosen));
  }

  /** The nearest slot in the direction of an arrow key. */
  neighbour(from, down, right) {
    const away = (other) => [other.row - from.row, this.middle(other) - this.middle(from)];
    const ahead = this.launch.statements.filter((other) => {
      const [rows, across] = away(other);
      return down ? rows * down > 0 : rows === 0 && across * right > 0;
    });
    const distance = (other) => Math.abs(away(other)[0]) * Grid.WIDTH + Math.abs(away(other)[1]);
    return ahead.sort((a, b) => distance(a) - distance(b))[0] ?? from;
  }
}
