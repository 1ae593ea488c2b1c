const form = document.querySelector("form");
// The page may be the answer to a POST or to the OAuth callback. Back and Reload have to fetch the link.
history.replaceState(null, "", form.action);

// `autofocus` would scroll a problem out of a small window.
document.querySelector("[data-focus]")?.focus({ preventScroll: true });

// A link takes one attempt at a time, so a second click would end on the page that says it has expired.
const button = form.querySelector("button");
const label = button.textContent;
function showBusy(busy) {
  button.disabled = busy;
  button.textContent = busy ? "Connecting…" : label;
}
addEventListener("submit", () => showBusy(true));
addEventListener("pageshow", () => showBusy(false));

// The list of suggestions closes when one is chosen, so what that server needs is repeated under the field.
const address = form.elements.url;
address.addEventListener("input", () => {
  const known = [...(address.list?.options ?? [])].find((option) => option.value === address.value);
  document.getElementById("known").textContent = known?.label ?? "";
  if (known?.hasAttribute("data-needs-options")) form.querySelector("details").open = true;
});
