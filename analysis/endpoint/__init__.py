"""The one place that talks to an OpenAI-compatible endpoint."""

from analysis.endpoint.client import CallFailed, CircuitBreaker, Endpoint, Sampling
from analysis.endpoint.messages import Part, Reply, image_part, text_part
from analysis.endpoint.threads import concurrently

__all__ = [
    "CallFailed",
    "CircuitBreaker",
    "Endpoint",
    "Part",
    "Reply",
    "Sampling",
    "concurrently",
    "image_part",
    "text_part",
]
