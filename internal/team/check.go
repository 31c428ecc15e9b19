package team

import (
	"context"
	"os"
	"path/filepath"

	"teamctl/internal/fail"
	"teamctl/internal/stray"
)

// CheckFiles is Check for absolute paths. A folder stands for the files in it.
func (s *Session) CheckFiles(ctx context.Context, files []string) (verdicts []Verdict, refusal, err error) {
	paths, err := s.pathsIn(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	return s.Check(ctx, paths)
}

// pathsIn turns absolute paths into those of the checkout's files.
func (s *Session) pathsIn(ctx context.Context, files []string) (paths []string, err error) {
	for _, file := range files {
		path, inside := s.here.Relative(file)
		if !inside {
			return nil, fail.OutsideCheckout.Errorf("%s is outside this checkout, %s", file, s.here.Root).
				Hintf("give a path inside it, or pass -C for the checkout that holds it")
		}
		if _, err := os.Lstat(file); err != nil {
			path = stray.Read(path) // it may be spelled as teamctl shows it
		}
		var within []string
		if info, err := os.Lstat(filepath.Join(s.here.Root, path)); err == nil && info.IsDir() {
			if within, err = s.here.Repo().FilesUnder(ctx, path); err != nil {
				return nil, err
			}
		}
		if len(within) == 0 {
			within = []string{path}
		}
		paths = append(paths, within...)
	}
	return paths, nil
}

// CheckStaged is Check for what the pre-commit hook would judge. It tells nobody.
func (s *Session) CheckStaged(ctx context.Context) (verdicts []Verdict, refusal, err error) {
	v, err := s.readLocal(ctx)
	if err != nil {
		return nil, nil, err
	}
	me, err := s.self(v)
	if err != nil {
		return nil, nil, err
	}
	paths, err := s.aboutToCommit(ctx, v, me)
	if err != nil {
		return nil, nil, err
	}
	return s.Check(ctx, paths)
}

// Check says for each path, relative to the root, whether the caller may change
// it. The refusal is nil when it may change them all. It never waits for the
// network and tells nobody.
func (s *Session) Check(ctx context.Context, paths []string) (verdicts []Verdict, refusal, err error) {
	v, err := s.readLocal(ctx)
	if err != nil {
		return nil, nil, err
	}
	me, err := s.self(v)
	if err != nil {
		return nil, nil, err
	}
	if verdicts, err = v.judge(me, paths); err != nil {
		return nil, nil, err
	}
	return verdicts, v.refusal(me, verdicts), nil
}
