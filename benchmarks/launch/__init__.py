"""Launch day: the real server under load, on loopback. Linux only, for its CPU accounting."""
