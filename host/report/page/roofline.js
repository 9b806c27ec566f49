// The roofline plot: each layer's rate against its multiply-adds for each byte that really crossed the link.

function drawRoofline() {
  const [width, height, left, right, top, bottom] = [576, 290, 56, 16, 12, 44];
  const { peak, link } = run.machine;
  const all = sum(run.parts.map((part) => sum(part.cycles)));
  const points = run.parts
    .filter((part) => part.macs > 0 && part.bytes > 0)
    .map((part) => ({ part, x: part.macs / part.bytes, y: part.macs / sum(part.cycles), share: sum(part.cycles) / all }))
    .sort((a, b) => b.share - a.share);
  if (points.length === 0) {
    byId("roofline").append(html("p", { class: "muted" }, "No float multiply-adds ran on the array."));
    return;
  }

  const ridge = peak / link;
  const powers = (values) => [Math.floor(Math.log10(Math.min(...values))), Math.ceil(Math.log10(Math.max(...values)))];
  const [x0, x1] = powers([ridge / 3, ridge * 3, ...points.map((point) => point.x)]);
  const [y0] = powers([peak / 10, ...points.map((point) => point.y)]);
  const y1 = Math.log10(2 * Math.max(peak, ...points.map((point) => point.y)));
  const xOf = (x) => left + ((Math.log10(x) - x0) / (x1 - x0)) * (width - left - right);
  const yOf = (y) => height - bottom - ((Math.log10(y) - y0) / (y1 - y0)) * (height - top - bottom);
  const label = (x, y, anchor, text, more = {}) => svg("text", { x, y, "text-anchor": anchor, ...more }, text);
  const plot = svg("svg", {
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": `Roofline: the peak is ${peak} multiply-adds a cycle, and the link carries ${rounded(link)} bytes`,
  });

  for (let power = x0; power <= x1; power++) {
    const x = xOf(10 ** power);
    plot.append(svg("line", { class: "rule", x1: x, x2: x, y1: top, y2: height - bottom }));
    plot.append(label(x, height - bottom + 16, "middle", rounded(10 ** power)));
  }
  for (let power = y0; power <= y1; power++) {
    const y = yOf(10 ** power);
    plot.append(svg("line", { class: "rule", x1: left, x2: width - right, y1: y, y2: y }));
    plot.append(label(left - 6, y + 4, "end", rounded(10 ** power)));
  }
  const foot = Math.max(10 ** x0, 10 ** y0 / link);
  const corners = [[foot, foot * link], [ridge, peak], [10 ** x1, peak]].map(([x, y]) => [xOf(x), yOf(y)]);
  const slope = (Math.atan2(corners[1][1] - corners[0][1], corners[1][0] - corners[0][0]) * 180) / Math.PI;
  const middle = corners[0].map((from, axis) => (from + corners[1][axis]) / 2);
  plot.append(
    svg("polyline", { class: "roof", points: corners.join(" ") }),
    label(width - right - 4, yOf(peak) - 7, "end", `float peak, ${grouped(peak)}`),
    label(0, -7, "middle", `link, ${rounded(link)} bytes a cycle`, { transform: `translate(${middle}) rotate(${slope})` }),
    label((left + width - right) / 2, height - 6, "middle", "multiply-adds for each byte moved"),
    label(-(height - bottom + top) / 2, 14, "middle", "multiply-adds a cycle", { transform: "rotate(-90)" }),
  );
  const named = [];
  for (const { part, x, y, share } of points) {
    const dot = svg("circle", { cx: xOf(x), cy: yOf(y), r: 4 + 4 * Math.sqrt(share) });
    dot.onpointermove = (event) => showTip(`${part.name}\n${rounded(y)} a cycle, ${rounded(x)} a byte`, event);
    dot.onpointerleave = () => showTip();
    plot.append(dot);
    // Names go on the longest layers, as far as there is room.
    const [across, down] = [xOf(x), yOf(y) + 21];
    const name = part.name.slice(-16);
    const free = (other) => Math.abs(other.across - across) > 4 * (other.name.length + name.length) || Math.abs(other.down - down) > 14;
    if (points.length === 1 || points.length > 12 || !named.every(free)) continue;
    named.push({ across, down, name });
    plot.append(label(across, down, "middle", name));
  }
  byId("roofline").append(plot);
}
