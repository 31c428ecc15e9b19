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

// valuesOf lists the values that args give to an option, which has several names.
func valuesOf(args []string, names ...string) (values []string) {
	for i, arg := range args {
		switch name, value, joined := strings.Cut(arg, "="); {
		case !slices.Contains(names, name):
		case joined:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

// valueOf is the last of them, or "".
func valueOf(args []string, names ...string) string {
	values := append([]string{""}, valuesOf(args, names...)...)
	return values[len(values)-1]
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
