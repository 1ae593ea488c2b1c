// A result as a person reads it: its text, its pictures, each call of a batch, or how far it has come.
import type { Block, Result } from "./api.ts";
import { element } from "./dom.ts";

/** Laying out megabytes of text would freeze the page. */
const SHOWN_CHARACTERS = 20_000;

export function renderResult(result: Result): HTMLElement {
  const { status, text, message, isError, content = [], results } = result;
  const paragraph = (words: string) => {
    const node = preformatted(words);
    node.classList.toggle("problem", isError === true || status === "failed");
    return node;
  };
  const node = element("div", { className: "result" });
  if (!content.some((block) => block?.type === "image"))
    node.append(paragraph(text || message || "(no text)"));
  else {
    // Text may speak of "the image above", so the blocks keep their order.
    for (const block of content) {
      if (block?.type === "text") node.append(paragraph(String(block.text)));
      if (block?.type === "image") node.append(picture(block));
    }
  }
  if (results)
    node.append(element("ol", {}, ...results.map((each) => element("li", {}, renderResult(each)))));
  return node;
}

export function renderProgress({ progress: reported }: Result): HTMLElement[] {
  const bar = element("progress", { ariaLabel: "Progress" });
  if (!reported) return [bar];
  const { progress, total, message = "" } = reported;
  if (total && total > 0) Object.assign(bar, { max: total, value: progress });
  return [bar, element("small", {}, `${progress}${total ? ` of ${total}` : ""} done. ${message}`)];
}

export function preformatted(text: string): HTMLElement {
  const hidden = text.length - SHOWN_CHARACTERS;
  const note = hidden > 0 ? `\n… The Gadget receives ${hidden.toLocaleString("en")} more characters.` : "";
  return element("pre", {}, text.slice(0, SHOWN_CHARACTERS) + note);
}

function picture({ mimeType, data }: Block): HTMLElement {
  return element("img", { src: `data:${mimeType};base64,${data}`, alt: "The tool's picture" });
}
