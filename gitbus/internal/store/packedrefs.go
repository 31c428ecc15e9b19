package store

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/sys/plain"
)

// packedRef looks ref up in a packed-refs file, by halving where git has marked
// it as sorted: a mirror of a busy project has hundreds of thousands of refs.
func packedRef(path string, ref git.Ref) (git.Hash, error) {
	file, err := plain.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	in := bufio.NewReader(file)
	// seek moves to the first line that starts after offset, or to the very first.
	seek := func(offset int64) {
		in.Reset(io.NewSectionReader(file, offset, info.Size()))
		if offset > 0 {
			_, _ = in.ReadString('\n') // next meets the same error
		}
	}
	next := func() (git.Hash, git.Ref, error) {
		for {
			line, err := in.ReadString('\n')
			if hash, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && hash != "#" {
				return git.Hash(hash), git.Ref(name), nil
			}
			if err != nil {
				return "", "", err
			}
		}
	}

	header, _ := in.ReadString('\n')
	sorted := strings.HasPrefix(header, "# pack-refs with:") && strings.Contains(header, " sorted")
	low, high := int64(0), info.Size()
	for sorted && high-low > 4096 {
		middle := (low + high) / 2
		seek(middle)
		if _, name, err := next(); err == nil && name < ref {
			low = middle
		} else {
			high = middle
		}
	}
	for seek(low); ; {
		switch hash, name, err := next(); {
		case errors.Is(err, io.EOF), sorted && name > ref:
			return "", nil
		case err != nil:
			return "", err
		case name == ref && !hash.Valid():
			return "", ErrBrokenRef
		case name == ref:
			return hash, nil
		}
	}
}
