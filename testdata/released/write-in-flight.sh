#!/usr/bin/env bash
# Has the teamctl on PATH leave a team in the middle of its work, and stores all
# its folders as they are: bash write-in-flight.sh in-flight-N.tar.gz. A stored
# team is never changed: testdata/script/released_team_*.txtar carries it on.
set -euo pipefail
[ ! -e "$1" ] || { echo "$1 exists already" >&2 && exit 1; }
out=$(realpath "$1")
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin" "$scratch/template"
cp "$(command -v teamctl)" "$scratch/bin"
export HOME=$scratch PATH=$scratch/bin:$PATH GIT_CONFIG_NOSYSTEM=1 GIT_TEMPLATE_DIR=$scratch/template
git config --global user.name test
git config --global user.email test@example.invalid
git init -q --bare -b main "$scratch/origin.git"
git init -q -b main "$scratch/app"
cd "$scratch/app"
git commit -q --allow-empty -m 'chore: start'
git remote add origin "$scratch/origin.git"
git push -q origin main

as() { teamctl -C "../app.shop/$1" "${@:2}"; }
write() { mkdir -p "$(dirname "../app.shop/$1/$2")" && echo "$2" >"../app.shop/$1/$2"; }
commit() {
	write "$1" "$2"
	git -C "../app.shop/$1" add "$2"
	git -C "../app.shop/$1" commit -q -m "feat: write $2"
}

teamctl init shop --member alice --member bob --member carol
teamctl remote set origin
teamctl config set escalate_after 876000h
teamctl config set stale_after 876000h
teamctl config set merge.check 'test -e docs/guide.md'
teamctl task add 'User API' --owns 'api/*' --plan
teamctl task add 'Sign-up page' --owns 'web/*'
teamctl task add 'Guide' --owns 'docs/*'
teamctl task add 'Link the page to the API' --owns 'web/*' --after 1 --after 2

# Task 1 awaits its verdict, task 2 is half done, and task 3 has not landed.
as alice claim 1
as alice plan submit 'Hash passwords'
as bob claim 2
commit bob web/form.html
write bob web/form.css
as carol claim 3
commit carol docs/guide.md
as carol done --summary 'Wrote the guide'

# One message is unread, and one is in the outbox, as the remote was away.
teamctl send bob 'Delivered before the upgrade'
mv ../origin.git ../away
as alice send bob 'Queued before the upgrade'
mv ../away ../origin.git

cd "$scratch"
grep -rlIF "$scratch" app app.shop origin.git | xargs sed -i "s|$scratch|/src|g"
tar --sort=name --owner=0 --group=0 --numeric-owner -czf "$out" app app.shop origin.git
