# Sourced by every hook in this folder. It runs teamctl's guard where there is
# something to judge, and then the hook that git would have run without teamctl.
# The installer sets the variables above.
hook=${0##*/} own=$dir/teamctl-hooks input='' displaced='' newline='
'

# Git calls this hook several times for every ref. With no hook of the user's to
# go on to, all but a branch's update ends here, before sh has parsed the rest.
if [ "$hook" = reference-transaction ] && [ -L "$own" ] && [ ! -e "$own/$hook" ] && [ ! -e "$dir/adopted/$hook" ] &&
	[ "$dir/previous" -nt "$common/config" ] && [ ! "$gitdir/config.worktree" -nt "$dir/previous" ] &&
	[ ! "${GIT_CONFIG_GLOBAL:-$HOME/.gitconfig}" -nt "$dir/previous" ] && [ ! "${XDG_CONFIG_HOME:-$HOME/.config}/git/config" -nt "$dir/previous" ]; then
	case $1 in prepared | aborted) ;; committed) [ -e "$gitdir/teamctl-pending" ] || return 0 ;; *) return 0 ;; esac
	while read -r line; do
		input=$input$line$newline
		# sh reads a byte at a time, so a long list is quicker to take in whole.
		[ ${#input} -lt 1000 ] || { input=$input$(cat && echo .) && input=${input%.}; }
	done
	case $input:${TEAMCTL_FENCE:+agent} in
	*' refs/heads/'* | *' refs/tags/'*:agent | *' refs/stash'*:agent | *' refs/teamctl'*:agent) ;;
	*) return 0 ;;
	esac
fi

find_teamctl() {
	teamctl=$binary
	[ -x "$teamctl" ] || teamctl=$(command -v teamctl) || teamctl=$dir/teamctl
	[ -x "$teamctl" ]
}

missing() {
	printf '%s\n' "teamctl is neither at $binary nor on PATH, so this checkout's guard cannot run." \
		"Put teamctl on PATH, or run 'teamctl hooks install' here from its new place, and try again." >&2
	return 1
}

guard() {
	if ! find_teamctl; then
		[ "$role" = owner ] || missing
	else
		# Only a refusal (3) stops the owner; any failure stops a teammate.
		"$teamctl" hook git "$hook" "$@" || { [ $? != 3 ] && [ "$role" = owner ]; }
	fi
}

