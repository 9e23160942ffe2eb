"""The progress bar, in a file of its own since tqdm is slow to import."""

from tqdm import tqdm


class Bar(tqdm):  # type: ignore[type-arg]
    # Its monitor is a thread, and a process with threads cannot safely fork.
    monitor_interval = 0
