# Bash and zsh read this when they start for an agent. A profile or a script may
# set a PATH of its own, so the wrapper goes back in front before each command.
if [ -n "${ZSH_VERSION-}" ]; then
	if [ -n "${TEAMCTL_FORMER_ZDOTDIR-}" ]; then ZDOTDIR=$TEAMCTL_FORMER_ZDOTDIR; else unset ZDOTDIR; fi
	[ ! -f "${ZDOTDIR:-$HOME}/.zshenv" ] || . "${ZDOTDIR:-$HOME}/.zshenv"
elif [ -f "${TEAMCTL_FORMER_BASH_ENV-}" ]; then
	. "$TEAMCTL_FORMER_BASH_ENV"
fi

# The argument keeps $_ as it was.
_teamctl_wrap() {
	case ${PATH-} in "$_teamctl_bin":*) ;; *) PATH=$_teamctl_bin:${PATH-} ;; esac
}

# Below the wrapper, the real git may itself be a script that looks for git on PATH.
if [ -z "${TEAMCTL_WRAPPED-}" ]; then
	_teamctl_wrap
	trap '{ _teamctl_wrap "$_"; } 2>/dev/null' DEBUG
fi
