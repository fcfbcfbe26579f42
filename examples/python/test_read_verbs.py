"""The Python host must give the answers that the native one does. $PURRSER names the native binary."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import read_verbs

POLICY = {
    "orchestrator_id": "tests",
    "orchestrator_version": "1",
    "agent_family": "robot",
    "approval_mode": "supervised",
    "sandbox_mode": "workspace_write",
    "network_mode": "none",
    "dangerous_flags": [],
}
DESIGN = {
    "spec.md": "# Todo\n\n## Requirements\n\n| ID | Title |\n|---|---|\n| FR-001 | Keep items |\n",
    "plan.md": "# Plan\n\n## Technical Context\n\n**Language/Version**: Python\n**Storage**: one file\n",
    "tasks.md": "## WP01 - Store\n",
    "tasks/WP01.md": "---\nwork_package_id: WP01\ntitle: Store\ndependencies: []\nrequirement_refs: [FR-001]\n"
    "execution_mode: code_change\nowned_files: [src/**]\n---\n\nWrite the store.\n",
}


class ReadVerbs(unittest.TestCase):
    project: Path
    wasm: Path
    host: read_verbs.Purrser

    @classmethod
    def setUpClass(cls) -> None:
        """A mission whose status is on a coordination branch, with its one package under way."""
        scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.project, cls.wasm = scratch / "project", scratch / "purrser.wasm"
        (cls.project / "src").mkdir(parents=True)
        (cls.project / "src/store.py").touch()
        for git in (
            "init -q -b work",
            "config user.name T",
            "config user.email t@example.com",
            "add .",
            "commit -qm A",
        ):
            subprocess.run(["git", *git.split()], cwd=cls.project, check=True)
        policy = json.dumps(POLICY)
        cls.native("init")
        made = cls.native("specify", mission="todo", mission_type="software-dev", topology="coord", policy=policy)
        for name, text in DESIGN.items():
            Path(made["data"]["feature_dir"], name).write_text(text)
        cls.native("lifecycle-start", task_id="job")
        cls.native("tasks", mission="todo", policy=policy)
        cls.native("start-implementation", mission="todo", wp="WP01", actor="builder", policy=policy)

        subprocess.run([os.environ["PURRSER"], "component", scratch], check=True)
        cls.host = read_verbs.Purrser(cls.wasm)

    @classmethod
    def native(cls, verb: str, **request: str) -> Any:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in request.items()]
        command = [os.environ["PURRSER"], verb, f"--project={cls.project}", *flags]
        return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)

    def test_answers_match_the_native_host(self) -> None:
        mission = {"mission": "todo"}
        calls = {
            "contract-version": {},
            "list-missions": {},
            "lifecycle-list": {},
            "mission-state": mission,
            "design-status": mission,
            "list-ready": mission,
            "history": mission,
            "artifact-read": mission | {"kind": "specification"},
        }
        for verb, request in calls.items():
            with self.subTest(verb):
                ours, native = self.host.call(self.project, verb, request), self.native(verb, **request)
                self.assertTrue(ours["success"], ours)
                self.assertEqual(list(ours), list(native))
                self.assertEqual(ours["data"], native["data"])

    def test_refusals_have_their_codes(self) -> None:
        missing = self.host.call(self.project, "mission-state", {"mission": "nothing"})
        self.assertEqual(missing["error_code"], "MISSION_NOT_FOUND")
        note = {"mission": "todo", "wp": "WP01", "actor": "builder", "note": "Hello"}
        self.assertEqual(self.host.call(self.project, "append-history", note)["error_code"], "UNSUPPORTED_CAPABILITY")

    def test_the_script_reads_the_coordination_branch(self) -> None:
        arguments = [read_verbs.__file__, str(self.wasm), str(self.project), "mission-state", '{"mission": "todo"}']
        reply = json.loads(subprocess.check_output([sys.executable, *arguments]))
        self.assertEqual([package["lane"] for package in reply["data"]["work_packages"]], ["in_progress"])
