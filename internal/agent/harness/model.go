package harness

import (
	"errors"
	"slices"
	"strings"
)

// ParseModel checks the name of a model. It may come from a shared file and
// goes on a command line, so it can be neither a flag nor a shell's syntax.
func ParseModel(text string) (string, error) {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	name := strings.TrimSpace(text)
	if name == "" || len(name) > 200 || !strings.Contains(alphanumeric, name[:1]) || strings.Trim(name, alphanumeric+"-_.:/@[]") != "" {
		return "", errors.New("a model is one word as its CLI names it, such as sonnet or gpt-5.5")
	}
	return name, nil
}

// NeedsModel reports whether the agent's command has a place for one.
func (a Agent) NeedsModel() bool {
	return slices.ContainsFunc(slices.Concat(a.Command, a.Resume, a.ACP), func(arg string) bool { return strings.Contains(arg, "{model}") })
}
