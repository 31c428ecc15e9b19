# This is git for an agent that teamctl has started. The variables above are set
# when the script is installed.

# The real git is the first on PATH that is no wrapper.
found='' path='' rest=$PATH:
while [ -n "$rest" ]; do
	entry=${rest%%:*} rest=${rest#*:}
	[ ! -e "$entry/.teamctl-wrapper" ] || continue
	path=$path:$entry
	if [ -z "$found" ] && [ -f "$entry/git" ] && [ -x "$entry/git" ]; then found=$entry/git; fi
done
export PATH="${path#:}" TEAMCTL_FENCE="$fence" TEAMCTL_WRAPPED="$libexec"
[ "$GIT_EXEC_PATH" != "$libexec" ] || export GIT_EXEC_PATH="$TEAMCTL_FORMER_GIT_EXEC_PATH"
[ -n "$GIT_EXEC_PATH" ] || unset GIT_EXEC_PATH

# Commands that only read cost no more than this shell, unless they may read the stash.
case $1 in
status | diff | log | show | grep | blame | rev-parse | rev-list | ls-files | ls-tree | cat-file | merge-base | describe | config | \
	diff-index | diff-files | diff-tree | check-ignore | for-each-ref | pack-objects | unpack-objects | index-pack | version | --version | --exec-path)
	case " $* " in *stash* | *' --all '*) ;; *) exec "${found:-$program}" "$@" ;; esac ;;
esac

[ -x "$binary" ] || binary=teamctl
exec "$binary" hook wrapper "${found:-$program}" "$@"
