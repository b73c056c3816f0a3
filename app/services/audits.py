"""A recording's audit, and acting on it."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cofire.app.services.access import Actor, Need
from cofire.app.services.base import Service
from cofire.app.services.loading import load_recording
from cofire.app.services.recordings import Recordings
from cofire.core.errors import InputError
from cofire.worker.store.tables import RecordingRow

if TYPE_CHECKING:
    from cofire.core.audit import Finding


class Audits(Service):
    def get(self, actor: Actor, recording_id: str) -> list[Finding]:
        return _audit(*self._subject(actor, "view", recording_id)[:2])

    def leave_out(self, actor: Actor, recording_id: str, kind: str) -> None:
        """Read the recording again without the neurons or trials that a finding names."""
        path, numbers, answers = self._subject(actor, "manage", recording_id)
        for finding in _audit(path, numbers):
            if finding.kind == kind and finding.neurons:
                ids = load_recording(path).neuron[list(finding.neurons)].tolist()
                answers["drop_neurons"] = [*answers.get("drop_neurons", []), *ids]
            elif finding.kind == kind and finding.trials:
                places = [str(numbers[trial] if numbers else trial + 1) for trial in finding.trials]
                answers["drop_trials"] = [*answers.get("drop_trials", []), *places]
        Recordings(self.store, self.dispatcher).reimport(actor, recording_id, answers)

    def _subject(self, actor: Actor, need: Need, recording_id: str) -> tuple[Path, tuple[int, ...], dict]:
        """The data's file, the trials' numbers and the mapping, all of the same import."""
        with self.store.read() as session:
            row = self.open(session, actor, need, RecordingRow, recording_id)
            if not row.data:
                raise InputError("This recording has not been read yet.")
            numbers = tuple((row.report or {}).get("trial_numbers", ()))
            return self.store.files.recording(row.id) / row.data, numbers, dict(row.mapping)


@lru_cache(64)
def _audit(path: Path, trial_numbers: tuple[int, ...]) -> list[Finding]:
    from cofire.core.audit import audit

    return audit(load_recording(path), list(trial_numbers))
