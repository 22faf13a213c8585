"""Long work, done in the background while its page shows progress."""

from studyapp.console.jobs.queue import start_job

__all__ = ["start_job"]
