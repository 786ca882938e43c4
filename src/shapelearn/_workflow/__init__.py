"""The whole jobs, from specimens to results. The commands only parse options and call these."""
