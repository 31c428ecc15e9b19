//go:build unix

package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestASignerThatHangsIsEndedAndNamed(t *testing.T) {
	dir := t.TempDir()
	signer := filepath.Join(dir, "signer")
	if err := os.WriteFile(signer, []byte("#!/bin/sh\necho $$ >\"$0.pid\"\nexec sleep 60\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	repo := At(dir)
	if err := repo.do(t.Context(), "init", "--quiet"); err != nil {
		t.Fatal(err)
	}
	_, err := repo.signing(t.Context(), time.Second, nil, "-c", "user.name=T", "-c", "user.email=t@example.com",
		"-c", "gpg.format=openpgp", "-c", "gpg.program="+signer, "commit", "-S", "--allow-empty", "-m", "x")
	if _, named := errors.AsType[*SignerError](err); !named {
		t.Fatalf("the error is %v", err)
	}
	pid, err := os.ReadFile(signer + ".pid")
	if err != nil {
		t.Skip("the machine is too busy to have started the signer")
	}
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(string(pid))).Output()
	if left := strings.TrimSpace(string(state)); left != "" && left[0] != 'Z' {
		t.Errorf("the signer is left, in state %s", left)
	}
}
