"""From an upload to an open study."""
