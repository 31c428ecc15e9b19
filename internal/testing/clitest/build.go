package clitest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// build returns a folder that holds teamctl: the one that TEAMCTL_TEST_BIN names,
// or else one that all test packages and runs of this checkout share, since go
// build leaves a binary alone that is up to date.
func build(tags []string) (string, error) {
	if bin := os.Getenv("TEAMCTL_TEST_BIN"); bin != "" {
		_, err := os.Stat(filepath.Join(bin, "teamctl"))
		return bin, err
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	bin := filepath.Join(cache, "teamctl-test", fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(module, tags))))
	if err := os.MkdirAll(bin, 0o777); err != nil {
		return "", err
	}
	lock := flock.New(bin + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-tags="+strings.Join(tags, ","), "-o", bin, "teamctl/cmd/teamctl")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return bin, nil
}
