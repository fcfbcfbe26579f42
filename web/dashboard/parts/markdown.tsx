// Mission text is untrusted. It is only ever split into tokens, and those become text nodes in
// elements named here: no HTML is made from it, and nothing that it names is fetched.

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";

/** Lexing runs on the page's own thread, so anything longer is shown plain. */
const LONGEST_RENDERED = 500_000;
const FRONTMATTER = /^\ufeff?---\r?\n(.*?)\r?\n---\r?\n/s;

export function Markdown({ text }: { text: string }) {
  return useMemo(() => {
    const frontmatter = FRONTMATTER.exec(text);
    return (
      <article class="prose">
        {frontmatter && (
          <details>
            <summary>Frontmatter</summary>
            <pre>{frontmatter[1]}</pre>
          </details>
        )}
        {rendered(text.slice(frontmatter?.[0].length ?? 0))}
      </article>
    );
  }, [text]);
}

function rendered(text: string): ComponentChildren {
  try {
    if (text.length <= LONGEST_RENDERED) return nodes(new Lexer().lex(text));
  } catch {
    // Nesting deep enough to overflow the stack.
  }
  return <pre>{text}</pre>;
}

const nodes = (tokens: Token[]): ComponentChildren[] => (tokens as MarkedToken[]).map(node);

function node(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}`, null, nodes(token.tokens));
    case "paragraph":
      return <p>{nodes(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, nodes(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.start || undefined }, nodes(token.items));
    case "list_item":
      return <li>{nodes(token.tokens)}</li>;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled />;
    case "table":
      return table(token);
    case "link":
      return link(token);
    case "text":
      return token.tokens ? nodes(token.tokens) : decoded(token.text);
    case "escape":
      return token.text;
    default:
      return <span class="inert">{token.raw}</span>;
  }
}

function link(token: Tokens.Link) {
  if (!/^https?:\/\//i.test(token.href)) return <span class="inert">{token.raw}</span>;
  return (
    <a href={token.href} title={token.href} target="_blank" rel="noopener noreferrer">
      {nodes(token.tokens)}
    </a>
  );
}

function table({ header, rows }: Tokens.Table) {
  const row = (tag: string, cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(tag, { style: { textAlign: cell.align } }, nodes(cell.tokens)))}</tr>
  );
  return (
    <div class="scrolls">
      <table>
        <thead>{row("th", header)}</thead>
        <tbody>{rows.map((cells) => row("td", cells))}</tbody>
      </table>
    </div>
  );
}

/** The parser sees one character reference at a time, and never any markup. */
function decoded(text: string): string {
  const character = (reference: string) => new DOMParser().parseFromString(reference, "text/html").body.textContent;
  return text.replace(/&#?\w+;/g, (reference) => character(reference) || " ");
}
