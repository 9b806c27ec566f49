// The timeline: tracks of boxes on a canvas, with zoom.

/** A box is {begin, cycles, hue, name}, and may be `pale` or have `bytes`. Each track is in order of time. */
function timelineTracks() {
  const { bands, launches, host, dma, array, sums } = run.timeline;
  // A span is the gap since the last one, its cycles, its phase, and for a transfer its bytes, negative for a drain.
  const unpack = (numbers, stride, describe) => {
    const boxes = [];
    for (let at = 0, end = 0; at < numbers.length; at += stride) {
      const begin = end + numbers[at];
      end = begin + numbers[at + 1];
      boxes.push({ begin, cycles: end - begin, ...describe(run.phases[numbers[at + 2]], numbers[at + 3]) });
    }
    return boxes;
  };
  const plain = (phase) => ({ hue: phase, name: phase });
  const transfer = (phase, bytes) => {
    const [hue, beside] = bytes > 0 ? ["load", "prefetch"] : ["drain", "post-drain"];
    return { hue, name: phase === "exec" ? beside : hue, bytes: Math.abs(bytes) };
  };
  const tracks = {
    [`${run.partNoun}s`]: bands.map(([begin, cycles, name]) => ({ begin, cycles, name, hue: "line" })),
    launches: [],
    host: unpack(host, 3, plain),
    DMA: unpack(dma, 4, transfer),
    array: unpack(array, 3, plain),
  };
  for (let at = 0; at < launches.length; at += 3) {
    tracks.launches.push({ begin: launches[at], cycles: launches[at + 1], hue: "line", name: `launch ${launches[at + 2]}` });
  }
  for (const summed of sums) {
    const add = (track, begin, cycles, hue, name) => track.push({ begin, cycles, hue, name, pale: true });
    add(tracks.launches, summed.begin, sum(summed.cycles), "line", `${grouped(summed.launches)} launches`);
    add(tracks.DMA, summed.begin, summed.dma, "load", "transfers");
    add(tracks.array, summed.begin, summed.array, "exec", "exec");
    run.phases.forEach((phase, index) =>
      add(tracks.host, summed.begin + sum(summed.cycles.slice(0, index)), summed.cycles[index], phase, phase),
    );
  }
  return Object.entries(tracks).map(([name, boxes]) => ({
    name,
    boxes: boxes.filter((box) => box.cycles > 0).sort((a, b) => a.begin - b.begin),
  }));
}