# Passes on the updates that change a branch, and for an agent also a tag, the
# stash or a ref of teamctl's. An old value of zeros means that git was not told
# it, and a new one a deletion. Packing reports a ref as made again, but does not
# lock it as a real update does; and then as deleted, but does not lock packed-refs.
guard_branches() {
	updates=''
	while read -r old new ref; do
		# A fetch into a branch may bring that branch's upstream along.
		case $ref in
		refs/heads/*) ;;
		refs/remotes/*) [ -n "$updates" ] || continue ;;
		refs/tags/* | refs/stash | refs/teamctl*) [ -n "$TEAMCTL_FENCE" ] || continue ;;
		*) continue ;;
		esac
		case $old:$new in
		*[!0]*:*[!0]*) [ "$old" != "$new" ] ;;
		*:*[!0]*) [ ! -e "$common/packed-refs.lock" ] || { read -r locked <"$common/$ref.lock" && [ "$locked" = "$new" ]; } 2>/dev/null ;;
		*[!0]*:*) [ -e "$common/packed-refs.lock" ] || ! grep -qsxF "$old $ref" "$common/packed-refs" ;;
		esac || continue
		updates="$updates$old $new $ref$newline"
	done
	[ -z "$updates" ] || printf %s "$updates" | guard "$@"
}

# Whatever there is to say of a refusal has been said.
report() { guard_branches "$@" 2>/dev/null || :; }

remembered_since() { [ ! -e "$1" ] || [ "$dir/previous" -nt "$1" ]; }

# Finds the folder that core.hooksPath would name without teamctl. The answer is
# remembered until the configuration changes. That misses an included file, so
# the hooks that matter most always ask.
find_previous() {
	previous='' stale=''
	[ ! -f "$dir/previous" ] || IFS= read -r previous <"$dir/previous"
	remembered_since "$common/config" && remembered_since "$gitdir/config.worktree" &&
		remembered_since "${GIT_CONFIG_GLOBAL:-$HOME/.gitconfig}" &&
		remembered_since "${XDG_CONFIG_HOME:-$HOME/.config}/git/config" && [ -n "$previous" ] || stale=yes
	case $stale:$hook in yes:* | *:pre-commit | *:pre-push | *:teamctl-probe)
		values=$(git config --type=path --get-all core.hooksPath)
		values=$common/hooks$newline$values
		# Taking the guard's own value for the previous one would never end.
		while case $values in */teamctl-hooks | */teamctl-hooks/ | *"$newline") ;; *) false ;; esac; do
			values=${values%"$newline"*}
		done
		values=${values##*"$newline"}
		if [ -n "$stale" ] || [ "$values" != "$previous" ]; then
			previous=$values
			{ git config --file "$dir/previous.config" core.hooksPath "$previous" &&
				printf '%s\n' "$previous" >"$dir/previous"; } 2>/dev/null
		fi
	esac
	# A generated folder such as .husky/_ is absent from a new worktree.
	case $previous in
	/* | ?:*) ;;
	*) if [ -d "$root/$previous" ] || [ -z "$main" ]; then previous=$root/$previous; else previous=$main/$previous; fi ;;
	esac
}

# The next hook sees the configuration as it would be without teamctl, so a
# manager that refreshes its own hooks writes them to their usual place. The
# condition keeps that from leaking into other repositories.
as_before() (
	n=${GIT_CONFIG_COUNT:-0}
	export "GIT_CONFIG_KEY_$n=$condition" "GIT_CONFIG_VALUE_$n=$dir/previous.config" "GIT_CONFIG_COUNT=$((n + 1))"
	exec "$@"
)

is_stub() { [ -f "$1" ] && [ ! -L "$1" ] && { read -r line && read -r line; } <"$1" && [ "$line" = "$marker" ]; }

is_bare_stub() { is_stub "$1" && { read -r line && read -r line && read -r line && ! read -r line; } <"$1"; }

# A rename never writes through a link, and leaves no moment without a hook.
put_stub() { cp "$dir/teamctl-probe" "$dir/$1.$$" && mv -f "$dir/$1.$$" "$dir/$1"; }

# A hook manager's installer may have written over a stub that must be there.
# Its hook is kept, and runs after the guard from now on.
mend_stub() {
	if ! is_stub "$dir/$1"; then
		if [ -e "$dir/$1" ] && [ ! -L "$dir/$1" ]; then
			mkdir -p "$dir/adopted" && mv -f "$dir/$1" "$dir/adopted/$1" || return
		fi
		put_stub "$1"
		displaced="$displaced $1 "
		# Lefthook's backup of the stub would make its next install fail.
		! cmp -s "$dir/$1" "$dir/$1.old" || rm "$dir/$1.old"
	fi
	[ -x "$dir/$1" ] || chmod +x "$dir/$1"
}

# A hook that the user has gets a stub, which calls it by its real path: it may
# look for files beside itself. One that the user lacks goes back to a link.
mend_link() {
	if [ -x "$previous/$1" ] || [ -e "$dir/adopted/$1" ]; then
		if [ -L "$dir/$1" ] || [ ! -e "$dir/$1" ]; then put_stub "$1"; fi
	elif is_bare_stub "$dir/$1" && rm "$dir/$1" || { [ ! -e "$dir/$1" ] && [ ! -L "$dir/$1" ]; }; then
		target=teamctl-hooks/$1
		[ "$1" != post-index-change ] || target=pre-commit.old # as linkTarget has it
		[ ! -L "$dir/here" ] || ln -s "$target" "$dir/$1"
	fi
}

# Git LFS puts its hooks in place unasked, and says nothing if it cannot. Without
# its pre-push hook a push would leave the objects behind.
mend_lfs() {
	if [ -d "$common/lfs/objects" ] && [ -d "$previous" ] && [ ! -e "$previous/pre-push" ] && git config filter.lfs.clean; then
		as_before git lfs update
	fi >/dev/null </dev/null
}

mend() {
	if [ -L "$dir/here" ] && [ ! "$own" -ef "$previous" ] && { [ -d "$previous" ] || [ "$(readlink "$own")" != "$previous" ]; }; then
		ln -sfn "$previous" "$own"
	fi
	case $hook in pre-commit | pre-push | teamctl-probe) mend_lfs ;; esac
	for name in $guarded $watching; do mend_stub "$name"; done
	for name in $on_demand; do mend_link "$name"; done
}

if [ "$hook" = teamctl-probe ]; then
	case $1 in
	mend) for name in $guarded; do mend_stub "$name"; done; exit 0 ;;
	install) find_previous; mend 2>/dev/null ;;
	esac
	find_teamctl || missing || exit
	printf '%s\n' "$dir"
	exit
fi

find_previous
case $hook:$1 in
reference-transaction:prepared) mend 2>/dev/null ;;
reference-transaction:* | prepare-commit-msg:*) ;;
*) mend 2>/dev/null ;;
esac
next=$dir/adopted/$hook
[ -e "$next" ] || next=$previous/$hook
[ -x "$next" ] && [ -f "$next" ] || next=''

# A commit that has got past a displaced guard is judged now.
case $hook:$displaced in
pre-commit:* | commit-msg:*' pre-commit '*) called=$hook hook=pre-commit; guard || exit; hook=$called ;;
esac

case $role:$hook:$1 in
teammate:reference-transaction:prepared) judge=guard_branches ;;
teammate:reference-transaction:aborted) judge=report ;;
teammate:reference-transaction:committed) judge=report; [ -e "$gitdir/teamctl-pending" ] || judge='' ;;
teammate:pre-push:*) judge=guard ;;
*) judge='' ;;
esac

if [ -n "$input" ] || { [ -n "$judge" ] && [ -n "$next" ]; }; then
	# Both read standard input. The dot keeps the last newline.
	[ -n "$input" ] || { input=$(cat && echo .) && input=${input%.}; }
	[ -z "$judge" ] || printf %s "$input" | "$judge" "$@" || exit
	[ -z "$next" ] || printf %s "$input" | as_before "$next" "$@" || exit
elif [ -n "$judge" ]; then
	"$judge" "$@" || exit
elif [ -n "$next" ]; then
	as_before "$next" "$@" || exit
fi
