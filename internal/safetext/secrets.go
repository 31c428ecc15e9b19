package safetext

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

const hidden = "[hidden]"

// WithoutCommand readies what a local command printed for others to read. Shells
// and build tools echo their command lines, so it hides the line itself, and
// whatever looks like a secret in it or in env, a list of KEY=value.
func WithoutCommand(output, command string, env []string) string {
	// A command of one word is a program's name, which its messages need.
	command = strings.TrimSpace(command)
	if strings.ContainsFunc(command, unicode.IsSpace) {
		output = strings.ReplaceAll(output, command, "[the command]")
	}
	return WithoutSecrets(output, command, env)
}

// WithoutSecrets hides in text what looks like a secret in a command line or in env.
func WithoutSecrets(text, command string, env []string) string {
	const shortest = 6 // shorter values are switches and ordinary words
	secrets := secretsIn(command)
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); namesSecret(name) {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	return text
}

// secretsIn lists the values that a command line gives to variables, to options
// and headers that are named for a secret, and as the user of an address.
func secretsIn(command string) (secrets []string) {
	announced := false
	for _, word := range strings.FieldsFunc(command, func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune(`'";&|()?`, c)
	}) {
		name, value, assigns := strings.Cut(word, "=")
		if announced {
			secrets = append(secrets, word)
		}
		variable := name == strings.ToUpper(name) && !strings.HasPrefix(name, "-")
		if assigns && (variable || namesSecret(name)) {
			secrets = append(secrets, value)
		}
		if _, address, isURL := strings.Cut(word, "://"); isURL {
			if user, _, has := strings.Cut(address, "@"); has {
				secrets = append(secrets, user, user[strings.Index(user, ":")+1:])
			}
		}
		label := strings.HasPrefix(word, "-") || strings.HasSuffix(word, ":") || assigns
		announced = word == "Bearer" || word == "Basic" || value == "" && (label && namesSecret(name) || assigns && variable)
	}
	return secrets
}

func namesSecret(name string) bool {
	for _, part := range strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !unicode.IsLetter(c) }) {
		for ending := range strings.FieldsSeq("token secret password passwd pass key credential credentials authorization") {
			if strings.HasSuffix(part, ending) {
				return true
			}
		}
	}
	return false
}
