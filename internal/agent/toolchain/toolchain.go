// Package toolchain finds what a project's tools need in order to work: which
// commands they are, which folders they write, and which registries they are set
// to use. It knows nothing of agents or of any one sandbox.
package toolchain

import (
	"context"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"teamctl/internal/sys/awake"
)

// Needs are what some tools use outside the project.
type Needs struct {
	Caches      []string // folders that they write, which need not exist yet
	Sources     []string // further folders that hold code worth reading
	Hosts       []string // their registries, with the port if it is not the usual one
	Credentials []string // the files from which they sign in to those
}

// toolchain is the tools of one language, or one tool.
type toolchain struct {
	manifests []string // patterns of the names of files that show its use
	commands  []string // by their first words
	program   string   // that must be installed for ask
	ask       func(User) Needs
}

// mostDepth is how many folders down a manifest is looked for.
const mostDepth = 2

// usedIn lists the toolchains of which a project has a manifest.
func usedIn(root string) []toolchain {
	var names []string
	_ = fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, _ error) error { // what cannot be read has no manifest
		switch {
		case file == ".":
		case !entry.IsDir():
			names = append(names, entry.Name())
		case strings.Count(file, "/") >= mostDepth || entry.Name()[0] == '.',
			slices.Contains([]string{"node_modules", "vendor", "testdata", "target"}, entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return slices.DeleteFunc(known(), func(t toolchain) bool {
		return !slices.ContainsFunc(t.manifests, func(pattern string) bool {
			return slices.ContainsFunc(names, func(name string) bool {
				matched, _ := path.Match(pattern, name) // the patterns are valid
				return matched
			})
		})
	})
}

// Commands lists, by their first words, the tools that a project's manifests call for.
func Commands(root string) []string {
	var commands []string
	for _, t := range usedIn(root) {
		commands = append(commands, t.commands...)
	}
	return commands
}

// User is whose settings the tools are asked for.
type User struct {
	// Dir is where they are asked. It is the user's own checkout, since an agent
	// could name any cache or registry in a settings file of its worktree.
	Dir  string
	Home string
	Env  []string
}

// answers keeps each tool's, which may take it a second.
var answers sync.Map

// Needs asks the tools of the project at root. One without any manifest may be about
// to get its first, so then every language's that is installed is asked.
func (u User) Needs(root string) Needs {
	used := usedIn(root)
	if len(used) == 0 {
		used = slices.DeleteFunc(known(), func(t toolchain) bool { return !slices.Contains(languages, t.program) })
	}
	each := make([]Needs, len(used))
	var asking sync.WaitGroup
	for i, t := range used {
		if _, err := exec.LookPath(t.program); err != nil {
			continue
		}
		key := [...]string{t.program, u.Dir, u.Home}
		answer, _ := answers.LoadOrStore(key, sync.OnceValue(func() Needs { return t.ask(u) }))
		asking.Go(func() { each[i] = answer.(func() Needs)() })
	}
	asking.Wait()

	var all Needs
	for _, needs := range each {
		all.Caches, all.Sources = append(all.Caches, needs.Caches...), append(all.Sources, needs.Sources...)
		all.Hosts, all.Credentials = append(all.Hosts, needs.Hosts...), append(all.Credentials, needs.Credentials...)
	}
	all.Caches, all.Sources, all.Hosts = u.folders(all.Caches), u.folders(all.Sources), Hosts(all.Hosts...)
	// Go, pip and curl sign in from this file.
	netrc, _ := os.ReadFile(u.inHome(".netrc")) // most users have none
	for _, host := range all.Hosts {
		if name, _, _ := strings.Cut(host, ":"); slices.Contains(strings.Fields(string(netrc)), name) {
			all.Credentials = append(all.Credentials, u.inHome(".netrc"))
		}
	}
	return all
}

// folders drops what is no absolute path, and what would open up the user's home or checkout.
func (u User) folders(paths []string) []string {
	within := func(folder, file string) bool {
		below, err := filepath.Rel(folder, file)
		return err == nil && filepath.IsLocal(below)
	}
	paths = slices.DeleteFunc(paths, func(folder string) bool {
		inCheckout := within(u.Dir, folder) && !within(u.Dir, u.Home)
		return !filepath.IsAbs(folder) || within(folder, u.Home) || within(folder, u.Dir) || inCheckout
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Hosts reads addresses as tools print them and people type them: a URL or a host,
// or a list of these. A user's name and password in a URL are left out.
func Hosts(addresses ...string) []string {
	var hosts []string
	separates := func(c rune) bool { return strings.ContainsRune(",| \t\r\n", c) }
	for _, address := range strings.FieldsFunc(strings.Join(addresses, " "), separates) {
		if !strings.Contains(address, "://") {
			address = "https://" + address
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" {
			continue
		}
		host := strings.ToLower(parsed.Host)
		if IsLocal(host) && parsed.Port() == "" && parsed.Scheme == "http" { // not every port of this machine
			host += ":80"
		}
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// IsLocal reports whether one of Hosts is this machine.
func IsLocal(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

// output is what a tool prints, or "" if it fails. It must not fetch another version of itself to answer.
func (u User) output(args ...string) string {
	ctx, cancel := awake.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.Dir, u.Env, time.Second
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=local", "COREPACK_ENABLE_NETWORK=0", "YARN_IGNORE_PATH=1",
		"npm_config_update_notifier=false", "npm_config_logs_max=0", "npm_config_manage_package_manager_versions=false")
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

func (u User) getenv(name string) string {
	for _, entry := range slices.Backward((&exec.Cmd{Env: u.Env}).Environ()) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

func (u User) inHome(names ...string) string {
	return filepath.Join(append([]string{u.Home}, names...)...)
}
