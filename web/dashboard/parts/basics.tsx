import type { ComponentChildren } from "preact";
import type { Envelope, Failure, Replies, VerbName } from "../../src/envelope.js";
import type { Summary } from "../sources/source.js";
import { label } from "../words.js";

type Children = { children?: ComponentChildren };

/** The style sheet gives each state's name a colour. */
export function Badge({ tone, children }: { tone: string } & Children) {
  return (
    <span class="badge" data-tone={tone}>
      {children ?? label(tone)}
    </span>
  );
}

/** The component's messages put commands between backticks. */
export const withCode = (message: string) =>
  message.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part));

export function Problem({ code, message, children }: { code: string; message: string } & Children) {
  return (
    <div class="problem" role="alert">
      <strong>{code}</strong>
      <p>{withCode(message)}</p>
      {children}
    </div>
  );
}

export function Refusal({ of }: { of: Failure | undefined }) {
  return of ? <Problem code={of.error_code} message={of.data.message} /> : null;
}

export function Empty({ title, children }: { title: string } & Children) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export const Loading = () => (
  <p class="loading" role="status">
    Loading…
  </p>
);

/** Draws a reply's data, or why there is none. */
export function shown<V extends VerbName>(
  reply: Envelope<V> | undefined,
  draw: (data: Replies[V]) => ComponentChildren,
) {
  if (!reply) return <Loading />;
  return reply.success ? draw(reply.data) : <Refusal of={reply} />;
}

/** One segment for each state that has packages, with the furthest along first. */
export function LaneBar({ summary }: { summary: Summary }) {
  const lanes = Object.entries(summary).filter(([, count]) => count > 0);
  const description = lanes.map(([lane, count]) => `${count} ${label(lane).toLowerCase()}`).join(", ") || "No packages";
  return (
    <span class="lane-bar" role="img" aria-label={description} title={description}>
      {lanes.reverse().map(([lane, count]) => (
        <span key={lane} data-tone={lane} style={{ flexGrow: count }} />
      ))}
    </span>
  );
}

/** The steps before `reached` are done. */
export function Steps({ name, steps, reached }: { name: string; steps: string[]; reached: number }) {
  return (
    <ol class="steps" aria-label={name}>
      {steps.map((step, at) => (
        <li key={step} class={at < reached ? "done" : undefined} aria-current={at === reached ? "step" : undefined}>
          {label(step)}
        </li>
      ))}
    </ol>
  );
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
      <path d="M3 3l5 4h8l5-4v11a7 7 0 0 1-7 7h-4a7 7 0 0 1-7-7z" />
      <path class="face" d="M7 13q1.5 1.6 3 0M14 13q1.5 1.6 3 0M11.3 16.6h1.4" />
    </svg>
  );
}
