package git

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// anchored makes a remote that is a relative path mean in a linked worktree what
// it means in the main one. Git takes such a path from wherever it runs.
func (r Remote) anchored() Remote {
	here, err := Discover(r.repo.dir)
	if err != nil || here.GitDir == here.CommonDir {
		return r
	}
	config, _ := ReadConfigFile(here.CommonDir) // git will say what is wrong with it
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, key := range []string{"url", "pushurl"} {
		url := config[strings.ToLower("remote."+r.name+"."+key)]
		path := filepath.Join(Storage(here.CommonDir).dir, url)
		_, absent := os.Stat(path)
		if absent != nil {
			_, absent = os.Stat(path + ".git")
		}
		if url == "" || filepath.IsAbs(url) || strings.Contains(url, ":") || absent != nil {
			continue
		}
		n := strconv.Itoa(count)
		count++
		r.repo = r.repo.WithEnv("GIT_CONFIG_KEY_"+n+"=url."+filepath.ToSlash(path)+".insteadOf",
			"GIT_CONFIG_VALUE_"+n+"="+url, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	}
	return r
}
