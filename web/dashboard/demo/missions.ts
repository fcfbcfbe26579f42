// The story of the demo project: a library's lending service.

export interface Story {
  name: string;
  purpose: string;
  /** Each package's title, the numbers of those it needs, and the state that it has reached. */
  packages: [title: string, needs: number[], state: string][];
  /** How far the design got, if it stopped before the packages. */
  stopsAfter?: "specify" | "plan";
  decisions?: [question: string, options: string[], answer?: string][];
  findings?: [severity: string, category: string, summary: string][];
}

export const STORIES: Story[] = [
  {
    name: "catalogue-import",
    purpose: "Load the old catalogue, so that no book has to be typed in twice.",
    packages: [
      ["Read the export files", [], "done"],
      ["Merge duplicate records", [1], "done"],
      ["Report what was skipped", [2], "done"],
    ],
    findings: [],
  },
  {
    name: "overdue-reminders",
    purpose: "Remind readers before a loan is due, and once after.",
    packages: [
      ["Find loans that fall due", [], "approved"],
      ["Write the reminder messages", [], "approved"],
      ["Send each reminder once", [1, 2], "approved"],
    ],
    findings: [["low", "wording", "The spec says both “reader” and “member”."]],
  },
  {
    name: "faster-search",
    purpose: "Answer a search of the catalogue while the reader is still typing.",
    packages: [
      ["Index titles and authors", [], "approved"],
      ["Tolerate misspellings", [1], "in_progress"],
      ["Rank books on the shelf first", [1], "blocked"],
      ["Suggest while typing", [2, 3], "planned"],
    ],
    findings: [["high", "coverage", "No package measures how long a search takes."]],
  },
  {
    name: "reading-room-bookings",
    purpose: "Let a reader book a desk in the reading room.",
    packages: [["Book a desk for a morning or an afternoon", [], "planned"]],
    stopsAfter: "plan",
    decisions: [["How far ahead may a desk be booked?", ["One week", "One month"]]],
  },
  {
    name: "self-service-returns",
    purpose: "Take books back at a kiosk when the desk is closed.",
    packages: [["Scan a book and end its loan", [], "planned"]],
    stopsAfter: "specify",
  },
  {
    name: "holds-and-waiting-lists",
    purpose: "Let a reader reserve a book that is out, and tell them when it is their turn.",
    packages: [
      ["Store holds in a fair queue", [], "done"],
      ["Place and cancel a hold", [1], "approved"],
      ["Set a returned copy aside", [1], "approved"],
      ["Show a reader their place in line", [2], "for_review"],
      ["Tell the reader it has arrived", [2, 3], "in_progress"],
      ["Expire holds that nobody collects", [3], "in_progress"],
      ["Print the morning pick list", [1], "in_review"],
      ["Pause holds during a holiday", [4, 5], "planned"],
      ["Write the guide for the desk", [5, 6, 7], "planned"],
    ],
    decisions: [
      ["May a reader hold a book that is on the shelf?", ["Yes", "No"], "Yes"],
      ["How long does a copy wait on the hold shelf?", ["Three days", "Seven days", "Until the next reader asks"]],
      ["Does a hold stop the current loan from being renewed?", ["Always", "Only after one renewal"]],
    ],
    findings: [
      ["medium", "ambiguity", "“Fair” is not defined for two holds placed in the same second."],
      ["low", "coverage", "Nothing says what happens to a hold when the last copy is lost."],
    ],
  },
];
