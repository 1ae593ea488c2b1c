// Opens the playground in Chromium, with what a person does there.
import { startPlayground } from "../../playground/server.mjs";
import { newPage, pickerControls } from "./browser.mjs";

/** `options` are those of a browser context, and the playground's `port`. */
export async function openPlayground(t, browser, { port, ...options } = {}) {
  const playground = await startPlayground({ port });
  const page = await newPage(t, browser, { viewport: { width: 1280, height: 800 }, ...options });
  t.after(() => playground.stop());
  await page.goto(playground.url);
  return { playground, ...playgroundControls(page) };
}

export function playgroundControls(page) {
  const press = (name) => page.getByRole("button", { name }).click();
  const menu = page.getByLabel("Tool", { exact: true });
  const picker = pickerControls(page.frameLocator("iframe"));
  const cards = page.getByRole("article");

  /** Returns the Worker's page that `control` opens in a new tab. */
  async function follow(control) {
    const [opened] = await Promise.all([page.context().waitForEvent("page"), control.click()]);
    await opened.waitForLoadState();
    return opened;
  }
  const openConnectPage = () => follow(page.getByRole("link", { name: "Any MCP server" }));

  return {
    page,
    press,
    menu,
    cards,
    follow,
    openConnectPage,
    picker,
    received: () => page.locator("#received li").allTextContents(),
    async connect(url, fields) {
      await submit(await openConnectPage(), { url, ...fields });
      await page.bringToFront();
    },
    /** Grants all tools, with any limits and permissions that have been set. */
    async grant() {
      await picker.check("All tools");
      await press(/^Grant$/);
      await menu.waitFor();
    },
    async send(tool, args) {
      await menu.selectOption(tool);
      if (args) await page.getByLabel("Arguments").fill(args);
      await press(/^Call$/);
      await page.locator('#call[aria-busy="true"]').waitFor({ state: "detached" });
    },
    /** The first card, once its badge reads `state`. That is the newest, unless an older one waits. */
    async newest(state) {
      await cards.first().getByText(state, { exact: true }).waitFor();
      return cards.first();
    },
  };
}

/** Fills in a connect page, folded fields too, and sends it. */
export async function submit(connectPage, fields) {
  await connectPage.locator("form").evaluate((form, values) => {
    for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
    form.requestSubmit();
  }, fields);
}
