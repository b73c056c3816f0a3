"""What the fork server loads once, so that each isolated job starts at once. Nothing else may import this module.

For a file of ordinary size, loading its reader takes far longer than reading it.
"""

import gc
import os
from importlib import import_module

from sqlalchemy.orm import configure_mappers
from threadpoolctl import threadpool_limits

# These libraries would start threads as they load, and a process that forks should have only one.
os.environ |= {"JE_ARROW_MALLOC_CONF": "background_thread:false", "OPENBLAS_NUM_THREADS": "1"}
for name in ("psycopg", "sqlalchemy.dialects.postgresql", "sqlite3", "sqlalchemy.dialects.sqlite"):
    import_module(name)
import_module("cofire.worker.runtime.isolation")
import_module("cofire.worker.jobs.importing").load_readers()
configure_mappers()
threadpool_limits(1)
gc.freeze()  # or a job's first collection would copy all the memory that it shares with this process
