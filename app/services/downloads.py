"""The files that `cofire fit` writes, for a run on the server."""

import io
import json
from pathlib import Path
from typing import IO

from cofire.app.services.access import Actor, NotFound
from cofire.app.services.base import Service
from cofire.app.services.runs import load_recording, load_result
from cofire.worker.store.files import writing
from cofire.worker.store.tables import RunRow

FILES = ("membership.csv", "summary.json", "result.npz")


class Downloads(Service):
    def file(self, actor: Actor, run_id: str, name: str) -> Path | IO[bytes]:
        import numpy as np

        from cofire.core import outputs

        run = self.look(actor, "view", RunRow, run_id)
        if name not in FILES:
            raise NotFound(f"A run's files are {', '.join(FILES)}.")
        result = load_result(self.store, run)
        if name == "summary.json":
            return io.BytesIO(json.dumps(outputs.summary(result), indent=2, ensure_ascii=False).encode() + b"\n")
        if name == "membership.csv":
            recording = load_recording(self.store.files.recording(run.recording_id) / run.data)
            return io.BytesIO(outputs.to_csv(outputs.membership_table(result, recording.metadata)).encode())
        path = self.store.files.run(run.id) / f"export-{run.result}"
        if not path.exists():
            with writing(path) as partial, partial.open("wb") as file:
                np.savez(file, allow_pickle=False, **outputs.result_arrays(result))
        return path
