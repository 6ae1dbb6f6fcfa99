// Ask the server. It keeps no game, so every question carries the moves.

const POLL_MS = 500;
let unanswered = 0;

async function request(route, question, signal) {
  const body = question && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(question) };
  let response, answer;
  try {
    response = await fetch(`api/${route}`, { ...body, signal });
    answer = await response.json();
  } catch {
    throw new Error("The server does not answer. Is azero play still running?");
  }
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Aborting `signal` drops the question, and the server then stops its search.
export async function ask(route, question, signal) {
  unanswered += 1;
  try {
    return await request(route, question, signal);
  } finally {
    unanswered -= 1;
  }
}

export function about({ game, board, start, deal, moves, marks }, ply, player) {
  const position = moves.slice(0, ply).join(" ") || "-";
  return { game, board, start, deal, position, marks: ply === moves.length ? marks : [], player };
}

// For as long as the page lives, tell `show` what holds the answers up, or null.
export async function watchDelays(show) {
  const { delay } = unanswered ? await request("delay").catch(() => ({})) : {};
  show((unanswered && delay) || null);
  setTimeout(watchDelays, POLL_MS, show);
}