/** The index of the first box that ends after `cycle`. */
function firstAfter(boxes, cycle) {
  let [low, high] = [0, boxes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (boxes[middle].begin + boxes[middle].cycles > cycle) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Timeline {
  static GUTTER = 76;
  static AXIS = 28;
  static PITCH = 32;
  static SHORTEST = 40;

  constructor() {
    this.canvas = byId("timeline");
    this.tracks = timelineTracks();
    this.end = Math.max(1, ...this.tracks.map(({ boxes }) => (boxes.length ? boxes.at(-1).begin + boxes.at(-1).cycles : 0)));
    byId("summed-note").hidden = run.timeline.sums.length === 0;
    this.listen();
    this.show(0, this.end);
  }

  get width() {
    return this.canvas.clientWidth - Timeline.GUTTER;
  }

  cycleAt(event) {
    return this.from + ((event.offsetX - Timeline.GUTTER) / this.width) * this.length;
  }

  show(from, length) {
    this.length = Math.min(Math.max(length, Timeline.SHORTEST), this.end);
    this.from = clamp(from, 0, this.end - this.length);
    byId("timeline-range").textContent = `cycles ${grouped(this.from)} to ${grouped(this.from + this.length)}`;
    this.draw();
  }

  zoom(factor, around = this.from + this.length / 2) {
    const length = Math.max(this.length / factor, Timeline.SHORTEST);
    this.show(around - ((around - this.from) * length) / this.length, length);
  }

  listen() {
    const { canvas } = this;
    const move = (share) => this.show(this.from + share * this.length, this.length);
    const actions = {
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      ArrowLeft: () => move(-0.2),
      ArrowRight: () => move(0.2),
      Home: () => this.show(0, this.length),
      End: () => this.show(this.end, this.length),
      0: () => this.show(0, this.end),
    };
    byId("zoom-in").onclick = actions["+"];
    byId("zoom-out").onclick = actions["-"];
    byId("zoom-all").onclick = actions[0];
    canvas.onkeydown = (event) => {
      if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
    };
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 100), this.cycleAt(event));
    };
    canvas.ondblclick = (event) => this.zoom(4, this.cycleAt(event));
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      if (event.buttons) move(-event.movementX / this.width);
      showTip(event.buttons ? "" : this.describe(event), event);
    };
    canvas.onpointerleave = () => showTip();
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  describe(event) {
    const boxes = this.tracks[Math.floor((event.offsetY - Timeline.AXIS) / Timeline.PITCH)]?.boxes ?? [];
    const cycle = this.cycleAt(event);
    const box = boxes[firstAfter(boxes, cycle)];
    if (!box || box.begin > cycle || cycle < this.from) return "";
    const what = `${box.name}${box.bytes ? `, ${sizeOf(box.bytes)}` : ""}${box.pale ? ", summed" : ""}`;
    return `${what}\n${grouped(box.cycles)} cycles (${timeOf(box.cycles)}) from ${grouped(box.begin)}`;
  }

  draw() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const hues = ["panel", "line", "text", "muted", ...run.phases];
    const colours = Object.fromEntries(hues.map((hue) => [hue, style.getPropertyValue(`--${hue}`)]));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    this.drawAxis(pen, colours);
    this.tracks.forEach(({ name, boxes }, index) => {
      const top = Timeline.AXIS + index * Timeline.PITCH;
      pen.fillStyle = colours.panel;
      pen.fillRect(Timeline.GUTTER, top, this.width, Timeline.PITCH - 6);
      pen.fillStyle = colours.muted;
      pen.fillText(name, 0, top + 13);
      this.drawBoxes(pen, colours, boxes, top);
    });
  }

  xOf(cycle) {
    return Timeline.GUTTER + clamp((cycle - this.from) / this.length, 0, 1) * this.width;
  }

  drawAxis(pen, colours) {
    const { megahertz } = run.machine;
    const least = ((this.length / megahertz) * 110) / Math.max(this.width, 110);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
    const microseconds = (this.from + this.length) / megahertz;
    const [size, unit] = [[1e6, "s"], [1e3, "ms"], [1, "µs"]].find(([size]) => microseconds >= size) ?? [1, "µs"];
    const digits = clamp(-Math.floor(Math.log10(step / size) + 1e-9), 0, 20);
    for (let tick = Math.ceil(this.from / megahertz / step); tick * step <= microseconds; tick++) {
      const x = this.xOf(tick * step * megahertz);
      const text = `${((tick * step) / size).toFixed(digits)} ${unit}`;
      pen.fillStyle = colours.line;
      pen.fillRect(x, 6, 1, Timeline.AXIS - 6);
      pen.fillStyle = colours.muted;
      if (x + 5 + pen.measureText(text).width < this.canvas.clientWidth) pen.fillText(text, x + 5, 14);
    }
  }

  drawBoxes(pen, colours, boxes, top) {
    for (let at = firstAfter(boxes, this.from); at < boxes.length && boxes[at].begin < this.from + this.length; at++) {
      const box = boxes[at];
      const x = this.xOf(box.begin);
      const width = this.xOf(box.begin + box.cycles) - x;
      pen.globalAlpha = box.pale ? 0.4 : 1;
      pen.fillStyle = colours[box.hue];
      pen.fillRect(x, top, width > 3 ? width - 1 : width, Timeline.PITCH - 6);
      pen.globalAlpha = 1;
      if (width < 30 || pen.measureText(box.name).width > width - 10) continue;
      pen.fillStyle = box.pale || box.hue === "line" ? colours.text : box.hue === "exec" || box.hue === "conf" ? "#fff" : "#000";
      pen.fillText(box.name, x + 5, top + 13);
    }
  }
}
