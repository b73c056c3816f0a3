"""From a press of Fit on the demo to its first trace on screen, and to its verdict. Kernels are compiled first."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from clients import browser_page
from servers import Server

ROUNDS = 5


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, browser_page() as page:
        demo = server.services.recordings.demo(server.actor).id
        server.run(demo, seed=1)
        traces, verdicts = [], []
        for _ in range(ROUNDS):
            page.goto(f"{server.url}/recordings/{demo}")
            page.wait_for_selector("figure[aria-busy=false]")
            began = time.perf_counter()
            page.click("#fit")
            page.wait_for_function("document.querySelector('[data-name=log-posterior] .js-line')")
            traces.append(time.perf_counter() - began)
            page.wait_for_function("document.querySelector('#run-verdict .good')")
            verdicts.append(time.perf_counter() - began)
        for name, found in (("first trace", traces), ("converged", verdicts)):
            print(f"{name}: median {statistics.median(found):.2f} s, slowest {max(found):.2f} s")
        print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
