#!/bin/sh
# Call this with the files that an agent is about to change. If there are more than three, it saves
# them in a checkpoint of the task $PURRSER_TASK_ID. Exit 2 means "do not make the change".
set -eu

[ $# -gt 3 ] || exit 0

# `--files=NAME` also takes a name that begins with a dash.
for file; do
    shift
    set -- "$@" "--files=$file"
done

if ! reply=$(purrser lifecycle checkpoint --task-id "${PURRSER_TASK_ID-}" "$@"); then
    echo "No checkpoint could be saved: $reply" >&2
    exit 2
fi
