"""Looking at a dataset before any study: its statistics, and its stimuli with their masks."""
