"""A stand-in for W&B's server on loopback, which can be made to hang or to refuse."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandIn(ThreadingHTTPServer):
    """Keeps each run's history as W&B does: as lines of a file, written at the given offsets."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.history, self.runs = {}, set()
        self.failure = None
        self.over = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def fail(self, how):
        """From now on, `hang` on every request, or `refuse` every connection."""
        self.failure = how
        if how == "refuse":
            self.shutdown()
            self.server_close()

    def iterations(self, run):
        return [row["iteration"] for row in self.history.get(run, [])]

    def handle_error(self, request, address):
        """A client that gives up is no news."""

    def __exit__(self, *error):
        self.over.set()
        self.shutdown()
        self.server_close()

    def answer(self, path, request):
        if path.endswith("/file_stream"):
            if chunk := request.get("files", {}).get("wandb-history.jsonl"):
                rows = self.history.setdefault(path.split("/")[-2], [])
                rows[chunk["offset"] :] = map(json.loads, chunk["content"])
            return {}
        query, variables = request.get("query", ""), request.get("variables") or {}
        project = {"id": "p", "name": "azero", "entity": {"id": "e", "name": "me"}}
        if "upsertBucket" in query:
            name = variables["name"]
            self.runs.add(name)
            bucket = {"id": name, "name": name, "displayName": name, "project": project}
            return {"data": {"upsertBucket": {"bucket": bucket}}}
        if "createRunFiles" in query:
            files = [{"name": name, "uploadUrl": f"{self.url}/up"} for name in variables["files"]]
            return {"data": {"createRunFiles": {"runID": "r", "uploadHeaders": [], "files": files}}}
        if "createArtifact(" in query:  # as if the server had its files already
            artifact = {"id": "a", "state": "COMMITTED", "artifactSequence": {}}
            return {"data": {"createArtifact": {"artifact": artifact}}}
        if "artifactType" in query:
            return {"data": {"project": None}}
        if "historyTail" in query:
            return {"data": {"model": project | {"bucket": self._resumed(variables["name"])}}}
        return {"data": {"viewer": {"id": "u", "entity": "me", "username": "me"}}}

    def _resumed(self, run):
        if run not in self.runs:
            return None
        rows = self.history.get(run, [])
        counts = {"historyLineCount": len(rows), "eventsLineCount": 0, "logLineCount": 0}
        tails = {"historyTail": json.dumps([json.dumps(row) for row in rows[-1:]])}
        texts = {"summaryMetrics": "{}", "config": "{}", "wandbConfig": '{"t": 1}'}
        return {"id": run, "name": run, "eventsTail": "[]"} | counts | tails | texts


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.failure:
            self.server.over.wait()
            return
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        request = json.loads(body) if self.command == "POST" else {}
        answer = json.dumps(self.server.answer(self.path, request)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def do_PUT(self):
        self.do_POST()

    def log_message(self, *message):
        pass
