"""A browser's connection at the least cost, since the client shares the server's cores."""

import asyncio
import json
import os
import time
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit


class Connection:
    def __init__(self, host, reader, writer):
        self.host, self.reader, self.writer = host, reader, writer

    async def send(self, method, path, body=b"", headers=""):
        """The reply's headers and body. Any status from 400 up is an error."""
        head = f"{method} {path} HTTP/1.1\r\nHost: {self.host}\r\nContent-Length: {len(body)}\r\n"
        self.writer.write(f"{head}{headers}\r\n".encode() + body)
        status, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().splitlines()[:-1]
        fields = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
        content = await self.reader.readexactly(int(fields.get("content-length", 0)))
        while fields.get("transfer-encoding") == "chunked":
            size = int(await self.reader.readline(), 16)
            content += (await self.reader.readexactly(size + 2))[:-2]
            if not size:
                break
        if int(status.split()[1]) >= 400:
            raise RuntimeError(f"{method} {path}: {status}, {content[:200]}")
        return fields, content

    async def call(self, method, path, body, token=""):
        headers = f"Content-Type: application/json\r\nAuthorization: Bearer {token}\r\n"
        return json.loads((await self.send(method, path, json.dumps(body).encode(), headers))[1])

    async def follow(self, method, url, body=b""):
        """A form or a link, through its redirects. Gives the last address."""
        headers = "Content-Type: application/x-www-form-urlencoded\r\n"
        path = urlsplit(url).path
        fields, _ = await self.send(method, path, body, headers)
        return await self.follow("GET", fields["location"]) if "location" in fields else path


@asynccontextmanager
async def connected(site):
    address = urlsplit(site)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    try:
        yield Connection(address.netloc, reader, writer)
    finally:
        writer.close()


async def timed(waits, request):
    start = time.perf_counter()
    reply = await request
    waits.append(time.perf_counter() - start)
    return reply


def percentile(waits, share):
    """In milliseconds."""
    return 1000 * sorted(waits)[int(share * (len(waits) - 1))]


def cpu_seconds(folder):
    """Of every process that works in this folder, with the children that it has waited for."""
    ticks = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder:
                ticks += sum(
                    map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:15])
                )
        except OSError:  # it has ended, or is not ours
            continue
    return ticks / os.sysconf("SC_CLK_TCK")
