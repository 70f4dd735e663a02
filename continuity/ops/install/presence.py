"""What can be known of a host without starting it."""

from __future__ import annotations

import os
import re
import shutil

from continuity import hosts
from continuity.ops.install import settings
from continuity.ops.install.wiring import Place, Wiring
from continuity.store import paths
from continuity.structs import Json
from continuity.untrusted import mapping, text


def is_present(wiring: Wiring) -> bool:
    return bool(_program(wiring)) or os.path.isdir(wiring.for_user().folder)


def too_old(wiring: Wiring) -> str:
    """Why our hooks would harm the version that is on PATH; empty if they would not, or its version is unknown."""
    if not wiring.oldest or not (program := _program(wiring)):
        return ""
    version, oldest = _version(wiring, program, wiring.oldest["package"]), wiring.oldest["version"]
    if not version or _numbers(version) >= _numbers(oldest):
        return ""
    return f"{wiring.title} {version} {wiring.oldest['why']}. Update it to {oldest} or later."


def switched_off(places: list[Place]) -> list[str]:
    """Each setting that keeps the host from running our hooks. `places` go from strongest to weakest."""
    wiring = places[0].wiring
    loaded = {path: settings.values(path, wiring) for place in places for path in place.all_settings()}
    found = []
    for switch in wiring.switches:
        given = [(path, value) for path, each in loaded.items() if (value := _at(each, switch["key"])) is not None]
        for path, value in given[:1]:
            if value is switch["value"] or (isinstance(value, list) and switch["value"] in value):
                found.append(f"`{'.'.join(switch['key'])}` in {path} turns the hooks off.")
    for place in settings.hooked(places):
        causes = [f"`{key}`" for key in loaded[place.path] if wiring.only_keys and key not in wiring.only_keys]
        if wiring.rejects_bom and (settings.read(place.path) or "").startswith("\ufeff"):
            causes.append("The byte order mark (BOM)")
        found += [f"{cause} in {place.path} makes {wiring.title} reject the whole file." for cause in causes]
    return found


def _at(values: Json, keys: list[str]) -> object:
    found: object = values
    for key in keys:
        found = mapping(found).get(key)
    return found


def _program(wiring: Wiring) -> str | None:
    command = hosts.load(wiring.name).TRAITS.command
    return shutil.which(command) if command else None


def _version(wiring: Wiring, program: str, package: str) -> str:
    """From the npm package that holds the program or lies beside it, or from a file or folder named by version."""
    chain = paths.ancestors(os.path.realpath(program))
    for folder in (*chain[1:3], os.path.join(chain[1], "node_modules", package)):
        manifest = settings.values(os.path.join(folder, "package.json"), wiring)
        if manifest.get("name") == package:
            return text(manifest.get("version"))
    return next((name for name in map(os.path.basename, chain[:2]) if re.fullmatch(r"\d+\.\d+\.\d+", name)), "")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
