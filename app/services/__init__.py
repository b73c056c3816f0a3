"""What pages, REST and the command line can do. Every call takes the actor first and checks their access."""

from cofire.app.services.access import LOCAL, Actor, Denied, NotFound, OverLimit
from cofire.app.services.accounts import Accounts
from cofire.app.services.audits import Audits
from cofire.app.services.jobs import Jobs
from cofire.app.services.mappings import Mappings
from cofire.app.services.people import People
from cofire.app.services.recordings import Recordings
from cofire.app.services.runs import Runs
from cofire.app.services.status import Status
from cofire.app.services.trash import Trash
from cofire.app.services.uploads import Uploads
from cofire.worker.config import Config
from cofire.worker.queue.dispatch import Dispatcher
from cofire.worker.store import Store

__all__ = ["LOCAL", "Actor", "Denied", "NotFound", "OverLimit", "Services"]


class Services:
    def __init__(self, config: Config) -> None:
        self.config, self.store = config, Store(config)
        self.store.migrate()
        parts = self.store, Dispatcher(config)
        self.accounts = Accounts(*parts)
        self.audits = Audits(*parts)
        self.trash = Trash(*parts)
        self.jobs = Jobs(*parts)
        self.mappings = Mappings(*parts)
        self.people = People(*parts)
        self.recordings = Recordings(*parts)
        self.runs = Runs(*parts)
        self.status = Status(*parts)
        self.uploads = Uploads(*parts)
