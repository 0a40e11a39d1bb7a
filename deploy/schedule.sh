#!/bin/sh
# Compose's scheduler: a refresh every REFRESH_MINUTES, and training on files and archive every TRAIN_HOURS.
# Both publish nothing while a rollback is in force. A failure is logged, and the next turn comes as usual.
set -u

if printf '%s\n' "$REFRESH_MINUTES" "$TRAIN_HOURS" | grep -qvxE '0|[1-9][0-9]{0,8}'; then
    echo "REFRESH_MINUTES and TRAIN_HOURS must be whole numbers, with no leading zero. 0 turns one off." >&2
    exit 1
fi

# A shell that is waiting for a command would ignore `docker compose stop`.
trap 'kill $! 2>/dev/null; exit 0' TERM INT
run() { "$@" & wait $!; }

# The times of these files outlast a restart, so restarts neither delay a run nor bring one on.
refreshed=$SEGUE_MODEL_STORE/.last-refresh trained=$SEGUE_MODEL_STORE/.last-training
is_due() {
    [ -e "$1" ] || touch "$1"
    [ "$2" -gt 0 ] && [ $(($(date +%s) - $(date -r "$1" +%s))) -ge $(($2 * $3)) ]
}

while :; do
    # The demo has no files, and a model of the posted events alone would be no fit successor to it.
    if [ -n "${SEGUE_EVENTS:-}" ] && is_due "$trained" "$TRAIN_HOURS" 3600; then
        touch "$trained" "$refreshed"
        run sh "$(dirname "$0")/train.sh" --scheduled
    elif is_due "$refreshed" "$REFRESH_MINUTES" 60; then
        touch "$refreshed"
        run segue refresh
    fi
    run sleep 10
done
