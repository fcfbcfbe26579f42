"""Runs Purrser's read verbs with stock Wasmtime and WASI, and none of Purrser's host code.

purrser component dist
python read_verbs.py dist/purrser.wasm PROJECT mission-state '{"mission": "todo"}'
"""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from wasmtime import Config, Engine, Store, WasiConfig
from wasmtime.component import Bool, Component, ExportIndex, Linker, ListType, OptionType, RecordType, ValType

STATE_FOLDERS = ("kitty-specs", ".kittify", "kitty-ops", ".agent/state", ".worktrees/*-coord/kitty-specs")
FUEL = 200_000_000_000
MEMORY_BYTES = 512 << 20


class Purrser:
    """The component, compiled once. Each call gets a fresh instance."""

    def __init__(self, wasm: Path) -> None:
        config = Config()
        config.consume_fuel = True
        config.cache = True
        self._engine = Engine(config)
        self._component = Component.from_file(self._engine, wasm)
        self._linker = Linker(self._engine)
        # With no grants the component calls only WASI, so its other imports may as well trap.
        self._linker.allow_shadowing = True
        self._linker.define_unknown_imports_as_traps(self._component)
        self._linker.add_wasip2()

    def call(self, project: Path, verb: str, request: Mapping[str, object]) -> dict[str, Any]:
        """Gives the verb's envelope, as the command line would print it."""
        root = project.resolve(strict=True)
        with self._sandbox(root) as store:
            function = self._linker.instantiate(store, self._component).get_func(store, self._export(verb))
            assert function is not None
            _, request_type = function.type(store).params[1]
            context = _record({"root": str(root), "prefix": "", "from-worktree": False, "grants": set()})
            reply = function(store, context, _request(request_type, request))

        envelope = {name.replace("-", "_"): value for name, value in vars(reply).items()}
        code = envelope["error_code"]
        return envelope | {"error_code": code and code.upper().replace("-", "_"), "data": json.loads(reply.data)}

    def _sandbox(self, root: Path) -> Store:
        wasi = WasiConfig()
        for folder in _state_folders(root):
            wasi.preopen_dir(str(folder), folder.relative_to(root).as_posix(), fs_mutable=False)
        store = Store(self._engine)
        store.set_wasi(wasi)
        store.set_fuel(FUEL)
        store.set_limits(memory_size=MEMORY_BYTES)
        return store

    def _export(self, verb: str) -> ExportIndex:
        for name in self._component.type.exports(self._engine):
            interface = self._component.get_export_index(name)
            function = self._component.get_export_index(verb, interface)
            if function is not None and "/recovery@" not in name:
                return function
        raise ValueError(f"there is no verb {verb!r}")


def _state_folders(root: Path) -> Iterator[Path]:
    """Links are left out: one could lead anywhere, even to `.git`."""
    for pattern in STATE_FOLDERS:
        yield from (folder for folder in root.glob(pattern) if folder.is_dir() and folder.resolve() == folder)


def _request(record: ValType, given: Mapping[str, object]) -> SimpleNamespace:
    """Spells the fields as WIT does, and fills in those that may be left out."""
    assert isinstance(record, RecordType)
    fields = {name.replace("_", "-"): value for name, value in given.items()}
    types = dict(record.fields)
    if unknown := fields.keys() - types.keys():
        raise ValueError(f"unknown fields: {', '.join(sorted(unknown))}")
    return _record({name: fields[name] if name in fields else _default(name, kind) for name, kind in types.items()})


def _default(name: str, kind: ValType) -> object:
    match kind:
        case OptionType():
            return None
        case ListType():
            return []
        case Bool():
            return False
        case _:
            raise ValueError(f"the request needs {name!r}")


def _record(fields: Mapping[str, object]) -> SimpleNamespace:
    return SimpleNamespace(**fields)


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs one of Purrser's read verbs.")
    parser.add_argument("wasm", type=Path, help="the file that `purrser component` writes")
    parser.add_argument("project", type=Path)
    parser.add_argument("verb")
    parser.add_argument("request", type=json.loads, nargs="?", default={}, help="a JSON object")
    arguments = parser.parse_args()
    try:
        envelope = Purrser(arguments.wasm).call(arguments.project, arguments.verb, arguments.request)
    except (OSError, TypeError, ValueError) as error:
        parser.error(str(error))
    print(json.dumps(envelope))
    return 0 if envelope["success"] else 1


if __name__ == "__main__":
    sys.exit(main())
