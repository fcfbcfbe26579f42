// An element with `data-key` is that key's target. The arrows move among those with `data-item`.

const DIRECTIONS: Record<string, [across: number, down: number]> = {
  ArrowDown: [0, 1],
  ArrowUp: [0, -1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  j: [0, 1],
  k: [0, -1],
  h: [-1, 0],
  l: [1, 0],
};

export const SHORTCUTS = [
  ["/", "Search missions"],
  ["j k h l", "Move among rows and cards, as the arrows do"],
  ["Enter", "Open the row or the card"],
  ["1–7", "A mission's tabs"],
  ["m", "Missions"],
  ["t", "Tasks"],
  ["d", "Light or dark"],
  ["Esc", "Close a dialog, or leave a field"],
  ["?", "This list"],
];

export function onKeyDown(event: KeyboardEvent) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const focused = event.target as HTMLElement;
  if (focused.matches("input, textarea, select")) {
    if (event.key === "Escape") focused.blur();
    if (event.key !== "ArrowDown" || !focused.matches("[type=search]")) return;
  }
  const direction = DIRECTIONS[event.key];
  const keyed = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(event.key)}"]`);
  const target = direction ? neighbour(focused, direction) : keyed;
  if (!target) return;
  event.preventDefault();
  target.focus();
  if (!direction) target.click();
}

/** The nearest item in that direction, by where things are drawn. */
function neighbour(from: Element, [across, down]: [number, number]): HTMLElement | undefined {
  const items = [...document.querySelectorAll<HTMLElement>("[data-item]")];
  if (!from.matches("[data-item]")) return items[0];
  const origin = from.getBoundingClientRect();
  const distances = items.map((item) => {
    const { x, y } = item.getBoundingClientRect();
    const [dx, dy] = [x - origin.x, y - origin.y];
    const [ahead, aside] = [dx * across + dy * down, Math.abs(dx * down + dy * across)];
    return { item, distance: ahead > 4 ? ahead + 2 * aside : Number.POSITIVE_INFINITY };
  });
  return distances.filter(({ distance }) => Number.isFinite(distance)).sort((a, b) => a.distance - b.distance)[0]?.item;
}
