// Package gitbus keeps files on a git branch that is never checked out, and
// changes them in transactions of one commit each. Any number of processes may
// share the branch, and any git remote joins clones.
//
// A write is on the disk before it returns, touches no HEAD, index or working
// file, and runs no hook. A read takes no lock. The package knows nothing of
// what the files mean.
package gitbus

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"teamctl/gitbus/internal/object"
	"teamctl/gitbus/internal/store"
	"teamctl/internal/git"
)

// Hash names a commit, in hexadecimal.
type Hash = git.Hash

// Ref is a full ref name.
type Ref = git.Ref

// Options says where a bus lives and how its posted operations are applied.
type Options struct {
	// GitDir is the git directory that all of a repository's worktrees share.
	GitDir string
	// Ref is the branch.
	Ref Ref
	// StateDir is a folder inside GitDir for what stays on this machine: locks,
	// the outbox and the remote's settings. The first write makes it.
	StateDir string
	// Pins is the prefix of the refs that travel with the branch. See Tx.Pin.
	Pins Ref
	// Replay applies an operation given to Post. It may run many times.
	Replay func(tx *Tx, payload []byte) error
	// Bounce runs in place of a queued operation whose Replay now fails.
	Bounce func(tx *Tx, payload []byte, cause error) error
	// Now dates commits, and says how old the last contact with the remote is. It
	// never orders anything. Nil means time.Now.
	Now func() time.Time
	// Background, unless nil, asks the program to run Maintain soon, off the
	// caller's path.
	Background func()
	// Patience is how long the remote may stay silent. Zero means DefaultPatience.
	Patience time.Duration
	// Attended lets git run the user's askpass program, because a person is there
	// to answer. That ends once Watch or Maintain is called.
	Attended bool
	// Sign, unless nil, sees each commit before it is stored or pushed. It returns
	// an armoured signature of its Payload, or nil to leave it unsigned. Its error
	// fails the operation.
	Sign func(c *Change) (signature []byte, err error)
	// Verify, unless nil, sees a fetched tip before the local branch moves to it from
	// ours, which may be empty or no ancestor of it. It refuses with a *Forgery.
	// It also sees a tip that something else has moved the local branch to.
	Verify func(ctx context.Context, ours, theirs Hash) error
}

// DefaultPatience is how long a remote may stay silent unless Options says otherwise.
const DefaultPatience = 20 * time.Second

// Bus is one branch of one repository. It is safe for concurrent use.
type Bus struct {
	opts   Options
	layout store.Layout
	store  store.Store
	repo   git.Repo

	mu      sync.Mutex
	folders map[object.ID][]node     // parsed trees, never changed
	lastAt  atomic.Pointer[Snapshot] // a command asks for the same commit several times
	files   [8]atomic.Pointer[file]  // and for the same small files; by a byte of their IDs

	unattended atomic.Bool // it has turned to work that nobody watches
}

// Open prepares a bus, whose branch need not exist. It starts no process, takes
// no lock and writes nothing.
func Open(opts Options) (*Bus, error) {
	if !opts.Ref.Valid() || opts.Pins != "" && !opts.Pins.Valid() {
		return nil, fmt.Errorf("gitbus: %q and %q must be valid ref names", opts.Ref, opts.Pins)
	}
	if !filepath.IsAbs(opts.GitDir) || !filepath.IsAbs(opts.StateDir) {
		return nil, fmt.Errorf("gitbus: %q and %q must be absolute paths", opts.GitDir, opts.StateDir)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	opts.Patience = cmp.Or(opts.Patience, DefaultPatience)
	layout, err := store.Inspect(opts.GitDir, opts.StateDir, opts.Ref)
	if err != nil {
		return nil, err
	}
	return &Bus{opts: opts, layout: layout, store: layout.Open(), repo: git.Storage(opts.GitDir)}, nil
}

// Close releases the files and processes that reading has opened.
func (b *Bus) Close() error {
	b.store.Close()
	return nil
}

// The files in Options.StateDir.
const (
	queueLock   = "lock"    // held to move the local branch or add to the outbox
	remoteLock  = "network" // held to talk to the remote; taken before queueLock
	packLock    = "packing"
	courierLock = "courier" // held while a Maintain waits to deliver the outbox

	tallyFile      = "unpacked" // a byte for each commit since the last packing
	packsFile      = "packs"
	remoteFile     = "remote"
	contactFile    = "contact"
	verifiedFile   = "verified" // the tip that Options.Verify last passed, or that this clone made
	askedFile      = "asked"    // dated when RefreshSoon last asked for Maintain
	outboxDir      = "outbox"
	refusedDir     = "refused"     // operations that the server would not take, though it took others
	droppedDir     = "dropped"     // what Drop has kept of them
	undeliveredDir = "undelivered" // operations that could be neither replayed nor bounced
	damagedDir     = "damaged"     // unreadable loose objects that Repair moved out of git's way
	outcomesDir    = "outcomes"    // decisions whose answer was lost
)

// queuePatience bounds the wait behind other writers.
const queuePatience = time.Minute

func (b *Bus) stateFile(name ...string) string {
	return filepath.Join(append([]string{b.opts.StateDir}, name...)...)
}

// queue runs write as the clone's only writer.
func (b *Bus) queue(ctx context.Context, write func() error) error {
	unlock, err := b.layout.Disk.Lock(ctx, b.stateFile(queueLock), queuePatience)
	if err != nil {
		return explain(err)
	}
	defer unlock()
	return write()
}

func (b *Bus) background() {
	if b.opts.Background != nil {
		b.opts.Background()
	}
}
