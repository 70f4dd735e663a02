"""Telling whether something has changed. Nobody gains by forging one, and loading `hashlib` would slow every hook."""

import zlib


def checksum(data: bytes | str) -> str:
    if isinstance(data, str):
        data = data.encode("utf-8", "backslashreplace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"
