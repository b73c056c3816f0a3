"""The settings of a server and its workers. This is the one place that reads them from the environment."""

import os
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from cofire.core.errors import InputError
from cofire.core.parallel import cores

GB = 10**9


class Config(BaseSettings):
    """Each field is the variable COFIRE_<NAME>. docs/administration.md explains them."""

    model_config = SettingsConfigDict(env_prefix="COFIRE_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("cofire"))
    database_url: str = ""  # SQLite in the data folder if empty
    database_password: str = ""  # apart from the URL, so that it needs no quoting
    broker_url: str = ""  # the embedded broker if empty
    host: str = "127.0.0.1"
    port: int = Field(8050, ge=0, le=65535)
    public_url: str = ""
    trusted_proxy: str = ""
    require_login: bool = False
    slots: int = Field(default_factory=cores, ge=1)
    lease_seconds: float = Field(8, ge=1)
    upload_gb: float = Field(50, gt=0)
    user_storage_gb: float = Field(100, gt=0)
    user_jobs: int = Field(25, ge=1)
    reserve_gb: float = Field(0.1, ge=0)
    trash_days: float = Field(30, ge=0)
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "WARNING"

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("public_url")
    @classmethod
    def _whole_url(cls, url: str) -> str:
        if url and (urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname):
            raise ValueError("expected an address such as https://lab.example.org/cofire")
        return url.rstrip("/")

    @property
    def prefix(self) -> str:
        """What comes before every path: "" or such as "/cofire"."""
        return urlsplit(self.public_url).path

    @property
    def embedded(self) -> bool:
        return not self.broker_url

    def environment(self) -> dict[str, str]:
        """The environment that gives a child process these same settings."""
        return os.environ | {f"COFIRE_{name.upper()}": str(value) for name, value in self.model_dump().items()}


def load_config(**options: Any) -> Config:
    """The environment's settings, overridden by the options that are not None."""
    try:
        return Config(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        why = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"COFIRE_{str(problem['loc'][0]).upper()} = {problem['input']!r}: {why}.") from None
