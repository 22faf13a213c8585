"""The process that renderer.py starts. It limits itself, so the limits outlast its parent."""

import faulthandler
import pickle
import sys
from contextlib import suppress

import resvg_py


def limit_memory(size: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # the user's own limit is lower
            resource.setrlimit(resource.RLIMIT_AS, (size, size))


def serve() -> None:
    while True:
        document, style, seconds = pickle.load(sys.stdin.buffer)
        # The one timer that works on every system while native code holds the interpreter.
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply: bytes | ValueError
        try:
            reply = resvg_py.svg_to_bytes(
                document, skip_system_fonts=True, style_sheet=style, dpi=96
            )
        except ValueError as error:
            reply = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    limit_memory(int(sys.argv[1]))
    with suppress(EOFError):  # the parent has gone
        serve()
