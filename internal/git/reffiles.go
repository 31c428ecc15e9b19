package git

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"teamctl/internal/sys/plain"
)

// Most operations ask several times where HEAD or a branch is. In a checkout whose
// refs are files the answer costs no process. Anything unusual is left to git.

// readHead returns the branch that is checked out, or else the commit.
func (c Checkout) readHead() (ref Ref, commit Hash, known bool) {
	if c.GitDir == "" || c.hasState("reftable") {
		return "", "", false
	}
	data, _ := plain.ReadFile(filepath.Join(c.GitDir, "HEAD"))
	text := strings.TrimSuffix(string(data), "\n")
	if target, symbolic := strings.CutPrefix(text, "ref: "); symbolic {
		_, known = c.readBranch(Ref(target)) // git follows a branch that is itself symbolic
		return Ref(target), "", known
	}
	return "", Hash(text), Hash(text).Valid()
}

// readTip returns the commit at HEAD or at a branch's full name, or "" if there is no such branch.
func (c Checkout) readTip(rev string) (commit Hash, known bool) {
	ref, commit, known := c.readHead()
	switch {
	case !known:
		return "", false
	case rev != "HEAD":
		return c.readBranch(Ref(rev))
	case ref != "":
		return c.readBranch(ref)
	}
	return commit, true
}

// readBranch reads the loose file before packed-refs, as git does: packing writes them in the other order.
func (c Checkout) readBranch(ref Ref) (commit Hash, known bool) {
	if _, isBranch := ref.Branch(); !isBranch || !ref.Valid() {
		return "", false
	}
	data, err := plain.ReadFile(filepath.Join(c.CommonDir, string(ref)))
	if !errors.Is(err, fs.ErrNotExist) {
		commit = Hash(strings.TrimSuffix(string(data), "\n"))
		return commit, commit.Valid()
	}
	const quickerThanGit = 1 << 20 // git searches a large file without reading it all
	file := filepath.Join(c.CommonDir, "packed-refs")
	info, err := os.Stat(file)
	if err != nil || info.Size() > quickerThanGit {
		return "", errors.Is(err, fs.ErrNotExist)
	}
	packed, err := plain.ReadFile(file)
	before, _, found := bytes.Cut(packed, []byte(" "+ref+"\n"))
	if !found {
		return "", err == nil
	}
	commit = Hash(before[bytes.LastIndexByte(before, '\n')+1:])
	return commit, commit.Valid()
}
