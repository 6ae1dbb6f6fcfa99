// Build elements. Text always goes in as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const percent = (share) => `${Math.round(100 * share)}%`;

export const stone = (side) => element("i", { className: `stone side${side}` });

// A button that is off keeps the focus, so the keyboard does not lose its place.
export function enable(button, on) {
  button.setAttribute("aria-disabled", String(!on));
}

// Make a click handler that takes a double click for one.
export const once = (action) => (event) => event.detail < 2 && action();

// Show `text` in an element, which is hidden while there is none.
export function note(target, text) {
  target.hidden = !text;
  if (target.textContent !== (text ?? "")) target.textContent = text ?? "";
}
