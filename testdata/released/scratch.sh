# Sourced by the scripts that have the teamctl on PATH leave a team in the middle
# of its work. It makes the repository app in a scratch home, and enters it. A
# stored team is never changed: testdata/script/released_*.txtar carries it on.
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

# store FOLDER... archives folders of the scratch home as if that were /src.
store() {
	cd "$scratch"
	grep -rlIF "$scratch" "$@" | xargs sed -i "s|$scratch|/src|g"
	tar --sort=name --owner=0 --group=0 --numeric-owner -czf "$out" "$@"
}
