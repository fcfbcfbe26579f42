// What the browser remembers for the person using it.

const ACTOR = "purrser.actor";
const THEME = "purrser.theme";

/** The name that goes into the history for what is done from this page. */
export const actor = () => localStorage.getItem(ACTOR)?.trim() || "dashboard";

export const setActor = (name: string) => localStorage.setItem(ACTOR, name);

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "system";
}

export function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}
