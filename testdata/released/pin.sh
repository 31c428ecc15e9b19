#!/usr/bin/env bash
# Writes what a release offers into the files that e2e/released checks:
# bash pin.sh COMMIT. Pin only a release that passes those checks, so that the
# files never lose what an earlier one offered. codes.txt is kept by hand.
set -euo pipefail
pins=$(cd "$(dirname "$0")" && pwd)
cd "$pins/../.."
release=$(mktemp -d)
trap 'rm -rf "$release"' EXIT
git archive "$1" | tar -x -C "$release"

# The commands are read in the release's own process, the rest from outside.
rm -rf "$release/e2e/released"
mkdir "$release/e2e/released"
cp e2e/released/{pins,commands}_test.go "$release/e2e/released"
go -C "$release" test ./e2e/released -run Stay -pin "$pins"
go -C "$release" build -o bin/ ./cmd/teamctl
TEAMCTL_TEST_BIN=$release/bin go test ./e2e/released -skip 'Commands|Noticed' -pin "$pins" -source "$release"
