#!/bin/sh
# Finds a redis-server for the tests: on the PATH, Debian's, or conda-forge's in the given folder.
prefix=$1
PATH="$PATH:$prefix/bin"

found() { command -v redis-server >/dev/null; }

from_debian() {
    command -v apt-get >/dev/null || return
    [ "$(id -u)" = 0 ] || root="sudo -n"
    $root apt-get update -qq && $root apt-get install -y -qq redis-server
}

from_conda_forge() {
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return
    "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge redis-server
}

found || from_debian
found || from_conda_forge
found && exit 0

cat >&2 <<'END'
********************************************************************************
REDIS IS NOT TESTED: there is no redis-server, and none could be installed.
Put one on the PATH and run `make test` again.
********************************************************************************
END
[ -z "${CI:-}" ]
