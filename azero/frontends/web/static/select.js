// Menus that keys can browse without choosing.
// A closed <select> changes at each arrow key or letter. Here Enter must confirm that.

import { element } from "./dom.js";

export const option = (value, text, more = {}) => element("option", { value, ...more }, text);

// Call `choose` with the value that the user settles on. Return a function that sets the value.
export function menu(select, choose) {
  const reminder = element("small", { hidden: true }, "Enter confirms");
  let chosen = "";
  let keyIsDown = false;

  const settle = (value) => {
    reminder.hidden = true;
    select.value = chosen = value;
  };
  const confirm = () => {
    settle(select.value);
    choose(chosen);
  };
  const cancel = () => reminder.hidden || settle(chosen);
  const noteKey = ({ key }) => {
    keyIsDown = !["Enter", "Tab", " "].includes(key);
    setTimeout(() => (keyIsDown = false));
  };

  select.after(reminder);
  select.addEventListener("keypress", noteKey);
  select.addEventListener("keydown", (event) => {
    noteKey(event);
    if (event.key === "Escape") cancel();
    if (reminder.hidden || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    confirm();
  });
  select.addEventListener("change", () => {
    if (keyIsDown) reminder.hidden = select.value === chosen;
    else confirm();
  });
  select.addEventListener("blur", cancel);
  select.addEventListener("pointerdown", cancel);

  return (value) => {
    chosen = String(value ?? "");
    if (reminder.hidden && select.value !== chosen) select.value = chosen;
  };
}
