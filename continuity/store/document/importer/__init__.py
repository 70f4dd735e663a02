"""A bundle from a handoff that was written for some other tool. It copies or asks, and invents nothing."""

from continuity.store.document.importer.converting import Imported, convert

__all__ = ["Imported", "convert"]
