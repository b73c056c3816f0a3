"""A worker whose sampler crashes the process on any run named "poison", and whose power analysis hangs."""

import ctypes
import os
import resource
import time

from cofire.worker.jobs import sampling


def sample(context):
    if context.run.name == "poison":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
    sampling.sample(context)


def hang(context):
    context.progress(0, str(os.getpid()))
    time.sleep(600)


if __name__ == "__main__":
    from cofire.app.cli import main
    from cofire.app.services.kinds import KINDS
    from cofire.worker.jobs.context import Kind
    from cofire.worker.runtime.slots import OWN_KINDS

    OWN_KINDS["sample"] = Kind("crashing_worker:sample")
    KINDS["power"] = Kind("crashing_worker:hang", isolated=True)
    main(["worker", "--supervised", "--slots", "2"])
