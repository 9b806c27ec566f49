// The run's data, and what every chart uses. Names reach the page only as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const groups = new Intl.NumberFormat("en-US");
const grouped = (number) => groups.format(Math.round(number));
const percent = (part, whole) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
const rounded = (number) => String(Number(number.toPrecision(3)));

/** Three digits, in the largest unit that keeps them at 1 or above. */
function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  return `${rounded(value)} ${units[unit]}`;
}
const timeOf = (cycles) => scaled((cycles * 1000) / run.machine.megahertz, ["ns", "µs", "ms", "s"]);
const sizeOf = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB"]);

/** Shows `text` beside the pointer, or hides the tip if there is none. */
function showTip(text, event) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${clamp(event.clientY + 16, 0, innerHeight - tip.offsetHeight)}px`;
}
