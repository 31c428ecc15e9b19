package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	gogit "github.com/go-git/go-git/v5/plumbing"

	"teamctl/gitbus/internal/disk"
	"teamctl/gitbus/internal/object"
	"teamctl/internal/git"
)

// plumbing leaves every file to git.
type plumbing struct {
	Layout
	repo git.Repo

	mu     sync.Mutex
	reader *git.ObjectReader
}

func (p *plumbing) Tip(ctx context.Context) (git.Hash, error) {
	tip, err := p.repo.RefTarget(ctx, p.Ref)
	if git.Says(err, "broken ref") {
		return "", ErrBrokenRef
	}
	return tip, err
}

func (p *plumbing) Read(id object.ID) (object.Kind, []byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reader == nil {
		reader, err := p.repo.ReadObjects()
		if err != nil {
			return 0, nil, err
		}
		p.reader = reader
	}
	name, data, err := p.reader.Read(id.Hash(), object.MaxSize)
	if err != nil {
		p.reader.Close()
		p.reader = nil
		if errors.Is(err, git.ErrObjectTooLarge) {
			err = object.ErrTooLarge
		} else if !errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%w: %w", object.ErrMalformed, err)
		}
		return 0, nil, err
	}
	kind, err := gogit.ParseObjectType(name)
	return kind, data, err
}

func (p *plumbing) Put(ctx context.Context, objects []object.Object) error {
	if len(objects) == 0 {
		return nil
	}
	pack, err := p.Format.Pack(objects)
	if err != nil {
		return err
	}
	return p.repo.Unpack(ctx, pack)
}

func (p *plumbing) Advance(ctx context.Context, from, to git.Hash, objects []object.Object) error {
	if err := p.Put(ctx, objects); err != nil {
		return err
	}
	if err := p.clearOwnLock(); err != nil {
		return err
	}
	// If git is killed along with this process, the next writer knows its lock by this.
	if err := p.Disk.Replace(p.intentFile(), []byte(to+"\n"), false); err != nil {
		return err
	}
	defer func() { _ = disk.Remove(p.intentFile()) }()
	for deadline := time.Now().Add(refPatience); ; {
		// Once git has begun, only its own answer says whether the ref moved.
		err := p.repo.SwapRef(context.WithoutCancel(ctx), p.Ref, from, to)
		if err == nil {
			return nil
		}
		switch tip, reading := p.Tip(context.WithoutCancel(ctx)); {
		case reading == nil && tip == to:
			return nil
		case reading == nil && tip != from:
			return ErrMoved
		case !git.Says(err, "File exists", "cannot lock references"):
			return err
		case time.Now().After(deadline) || ctx.Err() != nil:
			first, _, _ := strings.Cut(err.Error(), "\n")
			return fmt.Errorf("%w: %s", disk.ErrBusy, first)
		}
	}
}

func (p *plumbing) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reader != nil {
		p.reader.Close()
		p.reader = nil
	}
}
