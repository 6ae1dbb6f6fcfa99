// Load the page again every few seconds, but not while somebody is using it.
{
  const PAUSE = 3000, PAUSE_AFTER_USE = 30000, QUIET = 120;
  let due = Date.now() + PAUSE;
  for (const kind of ["pointerdown", "keydown"]) {
    addEventListener(kind, () => { due = Date.now() + PAUSE_AFTER_USE; });
  }
  setInterval(() => {
    if (Date.now() >= due && !document.querySelector("details[open]")) {
      due = Infinity;
      location.reload();
    }
  }, 250);

  const note = document.getElementById("age");
  const age = Date.now() / 1000 - note.dataset.written;
  if (age > QUIET) {
    note.textContent = `Nothing new has come for ${Math.round(age / 60)} minutes. ` +
      "Either an iteration takes that long, or the process has been killed.";
    note.className = "warning";
  }
}
