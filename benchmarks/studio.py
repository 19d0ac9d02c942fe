"""How soon each of Studio's pages answers, with 2,000 flows and 10,000 runs.

    python3 benchmarks/studio.py TRODDEN

Twenty flows really run, and their rows are copied. Each run has 20 results, and the last has 2,000.
"""

import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import Request, urlopen

FLOWS, RUNS, PER_RUN, PER_AREA, TRIES = 2000, 10000, 20, 100, 15
STEPS = "  - goto: /\n" + "  - fill: { label: Note, value: Fern }\n  - expect: Notes\n" * 4
FLOW = "flow?path=flows/area-0/flow-0.flow.yaml"
PAGES = ["", "?area=flows/area-3", "?q=flow", "?result=failing", FLOW]
PAGES += [f"{FLOW}&tab={tab}" for tab in ["yaml", "playwright", "proof", "versions"]]
PAGES += ["suites", "runs", "runs?before=5000", "run?id=1", f"run?id={RUNS}"]
PAGES += ["review", "record", "create", "autopilot", "settings", "projects"]


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def path_of(number: int) -> str:
    return f"flows/area-{number // PER_AREA}/flow-{number}.flow.yaml"


def write_project(root: Path, port: int) -> None:
    files = {path_of(n): f"name: Flow {n}\ntags: [tag{n % 12}]\nsteps:\n{STEPS}" for n in range(FLOWS)}
    files["trodden.yaml"] = f"url: http://127.0.0.1:{port}\n"
    files["index.html"] = '<h1>Notes</h1><input aria-label="Note">'
    files["suites/all.suite.yaml"] = "name: All\nflows:\n" + "".join(f"  - {path_of(n)}\n" for n in range(200))
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def copy_rows(root: Path) -> None:
    with sqlite3.connect(root / ".trodden/history.sqlite") as store:
        store.executemany(
            "INSERT INTO runs SELECT ?, kind, environment, url, started, millis, totals FROM runs WHERE id = 1",
            ((run,) for run in range(2, RUNS + 1)),
        )
        store.executemany(
            "INSERT INTO results (run_id, position, environment, flow_id, worked, millis, detail)"
            " SELECT ?, ?, environment, ?, ?, millis, detail FROM results WHERE id = 1",
            (
                (run, at, path_of((run * PER_RUN + at) % FLOWS), (run + at) % 37 > 0)
                for run in range(2, RUNS + 1)
                for at in range(FLOWS if run == RUNS else PER_RUN)
            ),
        )
        store.executemany(
            "INSERT INTO versions (flow_id, number, path, state, digest, detail, text)"
            " SELECT ?1, number, ?1, state, digest, detail, text FROM versions WHERE flow_id = ?2",
            ((path_of(n), path_of(0)) for n in range(PER_RUN, FLOWS)),
        )


def measure(link: str) -> None:
    origin, token = link.split("/?token=")
    base = re.findall('<base href="(.*?)"', urlopen(link).read().decode())[0]
    for page in PAGES:
        times = []
        for _ in range(TRIES):
            began = time.perf_counter()
            urlopen(Request(origin + base + page, headers={"Authorization": f"Bearer {token}"})).read()
            times.append((time.perf_counter() - began) * 1000)
        print(f"median {statistics.median(times):4.0f} ms, slowest {max(times):4.0f} ms  /{page}")


def main(trodden: Path, root: Path) -> None:
    app = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(root)))
    threading.Thread(target=app.serve_forever, daemon=True).start()
    write_project(root, app.server_port)
    start = partial(subprocess.Popen, cwd=root, stdout=subprocess.PIPE, text=True, env=os.environ | {"HOME": str(root)})
    start([trodden, "run", *map(path_of, range(PER_RUN))]).communicate()
    copy_rows(root)
    began = time.perf_counter()
    with start([trodden, "studio", "--port", "0", "--no-open"]) as studio:
        try:
            link = re.findall(r"http://\S+", studio.stdout.readline())[0]
            print(f"ready after {time.perf_counter() - began:.1f} s")
            measure(link)
        finally:
            studio.terminate()


with tempfile.TemporaryDirectory() as folder:
    main(Path(sys.argv[1]).resolve(), Path(folder))
