#!/usr/bin/env bash
# Stores a team that uses all of format 2: bash write-format-2.sh in-flight-2.tar.gz
. "$(dirname "$0")/scratch.sh"

teamctl init shop --member alice --member bob
teamctl config set unowned share
teamctl config set branches task
teamctl config set escalate_after 876000h
teamctl config set stale_after 876000h
teamctl remote set origin --signed
git clone -q "$scratch/origin.git" ../far
teamctl -C ../far join shop carol || true # it makes the key
key=$(teamctl -C ../far remote keys | sed -n "s/^This clone's key: //p")
teamctl remote admit "$key" carol
teamctl -C ../far join shop carol

teamctl task add 'Guide'
teamctl task add 'User API' --owns 'api/*'
teamctl task add 'Sign-up page'

# Task 1 has not landed, task 2 is half done, and task 3 waits for a file of it.
as bob claim 1
commit bob docs/guide.md
as bob done --summary 'Wrote the guide'
as alice claim 2
commit alice api/users.go
commit alice notes.md
as bob claim 3
as bob own take api/users.go --queue || true # it waits in the queue

store app app.shop far origin.git
