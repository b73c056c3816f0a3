"""Which job is next, who holds it, and how workers hear of it."""
