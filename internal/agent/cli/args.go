package cli

import (
	"slices"
	"strings"
)

// flag is an option with its value, or nothing if that is empty.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name, value}
}

// has reports whether args hold one of the options.
func has(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	})
}

// without drops from args the options that take a value, and the bare ones.
func without(args, valued []string, bare ...string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		switch name, _, joined := strings.Cut(args[i], "="); {
		case slices.Contains(bare, name):
		case !slices.Contains(valued, name):
			kept = append(kept, args[i])
		case !joined:
			i++
		}
	}
	return kept
}

// withModel puts the turn's model in place of one that the user's arguments name, since a CLI may refuse two.
func withModel(args []string, model string) []string {
	if model == "" {
		return args
	}
	return append([]string{"--model", model}, without(args, []string{"--model", "-m"})...)
}
