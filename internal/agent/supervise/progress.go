package supervise

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"teamctl/internal/git"
	"teamctl/worktree"
)

// progressIn changes whenever a commit is made or a file is edited. What cannot
// be read shows no progress.
func progressIn(ctx context.Context, c git.Checkout) string {
	var marks strings.Builder
	head, _ := c.Repo().Resolve(ctx, "HEAD")
	marks.WriteString(string(head))
	unsaved, _ := worktree.Unsaved(ctx, c)
	for _, path := range unsaved.Paths() {
		marks.WriteString("\x00" + path + " " + contentMark(filepath.Join(c.Root, path)))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(marks.String())))
}

// contentMark stays the same when a file is written again as it was, unless it is too large to read in every turn.
func contentMark(path string) string {
	const largest = 1 << 20
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	if !info.Mode().IsRegular() || info.Size() > largest {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	data, _ := os.ReadFile(path)
	return fmt.Sprint(info.Size(), crc32.ChecksumIEEE(data))
}
