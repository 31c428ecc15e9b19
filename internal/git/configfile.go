package git

import (
	"path/filepath"
	"strings"

	"teamctl/internal/sys/plain"
)

// ConfigFile holds the settings in a repository's own config file, by
// lower-case dotted name. Like git when it checks a repository's format, it
// follows no include. It is for the plain words and numbers that describe the
// repository; whatever a user may set globally is asked of git. Go-git's parser
// would refuse files that git reads, and takes a key without a value for false.
type ConfigFile map[string]string

// ReadConfigFile reads the config file in a common git directory, without
// starting a process.
func ReadConfigFile(commonDir string) (ConfigFile, error) {
	return readConfig(filepath.Join(commonDir, "config"))
}

func readConfig(file string) (ConfigFile, error) {
	data, err := plain.ReadFile(file)
	config, section := ConfigFile{}, ""
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, line, _ = strings.Cut(header, "]")
			section = strings.Join(strings.Fields(strings.ReplaceAll(header, `"`, "")), ".")
		}
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		key, value, assigned := strings.Cut(line, "=")
		if !assigned {
			value = "true"
		}
		key = strings.TrimSpace(key)
		if key != "" {
			config[strings.ToLower(section+"."+key)] = strings.Trim(strings.TrimSpace(value), `"`)
		}
	}
	return config, err
}

// Bool reads a setting as git reads a boolean. An absent one is false.
func (c ConfigFile) Bool(name string) bool {
	switch strings.ToLower(c[name]) {
	case "", "false", "no", "off", "0":
		return false
	}
	return true
}

// Partial reports whether the repository is a partial clone, which may lack
// objects that its remote has promised.
func (c ConfigFile) Partial() bool {
	for name := range c {
		if name == "extensions.partialclone" || strings.HasSuffix(name, ".promisor") && c.Bool(name) {
			return true
		}
	}
	return false
}

// IgnoreCase reports whether git found the checkout's file system to take
// names that differ only in letter case for the same file.
func (c Checkout) IgnoreCase() bool {
	config, err := ReadConfigFile(c.CommonDir)
	return err == nil && config.Bool("core.ignorecase")
}
