// The page may be the answer to a POST or to the OAuth callback. Back and Reload have to fetch the link.
if (document.forms.length) history.replaceState(null, "", document.forms[0].action);

// `autofocus` would scroll a problem out of a small window.
document.querySelector("[data-focus]")?.focus({ preventScroll: true });

// A link takes one attempt at a time, so a second click would end on the page that says it has expired.
const buttons = [...document.querySelectorAll("button")];
const captions = buttons.map((button) => button.querySelector("span") ?? button);
const labels = captions.map((caption) => caption.textContent);
function showBusy(pressed) {
  buttons.forEach((button, index) => {
    button.disabled = Boolean(pressed);
    const isConnecting = button === pressed && button.name !== "options_of";
    captions[index].textContent = isConnecting ? "Connecting…" : labels[index];
  });
}
// A disabled button's value is not sent, so this waits until the browser has read the form.
addEventListener("submit", ({ target, submitter }) => {
  target.addEventListener("formdata", () => showBusy(submitter), { once: true });
});
addEventListener("pageshow", () => showBusy(undefined));

// The list of suggestions closes when one is chosen, so what that server needs is repeated under the field.
const address = document.getElementById("url");
address?.addEventListener("input", () => {
  const known = [...(address.list?.options ?? [])].find((option) => option.value === address.value);
  document.getElementById("known").textContent = known?.label ?? "";
  if (known?.hasAttribute("data-needs-options")) document.querySelector("details").open = true;
});
