"""One module for each command of bench/run, with `configure(parser)` and `run(options)`."""
