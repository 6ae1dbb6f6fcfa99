// Build elements. Text always goes in as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const percent = (share) => `${Math.round(100 * share)}%`;

export const stone = (side) => element("i", { className: `stone side${side}` });

// A button that is off keeps the focus, so the keyboard does not lose its place.
export function enable(button, on) {
  button.setAttribute("aria-disabled", String(!on));
}

export function onPress(button, action) {
  button.addEventListener("click", () => button.ariaDisabled !== "true" && action());
}
