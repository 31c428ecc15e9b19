package object

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/testing/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// ask runs git on some input, and reports whether git took it.
func ask(dir string, input []byte, args ...string) (string, bool) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(input)
	out, err := cmd.Output()
	return strings.TrimSuffix(string(out), "\n"), err == nil
}

// FuzzTree holds the tree codec against git: it reads what git lists, writes
// what git mktree writes, and refuses nothing that git's strict check accepts.
func FuzzTree(f *testing.F) {
	id := strings.Repeat("i", 20)
	f.Add([]byte("100644 a.b\x00" + id + "40000 a\x00" + id + "100755 a0\x00" + id))
	f.Add([]byte("120000 z z\x00" + id + "160000 a\x00" + id + "040000 \n\xff\x00" + id))
	f.Add([]byte("100644 cut\x00short"))
	f.Add([]byte("10x644 mode\x00" + id))
	f.Add([]byte("100644 a/b\x00" + id))
	dir := f.TempDir()
	if _, ok := ask(dir, nil, "init", "--bare", "--object-format=sha1"); !ok {
		f.Fatal("git init failed")
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := SHA1.ParseTree(data)
		if err != nil {
			pack, _ := SHA1.Pack([]Object{SHA1.New(KindTree, data)})
			check := exec.Command("git", "index-pack", "--stdin", "--fsck-objects")
			check.Dir, check.Stdin = dir, bytes.NewReader(pack)
			// Git only warns of an odd mode, and reads it as the nearest usual one.
			if words, err := check.CombinedOutput(); err == nil && !bytes.Contains(words, []byte("warning")) {
				t.Fatalf("git finds nothing wrong with %q", data)
			}
			return
		}
		var ours []string
		for _, e := range entries {
			kind := KindBlob
			switch e.Mode {
			case Folder:
				kind = KindTree
			case Submodule:
				kind = KindCommit
			}
			ours = append(ours, fmt.Sprintf("%06o %s %s\t%s\x00", uint32(e.Mode), kind, e.ID.Hash(), e.Name))
		}
		name, _ := ask(dir, data, "hash-object", "-t", "tree", "-w", "--literally", "--stdin")
		listing, ok := ask(dir, nil, "ls-tree", "-z", name)
		if len(slices.CompactFunc(slices.Clone(entries), func(a, b Entry) bool { return a.Name == b.Name })) < len(entries) ||
			bytes.Contains(data, []byte("100664 ")) {
			t.Skip("git gives a repeated name no order, and lists 100664 as 100644")
		}
		theirs := slices.Sorted(strings.SplitAfterSeq(listing, "\x00"))[1:]
		slices.Sort(ours)
		if !ok || !slices.Equal(ours, theirs) {
			t.Fatalf("read %q, and git lists %q", ours, theirs)
		}
		if want, _ := ask(dir, []byte(listing), "mktree", "-z", "--missing"); string(SHA1.Tree(entries).ID.Hash()) != want {
			t.Fatalf("%q is not written as git's tree %s", ours, want)
		}
	})
}

func FuzzCommit(f *testing.F) {
	f.Add([]byte("tree " + strings.Repeat("a", 40) + "\nparent " + strings.Repeat("b", 40) +
		"\nauthor a <b> 1 +0000\ngpgsig x\n parent y\n\nhi"))
	f.Add([]byte("tree " + strings.Repeat("a", 40) + "\nparent --help\n\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := SHA1.ParseCommit(data)
		if err != nil {
			return
		}
		again, err := SHA1.ParseCommit(SHA1.Commit(c).Data)
		if err != nil || again.Tree != c.Tree || again.Parent != c.Parent || again.Message != c.Message || c.Parent != "" && !c.Parent.Valid() {
			t.Fatalf("%+v came back as %+v, %v", c, again, err)
		}
	})
}

func TestADeltaCannotGrowPastTheLimit(t *testing.T) {
	base := make([]byte, 1<<16)
	for copies, want := range map[int]error{MaxSize >> 16: nil, MaxSize>>16 + 1: ErrTooLarge} {
		sizes := binary.AppendUvarint(binary.AppendUvarint(nil, 1<<16), uint64(copies)<<16)
		data, err := Patch(base, append(sizes, bytes.Repeat([]byte{0x80}, copies)...))
		if !errors.Is(err, want) || err == nil && len(data) != MaxSize {
			t.Errorf("%d copies of the base: %d bytes, %v", copies, len(data), err)
		}
	}
}

func TestALooseFileMustHoldWhatItsNameAndHeaderSay(t *testing.T) {
	id := SHA1.New(KindBlob, []byte("hi")).ID
	for text, want := range map[string]error{
		"blob 2\x00hi": nil, "blob 2\x00ho": ErrMalformed, "blob 2\x00hi!": ErrMalformed, "blob 3\x00hi": ErrMalformed,
		"blob -2\x00hi": ErrMalformed, "blub 2\x00hi": ErrMalformed, "blob 16777217\x00hi": ErrTooLarge, "": ErrMalformed,
	} {
		var file bytes.Buffer
		out := zlib.NewWriter(&file)
		fmt.Fprint(out, text)
		out.Close()
		if _, err := ReadLoose(&file, id); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}
