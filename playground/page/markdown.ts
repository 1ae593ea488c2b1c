import { Marked } from "marked";

const markdown = new Marked({
  gfm: true,
  renderer: {
    html: () => "",
    // Prompts hold no links or images. Should one get through, it shows as its source and does nothing.
    link: ({ raw }) => escaped(raw),
    image: ({ raw }) => escaped(raw),
  },
  walkTokens(token) {
    // After an inline <code> or <script> tag, marked would pass text through as HTML.
    if (token.type === "text") token.escaped = false;
  },
});

/** GitHub-flavoured Markdown with HTML skipped, as Cloudflare OS shows a prompt. */
export function renderMarkdown(source: string): HTMLElement {
  const node = document.createElement("div");
  node.className = "markdown";
  node.innerHTML = markdown.parse(source, { async: false });
  return node;
}

function escaped(text: string): string {
  return new Option(text).innerHTML;
}
