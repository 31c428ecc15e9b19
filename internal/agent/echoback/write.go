package echoback

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"strings"

	"teamctl/internal/sys/whole"
	"teamctl/internal/team/guard"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// halfWritten is where a file's new content stands until it is whole.
func halfWritten(file string) string { return path.Join(path.Dir(file), ".teamctl-writing") }

func (w *Worker) write(ctx context.Context, a Action) (entry, error) {
	if name, isScratch := scratchName(a.Path); isScratch {
		return w.writeNote(ctx, a, name)
	}
	file, err := w.confine(a.Path)
	if err != nil {
		return entry{}, err
	}
	root, err := os.OpenRoot(w.checkout.Root)
	if err != nil {
		return entry{}, err
	}
	defer root.Close()
	old, err := root.Lstat(file)
	if err == nil && !old.Mode().IsRegular() || strings.HasSuffix(a.Path, "/") {
		return entry{}, notAFile(file)
	}
	if _, refusal, err := guard.Check(ctx, w.s, []string{file}); refusal != nil || err != nil {
		return entry{}, cmp.Or(err, refusal)
	}
	if err := w.begin(ctx, a, ""); err != nil {
		return entry{}, err
	}
	if err := replace(root, file, a.Content, old); err != nil {
		return entry{}, fileRefusal(file, err)
	}
	return wrote(a), nil
}

func wrote(a Action) entry { return carriedOut("Wrote %s.", words.Count(len(a.Content), "byte")) }

// replace gives a file new content in one step, keeping the mode of the old one if there is one.
func replace(root *os.Root, file, content string, old fs.FileInfo) error {
	if err := root.MkdirAll(path.Dir(file), 0o777); err != nil {
		return err
	}
	_ = root.Remove(halfWritten(file))
	return whole.File{Data: []byte(content), Like: old, Flush: true, Draft: path.Base(halfWritten(file))}.ReplaceIn(root, file)
}

func (w *Worker) writeNote(ctx context.Context, a Action, typed string) (entry, error) {
	name, err := state.ParseScratchName(typed)
	if err != nil {
		return entry{}, err
	}
	if err := w.begin(ctx, a, ""); err != nil {
		return entry{}, err
	}
	outcome := wrote(a)
	outcome.Note = name
	outcome.Version, err = mail.WriteScratch(ctx, w.s, name, a.Content, w.log.seen[name])
	return outcome, err
}
