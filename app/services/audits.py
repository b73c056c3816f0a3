"""A recording's audit, and acting on it."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cofire.app.services.access import Actor, Need
from cofire.app.services.base import Service
from cofire.app.services.loading import load_recording
from cofire.app.services.recordings import Recordings
from cofire.core.errors import InputError
from cofire.core.readers.mapping import Mapping, parse_mapping
from cofire.core.readers.saved import without_particulars
from cofire.worker.store.tables import RecordingRow

if TYPE_CHECKING:
    from cofire.core.audit import Finding


class Audits(Service):
    def get(self, actor: Actor, recording_id: str) -> list[Finding]:
        return _audit(*self._subject(actor, "view", recording_id)[:2])

    def leave_out(self, actor: Actor, recording_id: str, kind: str) -> None:
        """Read the recording again without the neurons or trials that a finding names."""
        from cofire.core.readers.selection import trial_terms

        path, numbers, mapping = self._subject(actor, "manage", recording_id)
        recording, changes = load_recording(path), {}
        for finding in _audit(path, numbers):
            if finding.kind == kind and finding.neurons:
                ids = recording.neuron[list(finding.neurons)].tolist()
                changes["drop_neurons"] = [*(mapping.drop_neurons or ()), *ids]
            elif finding.kind == kind and finding.trials:
                terms = trial_terms(recording, numbers, finding.trials)
                changes["drop_trials"] = [*(mapping.drop_trials or ()), *terms]
        self._reread(actor, recording_id, mapping.changed(changes))

    def put_back(self, actor: Actor, recording_id: str, field: str) -> None:
        """Read the recording again with the neurons or trials that this field of its mapping leaves out."""
        self._reread(actor, recording_id, self._subject(actor, "manage", recording_id)[2].changed({field: None}))

    def _reread(self, actor: Actor, recording_id: str, mapping: Mapping) -> None:
        Recordings(self.store, self.dispatcher).reimport(actor, recording_id, mapping.answers())

    def _subject(self, actor: Actor, need: Need, recording_id: str) -> tuple[Path, tuple[int, ...], Mapping]:
        """The data's file, the trials' numbers and the mapping, all of the same import."""
        with self.store.read() as session:
            row = self.open(session, actor, need, RecordingRow, recording_id)
            if not row.data:
                raise InputError("This recording has not been read yet.")
            numbers = tuple((row.report or {}).get("trial_numbers", ()))
            mapping = without_particulars(parse_mapping(row.mapping))[0]
            return self.store.files.recording(row.id) / row.data, numbers, mapping


@lru_cache(64)
def _audit(path: Path, trial_numbers: tuple[int, ...]) -> list[Finding]:
    from cofire.core.audit import audit

    return audit(load_recording(path), list(trial_numbers))
