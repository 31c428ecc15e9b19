# Claude Code's shell reads this before each command, inside the sandbox. The
# variables above are set for the turn.
[ ! -f "$_teamctl_former" ] || . "$_teamctl_former"

# A policy that teamctl cannot see may have switched the sandbox off, and every command is allowed.
if [ -z "${SANDBOX_RUNTIME-}" ] && [ -n "$_teamctl_strict" ]; then
	echo "teamctl: Claude Code has not started its sandbox, so no command runs. Tell the lead." >&2
	exit 126
fi

# It would reach a registry on a private network directly, and only its proxy leads out.
[ -z "${SANDBOX_RUNTIME-}" ] || export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1

# On Linux the command has a loopback of its own, and no tool sends a request for
# this machine to a proxy. So each allowed port of the machine is passed on to that.
_teamctl_forward() {
	_teamctl_proxy=${HTTP_PROXY#*://}
	_teamctl_options=proxyport=${_teamctl_proxy##*:}
	case $_teamctl_proxy in *@*) _teamctl_options="$_teamctl_options,proxyauth=${_teamctl_proxy%@*}" ;; esac
	(socat "TCP-LISTEN:$2,bind=127.0.0.1,fork,reuseaddr,backlog=128" "PROXY:127.0.0.1:$1:$2,$_teamctl_options" </dev/null >/dev/null 2>&1 &)
	for _ in $(seq 200); do
		! grep -q ":$(printf %04X "$2") 00000000:0000 0A" /proc/net/tcp || break
		sleep 0.01
	done
}

# On Linux a placeholder stands at each protected path that the worktree lacks, and
# git add fails on those. Git is told to ignore them, in this worktree alone.
_teamctl_ignore_placeholders() {
	_teamctl_file=$TMPDIR/teamctl-$_teamctl_id
	{
		cat "$(git config --path core.excludesFile || echo "${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore")"
		echo
		(
			# They are in each folder from the command's up to the worktree's root.
			case $PWD in "$_teamctl_root"/*) folder=.${PWD#"$_teamctl_root"} ;; *) folder=. ;; esac
			cd "$_teamctl_root" || exit
			while :; do
				find "$folder" "$folder/.claude" -maxdepth 1 \( -type c -o -type f -empty -perm 444 \)
				[ "$folder" != . ] || break
				folder=${folder%/*}
			done | sed 's/^\.//; s/[][*?\\]/\\&/g'
		)
	} >|"$_teamctl_file.ignore" 2>/dev/null
	[ -f "$_teamctl_file.config" ] || git config --file "$_teamctl_file.config" core.excludesFile "$_teamctl_file.ignore"
	set -- "${GIT_CONFIG_COUNT:-0}"
	export "GIT_CONFIG_KEY_$1=$_teamctl_include" "GIT_CONFIG_VALUE_$1=$_teamctl_file.config" "GIT_CONFIG_COUNT=$(($1 + 1))"
}
