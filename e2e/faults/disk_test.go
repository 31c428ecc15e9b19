//go:build linux

package faults

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/testing/clitest"
)

// inOwnMounts runs a script with mounts that only it sees, or skips the test.
func inOwnMounts(t *testing.T, dir, script string) {
	t.Helper()
	if out, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "probe", t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("this user may not make a mount namespace: %v: %s", err, out)
	}
	const expect = `expect() {
		code=$1 words=$2; shift 2
		status=0; out=$("$@" 2>&1) || status=$?
		case $status:$out in $code:*"$words"*) ;; *) echo "exit $status: $out"; exit 1;; esac
	}`
	cmd := exec.Command("unshare", "-rm", "sh", "-exc", expect+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestFullDiskGivesAClearErrorAndNoDamage(t *testing.T) {
	t.Parallel()
	for _, storage := range storages {
		t.Run(storage.name, func(t *testing.T) {
			lead := smallTeam(t, storage.remote, storage.initArgs...)
			clitest.Run(t, lead, "send", "alice", "Sent before")
			if err := os.Mkdir(filepath.Join(lead, "../small"), 0o777); err != nil {
				t.Fatal(err)
			}
			// Room comes back little by little, so the disk is full at different files of the write.
			inOwnMounts(t, lead, `
				mount -t tmpfs -o size=2m small ../small
				cp -a . ../small/app
				cd ../small/app
				dd if=/dev/zero of=../filler bs=4k 2>/dev/null || true
				expect 1 'disk is full' teamctl claim --as alice
				expect 0 'Sent before' teamctl inbox --as alice
				expect 0 'The task' teamctl status
				for blocks in 1 1 1 1 2 2 2 4 4 8 64 0; do
					out=$(teamctl send alice 'Sent once' 2>&1) && break
					expect 0 'disk is full' echo "$out"
					truncate -s -$((blocks * 4096)) ../filler
				done
				rm ../filler
				expect 0 'task 1' teamctl claim --as alice
				test "$(teamctl inbox --as alice --peek | grep -c 'Sent once\|Sent before')" = 2
				git fsck --strict`)
		})
	}
}

func TestReadOnlyGitFolderCanBeReadAndExplainsWrites(t *testing.T) {
	t.Parallel()
	for _, storage := range storages {
		t.Run(storage.name, func(t *testing.T) {
			lead := smallTeam(t, storage.remote, storage.initArgs...)
			clitest.Run(t, lead, "send", "alice", "Sent before")
			inOwnMounts(t, lead, `
				mount --bind .git .git
				mount -o remount,bind,ro .git
				expect 0 'The task' teamctl status
				expect 0 'Sent before' teamctl inbox --as alice
				expect 0 'stays unread' teamctl wait --as alice
				expect 4 'no mail' teamctl wait --timeout 50ms
				expect 0 'Sent before' teamctl log
				expect 1 'repository is read-only' teamctl send alice Hello
				expect 1 'repository is read-only' teamctl claim --as alice
				expect 1 'repository is read-only' teamctl add bob
				expect 1 'repository is read-only' teamctl delete --force`)
			if stored := strings.Join(logged(t, lead), ","); stored != "Sent before" || holds(t, lead) {
				t.Errorf("the team has changed: %s", stored)
			}
		})
	}
}
