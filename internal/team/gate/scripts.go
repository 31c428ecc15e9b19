package gate

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"
)

// scripts is what a check executes of the project's own.
type scripts struct {
	files   map[string]bool
	entries map[string]bool // in any package.json, since a workspace runs those of one name
	targets map[string]bool // in any Makefile or justfile; "" is the first one
	// The names of other manifests whose scripts it runs.
	manifests map[string]bool

	base func(path string) string
	seen map[string]bool
}

const (
	recipeFiles  = "makefile gnumakefile justfile .justfile"
	interpreters = "sh bash zsh dash source node tsx ts-node python ruby perl php pwsh"
)

// scriptsOf follows shell commands into the base's scripts.
func scriptsOf(commands []string, base func(string) string) scripts {
	s := newScripts(base)
	for _, command := range commands {
		s.follow(command, ".", false)
	}
	return s
}

func newScripts(base func(string) string) scripts {
	return scripts{
		files: map[string]bool{}, entries: map[string]bool{}, targets: map[string]bool{}, manifests: map[string]bool{},
		base: base, seen: map[string]bool{},
	}
}

// follow reads a shell script that runs in a folder. What a script file runs may
// be the product itself, so there it counts only if its name speaks of checking.
func (s scripts) follow(script, dir string, inFile bool) {
	key := dir + "\x00" + script
	if s.seen[key] {
		return
	}
	s.seen[key] = true
	for _, words := range callsIn(script) {
		words = withoutLauncher(words)
		if len(words) == 0 {
			continue
		}
		program, args := path.Base(words[0]), words[1:]
		switch {
		case program == "cd" && len(args) > 0:
			dir = path.Join(dir, args[0])
		case isOneOf(program, "npm pnpm yarn bun turbo lerna nx run-s run-p npm-run-all concurrently"):
			s.followEntries(args, folderIn(args, dir))
		case isOneOf(program, "make gmake just"):
			s.followTargets(args, folderIn(args, dir))
		case isOneOf(program, "composer deno"):
			s.manifests[program+".json"] = true
		case program == "rake":
			s.addFile("Rakefile", dir, false)
		case program == "task":
			s.addFile("Taskfile.yml", dir, false)
			s.addFile("Taskfile.yaml", dir, false)
		case isOneOf(program, "sh bash zsh dash") && len(args) > 1 && strings.HasPrefix(args[0], "-") && strings.HasSuffix(args[0], "c"):
			s.follow(args[1], dir, inFile)
		case isOneOf(strings.TrimRight(program, "0123456789."), interpreters) || words[0] == ".":
			if operands := operandsOf(args); len(operands) > 0 {
				s.addFile(operands[0], dir, inFile)
			}
		case strings.Contains(words[0], "/"):
			s.addFile(words[0], dir, inFile)
		}
	}
}

func (s scripts) addFile(name, dir string, inFile bool) {
	file := path.Join(dir, name)
	if inFile && !containsAny(strings.ToLower(file), "test check lint verify ci/") {
		return
	}
	text := s.base(file)
	if text == "" {
		return
	}
	isShell := isOneOf(path.Ext(file), ".sh .bash") || path.Ext(file) == ""
	// A file of tests is meant to grow, and the rules on tests look after it.
	holdsTests := !isShell && slices.ContainsFunc(outline(file, text), func(u *unit) bool { return len(u.asserts) > 0 })
	s.files[file] = !holdsTests
	if isShell {
		s.follow(text, dir, true)
	}
}

// followEntries takes any operand for the name of an entry, which is harmless where it is none.
func (s scripts) followEntries(args []string, dir string) {
	manifest := s.base(path.Join(dir, "package.json"))
	for _, name := range operandsOf(args) {
		name = strings.TrimPrefix(name, "npm:")
		if name == "t" {
			name = "test"
		}
		s.entries[name] = true
		for _, script := range entriesFor(manifest, name) {
			s.follow(script, dir, false)
		}
	}
}

// entriesFor returns the scripts that run for a name or a glob, with those that run before and after, by name.
func entriesFor(manifest, glob string) map[string]string {
	all, found := gjson.Get(manifest, "scripts").Map(), map[string]string{}
	for name := range all {
		if matches, _ := path.Match(glob, name); !matches {
			continue
		}
		for _, related := range []string{"pre" + name, name, "post" + name} {
			if script := all[related]; script.Exists() {
				found[related] = script.String()
			}
		}
	}
	return found
}

