"""What the services tell pages and REST clients. Times are seconds since the epoch."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Sharing = Literal["private", "lab"]


class Info(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class UploadInfo(Info):
    id: str
    name: str
    size: int
    received: int = Field(description="Bytes that are safely stored. Send the next chunk from here.")
    chunk_bytes: int = Field(description="A good size for one chunk.")


class RecordingInfo(Info):
    id: str
    name: str
    owner: str
    created: float
    state: Literal["importing", "needs answers", "ready", "failed"]
    progress: float
    doing: str
    error: str = Field(description="Why the last import failed. A recording that was read before stays as it was.")
    files: dict[str, str] = Field(description="File names by role: main, events, metadata.")
    mapping: dict[str, Any]
    version: str | None = Field(description="Changes with each import.")
    neurons: int = 0
    trials: int = 0
    bins: int = 0
    conditions: int = 0
    replicates: bool = Field(False, description="Whether the rows are profiles, and the trials their replicates.")
    simulated: bool = False
    sharing: Sharing
    has_link: bool
    can_edit: bool
    can_manage: bool
    bytes: int


class ClusterName(Info):
    name: str = ""
    note: str = ""


class RunInfo(Info):
    id: str
    name: str
    recording_id: str
    recording_name: str
    owner: str
    created: float
    finished: float | None
    seconds: float = Field(description="Since it was started, or last extended or resumed.")
    settings: dict[str, Any]
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    active: bool
    progress: float = Field(description="From 0 to 1; an estimate, since a run decides its own length.")
    message: str = Field(description="Whether the run has converged, why it waits, or why it failed.")
    verdict: dict[str, Any] | None = Field(description="On convergence. Each cluster's verdict is in the overview.")
    version: str | None = Field(description="Null until there is a result; changes when the run is extended.")
    notes: str
    clusters: dict[int, ClusterName]
    files: dict[str, str]
    mapping: dict[str, Any]
    can_edit: bool
    can_manage: bool


class JobInfo(Info):
    id: str
    kind: str
    state: Literal["queued", "running", "done", "failed"]
    progress: float
    doing: str
    error: str
    output: dict[str, Any] | None
    files: list[str]


class TrashedInfo(Info):
    kind: Literal["recording", "run"]
    id: str
    name: str
    deleted: float
    bytes: int


class UserInfo(Info):
    id: str
    name: str
    admin: bool
    disabled: bool
    bytes: int


class KeyInfo(Info):
    id: str
    label: str
    created: float
    expires: float | None


class WorkerInfo(Info):
    name: str
    slots: int
    busy: int
    compiling: bool
    started: float


class StatusInfo(Info):
    version: str
    database: str
    broker: str
    broker_answers: bool
    workers: list[WorkerInfo]
    active_runs: int
    queued_jobs: int
    running_jobs: int
    disk_bytes: int
    free_bytes: int
    your_bytes: int
    your_limit_bytes: int | None


def file_names(files: dict[str, str]) -> dict[str, str]:
    return {role: stored.partition("/")[2] for role, stored in files.items()}
