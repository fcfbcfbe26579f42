#!/bin/sh
# An agent breaks a program, verification fails three times, and the task rolls back.
# It works in a temporary folder. Run it with `purrser` on PATH.
set -eu

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

# shellcheck disable=SC2016 # The script that this writes expands them.
echo 'echo $(($1 + $2))' >add.sh
echo 'Make add.sh faster.' >PLAN.md

mkdir .agent
cat >.agent/lifecycle.toml <<'END'
[phases.execute]
command = ["sh", "-c", "echo 'echo $(($1 - $2))' >add.sh; echo scribbles >notes.txt"]

[phases.verify]
command = ["sh", "-c", "test $(sh add.sh 2 3) = 5"]
END

lifecycle() { purrser lifecycle "$@" --task-id faster --project .; }

lifecycle start >/dev/null
echo "Before: $(sh add.sh 2 3)"

# A run that rolls back exits with 1.
reply=$(lifecycle run --approved-by me) || echo "$reply"
echo "After the rollback: $(sh add.sh 2 3)"
test ! -e notes.txt

# The agent's work is not lost either: the rollback saved it first.
undo=$(echo "$reply" | sed 's/.*"undo_checkpoint_id":"\([^"]*\)".*/\1/')
lifecycle restore --checkpoint-id "$undo" >/dev/null
echo "After the undo: $(sh add.sh 2 3)"
