"""One likelihood per file, behind the contract in `sampler.contract`."""
