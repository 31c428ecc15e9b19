// Command flags runs the gate over the latest commits of any repository, each as
// a piece of work of its own, and prints what it flags and the share.
//
//	go run ./bench/flags -check 'npm test' ../some-project
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"teamctl/internal/git"
	"teamctl/internal/team/gate/inspect"
	"teamctl/internal/team/state"
)

func main() {
	check := flag.String("check", "", "the command that judges the project's work")
	count := flag.Int("n", 200, "how many commits to take, along the first parents")
	from := flag.String("from", "HEAD", "the newest of them")
	flag.Parse()
	if err := survey(context.Background(), flag.Arg(0), *check, *from, *count); err != nil {
		log.Fatal(err)
	}
}

func survey(ctx context.Context, dir, check, from string, count int) error {
	c, err := git.Discover(dir)
	if err != nil {
		return err
	}
	tip, err := c.Repo().Resolve(ctx, from)
	if err != nil {
		return err
	}
	seen, flagged, byKind := 0, 0, map[state.FlagKind]int{}
	for ; seen < count; seen++ {
		parent, err := c.Repo().Resolve(ctx, string(tip)+"^")
		if err != nil {
			return err
		}
		if parent == "" {
			break
		}
		result, err := inspect.Run(ctx, c, inspect.Work{Before: parent, Tip: tip, Known: []git.Hash{parent}, Checks: []string{check}})
		if err != nil {
			return err
		}
		kinds := map[state.FlagKind]bool{}
		for _, f := range result.Flags {
			fmt.Printf("%s %s %s\n", tip.Short(), f.Kind, f)
			kinds[f.Kind] = true
		}
		for kind := range kinds {
			byKind[kind]++
		}
		flagged += min(1, len(kinds))
		tip = parent
	}
	fmt.Printf("%d of %d commits are flagged; by kind: %v\n", flagged, seen, byKind)
	return nil
}
