"""`python -m cofire.app.cli`, which is how the server starts its worker."""

from cofire.app.cli import main

raise SystemExit(main())
