package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// FileStat is how much a diff changes one file.
type FileStat struct {
	Path    string `json:"path"`
	From    string `json:"renamed_from,omitempty"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"` // so no lines are counted
}

// pathsPerCommand keeps a command line within every system's limit.
const pathsPerCommand = 200

func between(from, to Hash, paths []string) []string {
	return append([]string{"-r", "--find-renames", "--ignore-submodules=none", "--no-relative", string(from), string(to), "--"},
		topLevel(paths)...)
}

// topLevel spells paths so that they mean the same from any folder.
func topLevel(paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(top,literal)" + path
	}
	return specs
}

// Stat counts the lines in which these files differ between two commits or trees.
func (r Repo) Stat(ctx context.Context, from, to Hash, paths []string) ([]FileStat, error) {
	var stats []FileStat
	for some := range slices.Chunk(paths, pathsPerCommand) {
		out, err := r.output(ctx, nil, append([]string{"diff-tree", "--numstat", "-z", "--no-textconv"}, between(from, to, some)...)...)
		if err != nil {
			return nil, err
		}
		// A rename has no path of its own, and is followed by both names.
		for items := split(string(out), 0); len(items) > 0; items = items[1:] {
			added, rest, _ := strings.Cut(items[0], "\t")
			deleted, path, _ := strings.Cut(rest, "\t")
			stat := FileStat{Path: path, Binary: added == "-"}
			stat.Added, _ = strconv.Atoi(added)
			stat.Deleted, _ = strconv.Atoi(deleted)
			if path == "" && len(items) > 2 {
				stat.From, stat.Path, items = items[1], items[2], items[2:]
			}
			stats = append(stats, stat)
		}
	}
	return stats, nil
}

// SumStats adds the figures of a later diff to those of an earlier one.
func SumStats(sum, more []FileStat) []FileStat {
	earlier := len(sum)
	for _, stat := range more {
		at := slices.IndexFunc(sum[:earlier], func(old FileStat) bool { return old.Path == stat.Path })
		if at < 0 {
			sum = append(sum, stat)
			continue
		}
		sum[at].Added, sum[at].Deleted, sum[at].Binary = sum[at].Added+stat.Added, sum[at].Deleted+stat.Deleted, sum[at].Binary || stat.Binary
	}
	return sum
}

// AddBetween adds how these files differ between two commits or trees.
func (p *Patch) AddBetween(ctx context.Context, r Repo, from, to Hash, paths []string) error {
	for some := range slices.Chunk(paths, pathsPerCommand) {
		if err := p.add(ctx, r, "", "diff-tree", between(from, to, some)...); err != nil {
			return err
		}
	}
	return nil
}

// Independent drops the commits that another of them contains.
func (r Repo) Independent(ctx context.Context, commits []Hash) ([]Hash, error) {
	args := []string{"merge-base", "--independent"}
	for _, commit := range commits {
		args = append(args, string(commit))
	}
	out, err := r.run(ctx, args...)
	return hashesIn(out), err
}
