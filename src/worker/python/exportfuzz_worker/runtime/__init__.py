"""The worker's processes, its command line and its socket."""
