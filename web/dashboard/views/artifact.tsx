import type { Replies } from "../../src/envelope.js";
import { useVerb } from "../hooks.js";
import { Empty, shown } from "../parts/basics.js";
import { Markdown } from "../parts/markdown.js";
import { label } from "../words.js";

export function Artifact(props: { mission: string; kind: Replies["artifact-read"]["kind"]; id?: string }) {
  const { mission, kind, id } = props;
  const reply = useVerb("artifact-read", { mission, kind, artifact_id: id });
  const draw = (content: string | null) =>
    content === null ? <Empty title={`No ${label(kind).toLowerCase()} yet`} /> : <Markdown text={content} />;
  return <>{shown(reply, ({ content }) => draw(content))}</>;
}
