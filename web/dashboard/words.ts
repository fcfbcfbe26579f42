const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** `for_review` and `DecisionOpened` become `For review` and `Decision opened`. */
export function label(name: string): string {
  return capitalized(
    name
      .replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4")
      .replace(/[_-]/g, " ")
      .toLowerCase(),
  );
}

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const counted = (count: number, noun: string) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const momentOf = (time: string | null | undefined) => formatted(moment, time);
export const dayOf = (time: string | null | undefined) => formatted(day, time);

/** A time that another program wrote may be no time at all. */
function formatted(format: Intl.DateTimeFormat, time: string | null | undefined): string {
  const parsed = Date.parse(time ?? "");
  return Number.isNaN(parsed) ? (time ?? "") : format.format(parsed);
}

export function sizeOf(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB"][power]}`;
}
