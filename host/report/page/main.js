// Draws the page, and links its parts.

const timeline = new Timeline();
const player = new Player();
drawPhases();
drawRoofline();
drawParts((part) => {
  const band = run.partNoun === "layer" ? run.timeline.bands[run.parts.indexOf(part)] : run.timeline.bands.find((other) => other[2] === part.name);
  if (band) timeline.show(band[0], band[1]);
  const launch = run.launches.findIndex((other) => other.part === part.name);
  if (launch >= 0) player.open(launch);
  byId("timeline-section").scrollIntoView();
  byId("timeline").focus();
});
byId("array-section").hidden = run.launches.length === 0;
if (run.launches.length > 0) player.open(0);

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.onchange = () => timeline.draw();
byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ? dataset.theme === "dark" : systemIsDark.matches) ? "light" : "dark";
  timeline.draw();
};
