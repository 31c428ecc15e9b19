package echoback

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// What one read shows at most.
const (
	mostReadBytes = state.MaxScratchBytes
	mostListed    = 1000
)

func (w *Worker) read(ctx context.Context, a Action) (entry, error) {
	if name, isScratch := scratchName(a.Path); isScratch {
		return w.readNote(ctx, name)
	}
	path, err := w.confine(a.Path)
	if err != nil {
		return entry{}, err
	}
	// The root holds even if a link is swapped in after the check.
	root, err := os.OpenRoot(w.checkout.Root)
	if err != nil {
		return entry{}, err
	}
	defer root.Close()
	info, err := root.Stat(path)
	switch {
	case err != nil:
		return entry{}, fileRefusal(path, err)
	case info.IsDir():
		return listFolder(root, path)
	case !info.Mode().IsRegular():
		return entry{}, notAFile(path)
	}
	file, err := root.Open(path)
	if err != nil {
		return entry{}, fileRefusal(path, err)
	}
	defer file.Close()
	return showFile(file, path, max(1, a.FromLine))
}

func fileRefusal(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fail.NoFile.Errorf("%s does not exist", path).Hintf(`read a folder to see what it holds; "." is the top`)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fail.FileError.Errorf("%s: %v", path, err).Hintf("check the path; if it is right, relay this to the lead")
}

func notAFile(path string) error {
	return fail.NotAFile.Errorf("%s is not a plain file", path).Hintf("name a file")
}

func listFolder(root *os.Root, path string) (entry, error) {
	files, err := fs.ReadDir(root.FS(), path)
	if err != nil {
		return entry{}, fileRefusal(path, err)
	}
	var names []string
	for _, file := range files {
		if name := safetext.Line(file.Name()); file.IsDir() && !isGitFolder(name) {
			names = append(names, name+"/")
		} else if !isGitFolder(name) {
			names = append(names, name)
		}
	}
	title := "folder " + path
	if len(names) > mostListed {
		title, names = fmt.Sprintf("%s, the first %d of %d names", title, mostListed, len(names)), names[:mostListed]
	}
	return carriedOut("%s", safetext.Frame(title, strings.Join(names, "\n"))), nil
}

// showFile frames whole lines from a given one on, and says what the frame cannot show.
func showFile(file io.Reader, path string, from int) (entry, error) {
	lines := bufio.NewReaderSize(file, mostReadBytes)
	var shown strings.Builder
	next, more := 1, false
	for {
		line, err := lines.ReadSlice('\n')
		long := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !long && !errors.Is(err, io.EOF) {
			return entry{}, fileRefusal(path, err)
		}
		if len(line) == 0 {
			break
		}
		if next >= from {
			more = long || shown.Len()+len(line) > mostReadBytes
			if more {
				break
			}
			shown.Write(line)
		}
		if !long {
			next++
		}
	}
	text := shown.String()
	switch {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return entry{}, fail.NotText.Errorf("%s is not UTF-8 text", path).Hintf("inspect it with bash")
	case text == "" && more:
		return entry{}, fail.TooLarge.Errorf("line %d of %s is longer than %d KiB", next, path, mostReadBytes>>10).Hintf("inspect it with bash")
	case text == "" && from > 1:
		return entry{}, fail.BadField.Errorf("%s has only %s", path, words.Count(next-1, "line")).Hintf("read it from an earlier line")
	case text == "":
		return carriedOut("%s is empty.", path), nil
	}
	title, after := fmt.Sprintf("file %s, lines %d to %d", path, from, next-1), ""
	if strings.Contains(text, "\r\n") {
		title += `, with \r\n line ends`
	}
	if strings.ContainsFunc(strings.ReplaceAll(text, "\r\n", "\n"),
		func(c rune) bool { return c != '\n' && c != '\t' && safetext.Harmful(c) }) {
		title += ", with control characters that are shown as escapes; write them back as JSON escapes, not as that text"
	}
	if more {
		after = fmt.Sprintf(`The file goes on: read it with "from_line":%d. A write replaces all of it, also what you have not seen.`, next)
	}
	return carriedOut("%s%s", safetext.Frame(title, text), after), nil
}

func (w *Worker) readNote(ctx context.Context, typed string) (entry, error) {
	if strings.Trim(typed, " /.") == "" {
		names, err := mail.ScratchNames(ctx, w.s)
		if len(names) == 0 {
			return carriedOut("The team has no scratch notes yet."), err
		}
		return carriedOut("The team's scratch notes: %s", words.Join(names)), err
	}
	name, err := state.ParseScratchName(typed)
	if err != nil {
		return entry{}, err
	}
	note, err := mail.ReadScratch(ctx, w.s, name)
	if err != nil {
		return entry{}, err
	}
	if note.Version == 0 {
		return entry{}, fail.NoFile.Errorf("nobody has written scratch:%s yet", name).
			Hintf(`write it, or read "scratch:" for the notes there are`)
	}
	outcome := carriedOut("%s", safetext.Frame(fmt.Sprintf("scratch:%s, version %d, by %s", name, note.Version, note.By), note.Body))
	outcome.Note, outcome.Version = name, note.Version
	return outcome, nil
}
