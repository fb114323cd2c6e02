const slides = [...document.querySelectorAll(".slide")];
const steps = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, Enter: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Backspace: -1, Home: -Infinity, End: Infinity };
let current = 0;

function show(index) {
  current = Math.max(0, Math.min(slides.length - 1, index));
  slides.forEach((slide, at) => slide.classList.toggle("current", at === current));
  history.replaceState(null, "", `#${current + 1}`);
}
const follow = () => show((parseInt(location.hash.slice(1), 10) || 1) - 1);
const fit = () => document.body.style.setProperty("--scale", Math.min(innerWidth / 960, innerHeight / 540));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in steps) show(current + steps[event.key]);
  else if (event.key === "n") document.body.classList.toggle("noted");
  else if (event.key === "f") document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  else return;
  event.preventDefault();
});
addEventListener("click", (event) => {
  if (getSelection().isCollapsed && !event.target.closest("aside")) show(current + (event.clientX < innerWidth / 3 ? -1 : 1));
});
addEventListener("hashchange", follow);
addEventListener("resize", fit);
document.body.classList.add("presenting");
fit();
follow();
