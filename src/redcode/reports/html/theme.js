// Runs before the page is drawn, so that a chosen theme never flashes the other.
"use strict";

const THEME = "redcode-theme";
const { dataset: themed } = document.documentElement;

// A browser may forbid storage to a local file. The theme then lasts until the page is left.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

themed.theme = stored((storage) => storage.getItem(THEME)) ?? "";

addEventListener("DOMContentLoaded", () => {
  const button = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (themed.theme ? themed.theme === "dark" : system.matches);
  const label = () => (button.textContent = isDark() ? "Light" : "Dark");
  button.onclick = () => {
    themed.theme = isDark() ? "light" : "dark";
    stored((storage) => storage.setItem(THEME, themed.theme));
    label();
  };
  system.onchange = label;
  button.hidden = false;
  label();
});
