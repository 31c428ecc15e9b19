//go:build unix

// Bench measures whole processes of teamctl's release build against baselines,
// and prints the figures of docs/performance.md as Markdown. It seeds teams by
// the product's own operations, and knows nothing of how they are stored.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// row is one experiment.
type row struct {
	name string
	run  func(*lab) *result
}

func rows() []row {
	return []row{
		{"send", sendRow}, {"read", readRow}, {"mcp", mcpRow}, {"backlog", backlogRow}, {"history", historyRow}, {"objects", objectsRow},
		{"wake", wakeRow}, {"writers", writersRow}, {"commit", commitRow},
		{"lead-git", leadGitRow}, {"teammate-git", teammateGitRow}, {"crowd", crowdRow}, {"share", shareRow},
		{"import", importRow}, {"cancel", cancelRow}, {"merge", mergeRow}, {"disk", diskRow}, {"remote", remoteRow},
		{"conversation", conversationRow}, {"signed", signedRow},
	}
}

// scale is how large each case is.
type scale struct {
	release             bool // build as a release is built, for which Go compiles everything anew
	rounds              int  // timed runs of each command
	unread              int
	messages, closed    int
	objects, files      int
	openTasks, holders  int
	writers, sendsEach  int
	clones, remoteSends int
	refs, rebased       int // fetched, and commits replayed, by the user's own git
	asleep              time.Duration
	talk                int           // messages of a conversation
	beat                time.Duration // between two of them
}

var (
	fullScale = scale{
		release: true, rounds: 200, unread: 10_000, messages: 100_000, closed: 10_000, objects: 1_000_000, files: 50_000,
		openTasks: 1000, holders: 50, writers: 32, sendsEach: 10, clones: 8, remoteSends: 5, asleep: 5 * time.Second,
		refs: 300, rebased: 50, talk: 30, beat: time.Second,
	}
	quickScale = scale{
		rounds: 3, unread: 20, messages: 150, closed: 5, objects: 400, files: 50,
		openTasks: 10, holders: 3, writers: 4, sendsEach: 2, clones: 2, remoteSends: 2, asleep: 100 * time.Millisecond,
		refs: 3, rebased: 2, talk: 2,
	}
)

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, out, progress io.Writer) (err error) {
	var names []string
	for _, r := range rows() {
		names = append(names, r.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(progress)
	picked := flags.String("rows", strings.Join(names, ","), "the `ROWS` to run")
	seeds := flags.String("seeds", "", "keep the big cases in `DIR`, and use those already there")
	quick := flags.Bool("quick", false, "use tiny cases, which only show that the benchmark works")
	rounds := flags.Int("rounds", 0, "time each command `N` times (default 200)")
	binary := flags.String("teamctl", "", "measure this `PROGRAM` instead of building one")
	keep := flags.Bool("keep", false, "leave the scratch repositories, to profile in them")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 || *rounds < 0 {
		return errors.New("it takes only flags, and -rounds must be positive; see -help")
	}
	var chosen []row
	for name := range strings.SplitSeq(*picked, ",") {
		at := slices.Index(names, strings.TrimSpace(name))
		if at < 0 {
			return fmt.Errorf("there is no row %q; the rows are %s", name, strings.Join(names, ","))
		}
		chosen = append(chosen, rows()[at])
	}
	l := &lab{scale: fullScale, seeds: *seeds, binary: *binary, progress: progress}
	if *quick {
		l.scale = quickScale
	}
	if *rounds > 0 {
		l.rounds = *rounds
	}

	defer catch(&err)
	l.open()
	if *keep {
		l.logf("working in %s", l.dir)
	} else {
		defer l.remove()
	}
	fmt.Fprintf(out, "%s\n", l.describeMachine())
	for _, r := range chosen {
		l.logf("measuring %s", r.name)
		r.run(l).print(out, r.name)
	}
	return nil
}

// failure ends the run. Any step of an experiment that fails voids its figures,
// so the steps panic with one instead of each handing an error up.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}
