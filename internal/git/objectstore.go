package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// Storage returns a Repo for work on a common git directory's objects and refs
// alone: no hook runs, writes are flushed, and objects are read as they are
// stored, neither replaced nor fetched on demand.
func Storage(commonDir string) Repo {
	// A remote's relative path is relative to the main working tree.
	dir := commonDir
	if filepath.Base(dir) == ".git" {
		dir = filepath.Dir(dir)
	}
	return Repo{dir: dir, hookless: true, detached: true}.WithEnv("GIT_DIR="+commonDir, "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1")
}

// offline stops the fetch on demand also in a git too old for GIT_NO_LAZY_FETCH.
func (r Repo) offline() Repo { return r.WithEnv("GIT_ALLOW_PROTOCOL=none") }

func flushed(args ...string) []string {
	return append([]string{"-c", "core.fsync=all"}, args...)
}

// RefTarget returns what ref holds, without reading that object, or the empty
// Hash if there is no such ref.
func (r Repo) RefTarget(ctx context.Context, ref Ref) (Hash, error) {
	out, err := r.offline().run(ctx, "rev-parse", "--verify", "--end-of-options", string(ref))
	if Says(err, "Needed a single revision") && !Says(err, "broken ref") {
		return "", nil
	}
	return Hash(out), err
}

// SwapRef moves ref from one commit to another, with a reflog entry, and fails
// if it is anywhere else. An empty from means that it must not exist.
func (r Repo) SwapRef(ctx context.Context, ref Ref, from, to Hash) error {
	// On macOS git would otherwise leave this, and the objects before it, in the drive's cache.
	return r.offline().do(ctx, flushed("-c", "core.fsyncMethod=fsync", "-c", "core.filesRefLockTimeout=1000", "-c",
		"reftable.lockTimeout=1000",
		"update-ref", "--create-reflog", string(ref), string(to), string(from))...)
}

// SetRefs sets several refs in one transaction. The empty Hash deletes one.
func (r Repo) SetRefs(ctx context.Context, refs map[Ref]Hash) error {
	var script strings.Builder
	for ref, hash := range refs {
		if hash == "" {
			fmt.Fprintf(&script, "delete %s\n", ref)
		} else {
			fmt.Fprintf(&script, "update %s %s\n", ref, hash)
		}
	}
	_, err := r.offline().output(ctx, strings.NewReader(script.String()),
		flushed("-c", "core.filesRefLockTimeout=5000", "-c", "reftable.lockTimeout=5000", "update-ref", "--stdin")...)
	return err
}

// Unpack stores the objects of a pack as loose objects.
func (r Repo) Unpack(ctx context.Context, pack []byte) error {
	_, err := r.offline().output(ctx, bytes.NewReader(pack), flushed("unpack-objects", "-q")...)
	return err
}

// ObjectReader reads objects through one long-lived git process. It is not
// safe for concurrent use, and is of no more use after an error.
type ObjectReader struct {
	cmd    *exec.Cmd
	names  io.WriteCloser
	answer *bufio.Reader
}

// ReadObjects starts an ObjectReader.
func (r Repo) ReadObjects() (*ObjectReader, error) {
	cmd := r.offline().command(context.Background(), "cat-file", "--batch")
	names, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answer, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("running git: %w", err)
	}
	return &ObjectReader{cmd, names, bufio.NewReader(answer)}, nil
}

// ErrObjectTooLarge means that an object is over the reader's limit.
var ErrObjectTooLarge = errors.New("object too large")

// Read returns an object's type and content, fs.ErrNotExist or ErrObjectTooLarge.
func (o *ObjectReader) Read(hash Hash, limit int) (kind string, data []byte, err error) {
	if _, err := fmt.Fprintln(o.names, hash); err != nil {
		return "", nil, err
	}
	header, err := o.answer.ReadString('\n')
	if err != nil {
		return "", nil, fmt.Errorf("git cat-file ended: %w", err)
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return "", nil, fs.ErrNotExist
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil || size > limit {
		return "", nil, ErrObjectTooLarge
	}
	data = make([]byte, size+1)
	_, err = io.ReadFull(o.answer, data)
	return fields[1], data[:size], err
}

// Close ends the process, which may be in the middle of an answer.
func (o *ObjectReader) Close() {
	_ = o.cmd.Process.Kill()
	_ = o.cmd.Wait()
}

// revisions writes since..tip for git's --stdin and --revs. An empty since
// means all of tip's history.
func revisions(since, tip Hash) io.Reader {
	if since == "" {
		return strings.NewReader(string(tip) + "\n")
	}
	return strings.NewReader(string(tip) + "\n^" + string(since) + "\n")
}

// PackRange writes one pack of the objects of since..tip into packDir and
// returns its name, without an extension. With onlyLoose it leaves out what is
// packed already; the name is empty if that is everything.
func (r Repo) PackRange(ctx context.Context, packDir string, since, tip Hash, onlyLoose bool) (string, error) {
	// Short delta chains keep a read from a pack about as quick as a loose one.
	args := flushed("-c", "pack.packSizeLimit=0", "pack-objects", "--revs", "--quiet", "--non-empty",
		"--delta-base-offset", "--depth=12", "--threads=1", "--no-use-bitmap-index", "--missing=allow-promisor")
	if onlyLoose {
		args = append(args, "--incremental")
	}
	out, err := r.offline().output(ctx, revisions(since, tip), append(args, filepath.Join(packDir, "pack"))...)
	if err != nil || len(out) == 0 {
		return "", err
	}
	return "pack-" + strings.TrimSpace(string(out)), nil
}

// PrunePacked removes the loose objects that are also in a pack.
func (r Repo) PrunePacked(ctx context.Context) error {
	return r.do(ctx, "prune-packed", "--quiet")
}

// MissingObjects lists the objects of since..tip that the repository lacks.
func (r Repo) MissingObjects(ctx context.Context, since, tip Hash) ([]Hash, error) {
	out, err := r.offline().output(ctx, revisions(since, tip), "rev-list", "--objects", "--quiet", "--missing=print", "--stdin")
	var missing []Hash
	for _, line := range split(string(out), '\n') {
		if hash, ok := strings.CutPrefix(line, "?"); ok {
			missing = append(missing, Hash(hash))
		}
	}
	return missing, err
}

// ClearReflog drops every entry of ref's reflog.
func (r Repo) ClearReflog(ctx context.Context, ref Ref) error {
	return r.offline().do(ctx, "reflog", "expire", "--expire=all", string(ref))
}
