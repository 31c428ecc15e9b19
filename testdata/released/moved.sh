# Points a stored team that has been unpacked here at this folder and this teamctl.
# It was stored as if in /src, with its binary in /src/bin.
set -e
mkdir bin
ln -s "$(command -v teamctl)" bin/teamctl
here=$(pwd -P)
grep -rlI /src/ "$@" | while read -r file; do
	sed "s|/src/|$here/|g" "$file" >moved
	cat moved >"$file"
done