// packageScripts returns the entries of a package.json that run for these names.
func packageScripts(manifest string, names map[string]bool) string {
	own := newScripts(func(file string) string {
		if file == "package.json" {
			return manifest
		}
		return ""
	})
	own.followEntries(slices.Collect(maps.Keys(names)), ".")
	var lines []string
	for glob := range own.entries {
		for name, script := range entriesFor(manifest, glob) {
			lines = append(lines, name+"="+script)
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n")
}

func (s scripts) followTargets(args []string, dir string) {
	asked := map[string]bool{}
	for _, name := range operandsOf(args) {
		if !strings.Contains(name, "=") {
			asked[name] = true
		}
	}
	if len(asked) == 0 {
		asked[""] = true
	}
	maps.Copy(s.targets, asked)
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile", "justfile", "Justfile"} {
		for line := range strings.Lines(recipes(s.base(path.Join(dir, name)), asked)) {
			if isRecipeLine(line) {
				s.follow(strings.ReplaceAll(strings.Trim(line, " \t@-+\\\n"), "$(MAKE)", "make"), dir, false)
			}
		}
	}
}

var (
	assignment = lazy(`^(?:export |override )?([\w.-]+)\s*(?:[:?+!]|::)?=`)
	ruleLine   = lazy(`^@?([^\s:=#][^:=#]*)::?(?:[^=]|$)`)
	reference  = lazy(`[\w./-]+`)
)

func isRecipeLine(line string) bool {
	return strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " ")
}

// recipes returns the rules of a Makefile or justfile that run for these targets,
// with their prerequisites and the variables that they use. It is empty if there is no such rule.
func recipes(text string, targets map[string]bool) string {
	blocks, first := map[string]string{}, ""
	isRule := map[string]bool{}
	var current []string
	for line := range strings.SplitSeq(whole("")(text), "\n") {
		if variable, assigns := assignment.name(line); assigns {
			current = []string{variable}
		} else if names, starts := ruleLine.name(line); starts {
			current = strings.Fields(names)
			for _, name := range current {
				isRule[name] = true
			}
			if first == "" && !strings.HasPrefix(names, ".") {
				first = current[0]
			}
		}
		for _, name := range current {
			blocks[name] += line + "\n"
		}
	}
	var wanted []string
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		if name == "" {
			name = first
		}
		if isRule[name] {
			wanted = append(wanted, name)
		}
	}
	if len(wanted) == 0 {
		return ""
	}
	wanted = append(wanted, ".IGNORE", ".DEFAULT_GOAL", ".ONESHELL", ".SHELLFLAGS", "SHELL", "MAKEFLAGS")
	var kept strings.Builder
	for i := 0; i < len(wanted); i++ {
		kept.WriteString(blocks[wanted[i]])
		for line := range strings.Lines(blocks[wanted[i]]) {
			// In a recipe, a word is another target only if make is run for it.
			namesTargets := !isRecipeLine(line) || containsAny(line, "MAKE make just")
			for _, name := range reference().FindAllString(line, -1) {
				if blocks[name] != "" && (namesTargets || !isRule[name]) && !slices.Contains(wanted, name) {
					wanted = append(wanted, name)
				}
			}
		}
	}
	return kept.String()
}

// callsIn lists the words of each command in a shell script, as far as it can be parsed. Variables expand to nothing.
func callsIn(script string) (calls [][]string) {
	const longest = 64 << 10 // the parser recurses
	if len(script) > longest {
		return nil
	}
	file, _ := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(script, "\r\n", "\n")), "")
	if file == nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			words := make([]string, len(call.Args))
			for i, arg := range call.Args {
				words[i] = literal(arg.Parts)
			}
			calls = append(calls, words)
		}
		return true
	})
	return calls
}

func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, p := range parts {
		switch p := p.(type) {
		case *syntax.Lit:
			text.WriteString(p.Value)
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(p.Parts))
		}
	}
	return text.String()
}

// withoutLauncher drops the words of programs that only start another, such as "env CI=1" and "uv run".
func withoutLauncher(words []string) []string {
	const launchers = "env cross-env exec command time timeout nice npx xvfb-run c8 nyc uv poetry pipenv pdm bundle"
	for len(words) > 0 && isOneOf(words[0], launchers) {
		words = words[1:]
		for len(words) > 0 && launcherArgument.count(words[0]) > 0 {
			words = words[1:]
		}
	}
	return words
}

var launcherArgument = lazy(`^(?:-|\d|run$|exec$|\w+=)`)

// folderOptions take the folder in which npm, pnpm, yarn or make is to run.
const folderOptions = "-C --prefix --dir --cwd --directory"

func folderIn(args []string, dir string) string {
	for i, arg := range args {
		option, value, hasValue := strings.Cut(arg, "=")
		switch {
		case !isOneOf(option, folderOptions):
		case hasValue:
			return path.Join(dir, value)
		case i+1 < len(args):
			return path.Join(dir, args[i+1])
		}
	}
	return dir
}

func operandsOf(args []string) (operands []string) {
	for i, arg := range args {
		isFolder := i > 0 && isOneOf(args[i-1], folderOptions)
		if arg != "" && !strings.HasPrefix(arg, "-") && !isFolder {
			operands = append(operands, arg)
		}
	}
	return operands
}
