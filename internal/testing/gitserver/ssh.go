//go:build unix

package gitserver

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	"teamctl/internal/testing/gittest"
)

// SSH serves with OpenSSH's sshd, on keys and settings of its own. It skips the
// test where sshd is absent or cannot run.
func SSH(t testing.TB) *Server {
	sshd, _ := exec.LookPath("sshd")
	sshd = cmp.Or(sshd, "/usr/sbin/sshd")
	me, err := user.Current()
	if err != nil {
		t.Skipf("sshd needs a user: %v", err)
	}
	dir := t.TempDir()
	key, config := filepath.Join(dir, "key"), filepath.Join(dir, "sshd_config")
	// The home is set so that the login shell reads nobody's start-up files.
	gittest.Write(t, dir, "sshd_config", fmt.Sprintf(
		"HostKey %q\nAuthorizedKeysFile %q\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"+
			"PermitUserRC no\nKexAlgorithms curve25519-sha256\nAcceptEnv GIT_PROTOCOL\nSetEnv \"HOME=%s\" \"PATH=%s\"\n", key,
		key+".pub", dir, os.Getenv("PATH")))
	for _, check := range [][]string{{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key}, {sshd, "-t", "-f", config}} {
		if out, err := exec.Command(check[0], check[1:]...).CombinedOutput(); err != nil {
			t.Skipf("sshd cannot run here: %s: %v: %s", check[0], err, out)
		}
	}
	s := listen(t)
	s.URL = fmt.Sprintf("ssh://%s@%s%s", me.Username, s.Addr(), s.Dir)
	s.Config = []string{"ssh.variant=ssh", fmt.Sprintf(
		"core.sshCommand=ssh -F none -i '%s' -o IdentitiesOnly=yes -o IdentityAgent=none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR", key)}
	go s.serve(sshd, "-i", "-f", config, "-E", filepath.Join(dir, "log"))
	return s
}
