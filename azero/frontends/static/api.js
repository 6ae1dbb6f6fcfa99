// Ask the server. It keeps no game, so every question carries the moves.

export async function ask(route, question) {
  const options = question && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(question),
  };
  let response, answer;
  try {
    response = await fetch(`api/${route}`, options);
    answer = await response.json();
  } catch {
    throw new Error("The server does not answer. Is azero play still running?");
  }
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function about({ game, board, moves }, ply, player) {
  return { game, board, position: moves.slice(0, ply).join(" ") || "-", player };
}
