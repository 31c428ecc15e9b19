package object

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	gogit "github.com/go-git/go-git/v5/plumbing/object"
)

func encoded(kind Kind, data []byte) *plumbing.MemoryObject {
	o := &plumbing.MemoryObject{}
	o.SetType(kind)
	_, _ = o.Write(data)
	return o
}

// When this fails, go-git's tree and commit codecs may be able to replace ours.
func TestOnlyOurCodecsReadASHA256Repository(t *testing.T) {
	dir := t.TempDir()
	ask(dir, nil, "init", "--bare", "--object-format=sha256")
	blob, _ := ask(dir, []byte("hi"), "hash-object", "-w", "--stdin")
	tree, _ := ask(dir, []byte("100644 blob "+blob+"\ta\n"), "mktree")
	commit, _ := ask(dir, nil, "-c", "user.name=a", "-c", "user.email=a@invalid", "commit-tree", "-m", "hi", tree)
	treeData, _ := ask(dir, nil, "cat-file", "tree", tree)
	commitData, _ := ask(dir, nil, "cat-file", "commit", commit)

	if entries, err := SHA256.ParseTree([]byte(treeData)); err != nil || len(entries) != 1 || string(entries[0].ID.Hash()) != blob {
		t.Errorf("our tree: %v, %v", entries, err)
	}
	if c, err := SHA256.ParseCommit([]byte(commitData)); err != nil || string(c.Tree.Hash()) != tree {
		t.Errorf("our commit: %v, %v", c, err)
	}
	var theirTree gogit.Tree
	if theirTree.Decode(encoded(KindTree, []byte(treeData))) == nil && theirTree.Entries[0].Hash.String() == blob {
		t.Error("go-git reads the tree")
	}
	var theirCommit gogit.Commit
	if theirCommit.Decode(encoded(KindCommit, []byte(commitData))) == nil && theirCommit.TreeHash.String() == tree {
		t.Error("go-git reads the commit")
	}
}

// BenchmarkTree reads a full folder and writes it again, as a send does.
func BenchmarkTree(b *testing.B) {
	var entries []Entry
	for i := range 256 {
		entries = append(entries, Entry{fmt.Sprintf("%04d.md", i), File, ID(strings.Repeat("i", 20))})
	}
	data := SHA1.Tree(entries).Data
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			entries, err := SHA1.ParseTree(data)
			if err != nil {
				b.Fatal(err)
			}
			SHA1.Tree(entries)
		}
	})
	b.Run("go-git", func(b *testing.B) {
		for b.Loop() {
			var tree gogit.Tree
			var out plumbing.MemoryObject
			if tree.Decode(encoded(KindTree, data)) != nil || tree.Encode(&out) != nil {
				b.Fatal("go-git refuses the tree")
			}
			out.Hash()
		}
	})
}
