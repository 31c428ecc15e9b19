# Git runs this under every hook's name, for an agent in a checkout without a
# teammate's guard. It asks teamctl, then runs the hook that it stands in for.
hook=${0##*/}
next() {
	[ ! -x "$TEAMCTL_HOOKS/$hook" ] || GIT_CONFIG_COUNT=$TEAMCTL_CONFIG_COUNT "$TEAMCTL_HOOKS/$hook" "$@"
}
case $hook:$1 in
reference-transaction:prepared | pre-push:*)
	[ -x "$binary" ] || binary=teamctl
	input=$(cat && echo .) # the dot keeps the last newline
	printf %s "${input%.}" | "$binary" hook fence "$hook" && printf %s "${input%.}" | next "$@"
	;;
*) next "$@" ;;
esac
