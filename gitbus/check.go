package gitbus

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"teamctl/gitbus/internal/object"
)

// Health is what Check found.
type Health struct {
	// Damage says what part of the branch is missing or unreadable. It is nil if
	// the branch is whole.
	Damage error
	// StaleLocks are lock files in the bus's way that a killed git has left.
	StaleLocks []string
}

// staleAfter is how old another program's lock must be for Repair to remove it.
const staleAfter = time.Minute

// Check reads every current file, makes sure that no object of the history is
// missing, and looks for stale locks. It changes nothing.
func (b *Bus) Check(ctx context.Context) (Health, error) {
	health := Health{StaleLocks: b.staleLocks()}
	tip, err := b.tip(ctx)
	if err == nil && tip != "" {
		err = b.checkFrom(ctx, tip)
	}
	if errors.Is(err, ErrDamaged) {
		health.Damage, err = err, nil
	}
	return health, err
}

func (b *Bus) checkFrom(ctx context.Context, tip Hash) error {
	v := b.newVerifier()
	if err := v.commit(tip); err != nil {
		return err
	}
	// Git goes through a long history sooner, but cannot say what is wrong with it.
	if missing, err := b.repo.MissingObjects(ctx, "", tip); err == nil && len(missing) == 0 {
		return nil
	}
	for commit, err := range b.history(tip) {
		if err == nil {
			err = errors.Join(v.commit(commit.Hash), ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Bus) staleLocks() (stale []string) {
	for _, lock := range append(b.pinLocks(), b.layout.LockFile(), b.landing().LockFile(),
		filepath.Join(b.opts.GitDir, "packed-refs.lock"), filepath.Join(b.opts.GitDir, "reftable", "tables.list.lock")) {
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > staleAfter {
			stale = append(stale, lock)
		}
	}
	return stale
}

// verifier reads objects past every cache, each once, and checks them against
// their names.
type verifier struct {
	*Bus
	verdicts map[object.ID]error // of an object with all that is below it
	corrupt  []object.ID         // present or not, these cannot be read
}

func (b *Bus) newVerifier() *verifier {
	b.store.Close() // an open pack can outlive its file
	return &verifier{Bus: b, verdicts: map[object.ID]error{}}
}

func (v *verifier) read(id object.ID, kind object.Kind) ([]byte, error) {
	data, err := v.readObject(id, kind)
	if err == nil && v.layout.Format.New(kind, data).ID != id {
		err = damaged(kind, id, object.ErrMalformed)
	}
	if errors.Is(err, ErrDamaged) {
		// A sound object that is merely too large, or of another kind, may be the project's.
		if kind, data, err := v.store.Read(id); !errors.Is(err, object.ErrTooLarge) && v.layout.Format.New(kind, data).ID != id {
			v.corrupt = append(v.corrupt, id)
		}
	}
	return data, err
}

func (v *verifier) commit(hash Hash) error {
	if _, err := v.read(object.IDOf(hash), object.KindCommit); err != nil {
		return err
	}
	raw, err := v.readCommit(hash)
	if err != nil {
		return err
	}
	return v.whole(object.Entry{Mode: object.Folder, ID: raw.Tree})
}

func (v *verifier) entries(id object.ID) ([]object.Entry, error) {
	data, err := v.read(id, object.KindTree)
	if err != nil {
		return nil, err
	}
	entries, err := v.layout.Format.ParseTree(data)
	if err != nil {
		return nil, damaged(object.KindTree, id, err)
	}
	return entries, nil
}

// whole returns the first thing wrong with a file, or with a folder and all that is in it.
func (v *verifier) whole(entry object.Entry) error {
	err, known := v.verdicts[entry.ID]
	switch {
	case known, entry.Mode == object.Submodule:
	case entry.Mode == object.Folder:
		var entries []object.Entry
		entries, err = v.entries(entry.ID)
		for _, child := range entries {
			err = cmp.Or(err, v.whole(child))
		}
	default:
		// A file that is too large was put there so. Its readers are told, and it is no loss.
		_, err = v.read(entry.ID, object.KindBlob)
		if errors.Is(err, object.ErrTooLarge) {
			err = nil
		}
	}
	v.verdicts[entry.ID] = err
	return err
}
