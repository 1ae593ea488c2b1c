// Opens a Worker's picker in the playground's copy of the host's sandbox, and checks pages with axe.
import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";
import { build } from "esbuild";
import { ROOT } from "../../harness/index.mjs";
import { serve, until } from "./fixtures.mjs";

const DIALOG_WIDTH = 760;
const DIALOG_COLOURS = { light: "#fcfcfb", dark: "#050509" };
export const THEMES = Object.keys(DIALOG_COLOURS);

/** A module of the playground's page as a script that defines the global `name`. */
export async function pageScript(file, name) {
  const entryPoints = [join(ROOT, "playground/page", file)];
  return (await build({ entryPoints, bundle: true, globalName: name, write: false })).outputFiles[0].text;
}

/** A page that fails the test if it throws or breaks its content security policy. */
export async function newPage(t, browser, options) {
  const context = await browser.newContext(options);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on(
    "console",
    (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
  );
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return context.newPage();
}

/** `beforeCall` may delay or fail a call of the Worker. */
export async function openPicker(
  t,
  { browser, rig, account, proposed, theme = "light", width = DIALOG_WIDTH, height = 900, beforeCall },
) {
  const page = await newPage(t, browser, { colorScheme: theme, viewport: { width, height } });
  const uiCalls = [];
  await page.exposeFunction("callUi", async (method, args) => {
    uiCalls.push(method);
    await beforeCall?.(method);
    return rig.configurator(account, method, ...args);
  });
  await page.setContent(`<html style="color-scheme: ${theme}; background: ${DIALOG_COLOURS[theme]}">
    <body style="margin: 0"><div id="dialog" style="padding: 20px"></div><button disabled>Add</button>`);
  await page.addScriptTag({ content: await pageScript("frame.ts", "host") });
  await page.evaluate(
    (options) => {
      const onReady = (ready) => (document.querySelector("button").disabled = !ready);
      const { host, callUi } = globalThis;
      globalThis.picker = host.mountPicker(document.querySelector("#dialog"), {
        ...options,
        callUi,
        onReady,
      });
    },
    {
      html: await rig.configurator(account, "iframeHtml"),
      proposed: proposed ? { resourceUrl: proposed, resourceUrlPattern: "https://*" } : null,
    },
  );
  const frame = await (await page.waitForSelector("iframe")).contentFrame();
  const controls = pickerControls(frame);
  const ready = (wanted = true) => page.locator(wanted ? "button:enabled" : "button:disabled").waitFor();
  const collect = () => page.evaluate(() => globalThis.picker.collect());
  return {
    ...controls,
    page,
    frame,
    uiCalls,
    ready,
    collect,
    /** Presses the host's button: returns the URL that the picker gives and a binding made from it. */
    async grant() {
      await ready();
      const url = await collect();
      return { url, binding: await rig.bind(account, url) };
    },
    async assertAccessible() {
      await controls.settled();
      // The frame is transparent and axe cannot see through it, so it is given the dialog's colour.
      await frame.evaluate(
        (colour) => void (document.documentElement.style.background = colour),
        DIALOG_COLOURS[theme],
      );
      await assertAccessible(frame);
    },
  };
}

export function pickerControls(frame) {
  const button = (name) => frame.getByRole("button", { name });
  const row = (name) =>
    frame.getByRole("row").filter({ has: frame.locator(`.name code:text-is("${name}")`) });
  /** Waits until the Worker has answered for the latest change. */
  const settled = () => frame.locator('#editor[aria-busy="true"]').waitFor({ state: "detached" });
  return {
    button,
    settled,
    async check(name) {
      const control = frame.getByLabel(name);
      // The host resizes the frame a moment after its content appears, and until then a pointer may miss it.
      const isUnderPointer = () => control.hover().then(() => control.evaluate((it) => it.matches(":hover")));
      await until(isUnderPointer, `the pointer reaches ${name}`);
      await control.check();
      await settled();
    },
    async find(query) {
      await frame.getByRole("searchbox").fill(query);
      await settled();
    },
    rows: frame.getByRole("grid").getByRole("row"),
    row,
    /** `permission` is `"ask"`, `"rule"` or `"read"`. The tool's row must be drawn. */
    permit: (name, permission) => row(name).getByRole("combobox").selectOption(permission),
    search: frame.getByRole("searchbox"),
    chooseServer: (id) => frame.getByRole("combobox", { name: "Server" }).selectOption(id),
    shows: (text) => frame.getByText(text).first().waitFor(),
    text: (id) => frame.locator(`#${id}`).textContent(),
    async limit(argument, ...values) {
      await button("Limit to…").click();
      await button(new RegExp(`^${argument} `)).click();
      const field = frame.getByLabel(`Value for ${argument}`);
      for (const [index, value] of values.entries()) {
        if (index) await field.press("Enter");
        await field.fill(value);
      }
      await settled();
    },
  };
}

export async function assertAccessible(pageOrFrame) {
  await pageOrFrame.evaluate(axe.source);
  const { violations, passes } = await pageOrFrame.evaluate(() => globalThis.axe.run({ iframes: false }));
  assert.deepEqual(
    violations.map(({ id, nodes }) => ({
      id,
      nodes: nodes.map((node) => `${node.html} ${node.failureSummary}`),
    })),
    [],
  );
  assert.ok(
    passes.some(({ id }) => id === "color-contrast"),
    "axe checked the contrast",
  );
}

/** The picker of a new account on a server with these tools, with All tools chosen. */
export async function openOnAllTools(t, tools, setup) {
  const server = await serve(t, { name: "Sample", tools });
  const account = await setup.rig.connect(server.url);
  const picker = await openPicker(t, { ...setup, account });
  await picker.check("All tools");
  return { ...picker, server, account };
}
