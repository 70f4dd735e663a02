"""CodeBuddy's models and thresholds. It tells hooks neither, but keeps a copy of both as its server last gave them."""

from __future__ import annotations

import binascii
import hashlib
import json
import os
import zlib

from continuity.hosts import compacting
from continuity.structs import Json
from continuity.untrusted import mapping, mappings

_KEY = "CodeBuddy-Product-Cache"
_GZIP = 31


def product(home: str) -> Json:
    """Empty where the host keeps none."""
    key = _KEY
    version = os.environ.get("CLIENT_INFO_PRODUCT_VERSION")
    if version:
        key += f":{version}"
    name = hashlib.md5(os.fsencode(key), usedforsecurity=False).hexdigest()
    stored = compacting.text_in(os.path.join(home, "local_storage", f"entry_{name}.info"))
    try:
        packed = binascii.a2b_base64(json.loads(stored))
        return mapping(json.loads(zlib.decompress(packed, _GZIP)))
    except (ValueError, TypeError, zlib.error):
        return {}


def model(name: str, catalogues: list[Json]) -> Json:
    """What the catalogues, weakest first, say of one model."""
    found: Json = {}
    for catalogue in catalogues:
        for entry in mappings(catalogue.get("models")):
            if _is_called(entry, name):
                found.update(entry)
    return found


def _is_called(entry: Json, name: str) -> bool:
    names = [entry.get("id"), entry.get("name")]
    if isinstance(entry.get("aliases"), list):
        names += entry["aliases"]
    return name in names or name.removeprefix("custom-local:") in names
