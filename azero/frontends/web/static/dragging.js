// Drag a piece with the mouse or a finger. A press that does not move stays a click.

const SLACK = 6; // pixels

// `on` tells whether a cell `canLift`, and hears of its `lift` and of the cell of the `drop`.
export function allowDragging(board, on) {
  let held = null;

  const release = () => {
    held?.cell.classList.remove("lifted");
    held = null;
  };

  board.addEventListener("pointerdown", ({ target, button, clientX, clientY }) => {
    const cell = target.closest(".cell");
    if (cell && button === 0 && on.canLift(cell)) held = { cell, x: clientX, y: clientY, lifted: false };
  });
  document.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!held) return;
    const [right, down] = [clientX - held.x, clientY - held.y];
    if (!held.lifted && Math.hypot(right, down) > SLACK) {
      held.lifted = true;
      held.cell.classList.add("lifted");
      on.lift(held.cell);
    }
    held.cell.style.setProperty("--right", `${right}px`);
    held.cell.style.setProperty("--down", `${down}px`);
  });
  document.addEventListener("pointerup", ({ clientX, clientY }) => {
    const dragged = held?.lifted ? held.cell : null;
    release();
    const cell = document.elementFromPoint(clientX, clientY)?.closest(".cell");
    // Back on its own cell, the click that follows puts the piece down.
    if (dragged && cell !== dragged) on.drop(cell);
  });
  document.addEventListener("pointercancel", release);
}
