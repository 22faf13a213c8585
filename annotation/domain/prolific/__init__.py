"""Running a study on Prolific through its API. No transaction is open during a call."""
