"""Simulated annotators, for trying a study and its analysis before anyone is paid."""
