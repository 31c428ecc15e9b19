package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/relay"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/ops"
	"teamctl/internal/team/state"
)

// relayed is what a sandboxed shell asks its supervisor for: an operation, a
// signature or the bus's housekeeping. Flags are read inside, so no file is read for it outside.
type relayed struct {
	Operation string
	Input     inputFields
	Folder    string // below the worktree's root
	JSON      bool

	Unsigned []byte // a commit
	Maintain bool
}

// inputFields are those of an operation's input that are set, whatever their tags.
type inputFields map[string]json.RawMessage

func fieldsOf[In any](in In) (fields inputFields, err error) {
	fields = inputFields{}
	for field, value := range reflect.ValueOf(in).Fields() {
		if err == nil && !value.IsZero() {
			fields[field.Name], err = json.Marshal(value.Interface())
		}
	}
	return fields, err
}

func inputFrom[In any](fields inputFields) (in In, err error) {
	for field, value := range reflect.ValueOf(&in).Elem().Fields() {
		if data := fields[field.Name]; err == nil && data != nil {
			err = json.Unmarshal(data, value.Addr().Interface())
		}
	}
	return in, err
}

// isRelayed reports whether an operation is one that a teammate has as a tool, and that changes something.
func isRelayed(op ops.Spec) bool { return op.For&ops.Teammates != 0 && !op.Reads }

// relayedOperation performs one, and prints its result.
type relayedOperation func(context.Context, inputFields) error

func (a *app) offerRelayed(name string, run relayedOperation) {
	if a.relayable == nil {
		a.relayable = map[string]relayedOperation{}
	}
	a.relayable[name] = run
}

// relayIn returns the relay of the agent whose shell this is, if it works in c and one is served.
func relayIn(c git.Checkout) (relay.Relay, bool) {
	r := relay.For(c, state.Name(os.Getenv("TEAMCTL_TEAM")), state.MemberName(os.Getenv("TEAMCTL_MEMBER")))
	return r, cli.InCutOffShell() && c.GitDir != "" && r.IsServed()
}

// relayAt is relayIn for the checkout that holds dir.
func relayAt(dir string) (relay.Relay, bool) {
	if !cli.InCutOffShell() {
		return "", false
	}
	here, _ := git.Discover(dir) // outside a checkout there is none
	return relayIn(here)
}

// performOutside is perform in the agent's supervisor.
func performOutside[In any](ctx context.Context, a *app, r relay.Relay, op ops.Spec, in In) error {
	dir, err := a.path(".")
	if err != nil {
		return err
	}
	request := relayed{Operation: op.Name, JSON: a.json}
	if request.Folder, err = filepath.Rel(git.RealPath(a.session.Here().Root), git.RealPath(dir)); err != nil {
		return err
	}
	if request.Input, err = fieldsOf(in); err != nil {
		return err
	}
	a.quiet = true // the reply has the reminder of mail
	return a.askOutside(ctx, r, request)
}

func (a *app) askOutside(ctx context.Context, r relay.Relay, request relayed) error {
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	reply, err := r.Ask(ctx, data)
	if err != nil {
		return err
	}
	_, err = a.stdout.Write(reply.Stdout)
	_, _ = a.stderr.Write(reply.Stderr) // there is nowhere to report that
	if reply.Status != 0 {
		return exitStatus(reply.Status)
	}
	return err
}

// signerFlag comes first when git calls its signer.
const signerFlag = "--status-fd=2"

// withRelayedSigner makes teamctl the signer of a git command in a sandboxed shell. Git
// takes a signature of any kind from the program for X.509, and verifies the others as before.
func withRelayedSigner(args []string) []string {
	if !cli.InCutOffShell() {
		return args
	}
	here, _ := git.ParseCommandLine(args).Checkout() // git itself reports that there is none
	binary, err := os.Executable()
	if _, served := relayIn(here); !served || err != nil {
		return args
	}
	return append([]string{"-c", "gpg.format=x509", "-c", "gpg.x509.program=" + binary}, args...)
}

// signOutside answers git as its signer would.
func (a *app) signOutside(ctx context.Context) error {
	r, served := relayAt(".")
	if !served {
		return fail.SigningFailed.Errorf("no supervisor signs for this checkout").Hintf("commit with the teamctl tool commit")
	}
	unsigned, err := io.ReadAll(a.stdin)
	if err != nil {
		return err
	}
	return a.askOutside(ctx, r, relayed{Unsigned: unsigned})
}

// relayedCommand is what the supervisor runs for a request, in the worktree's root.
func (a *app) relayedCommand() *cobra.Command {
	return &cobra.Command{
		Use:              "relayed",
		Short:            "Do what an agent's sandboxed shell has asked its supervisor for",
		Args:             cobra.NoArgs,
		PersistentPreRun: func(*cobra.Command, []string) {}, // unlike a hook, it waits for the network
		RunE: a.run(func(ctx context.Context, _ []string) error {
			var request relayed
			if err := json.NewDecoder(a.stdin).Decode(&request); err != nil {
				return fail.Usage.Errorf("the request cannot be read: %v", err).Hintf("use the teamctl MCP tools")
			}
			switch {
			case request.Unsigned != nil:
				return a.sign(ctx, request.Unsigned)
			case request.Maintain:
				opts, err := a.options()
				if err == nil {
					opts.Background(state.Name(opts.Team))
				}
				return err
			}
			return a.performRelayed(ctx, request)
		}),
	}
}

func (a *app) sign(ctx context.Context, unsigned []byte) error {
	signature, err := git.At(a.dir).SignatureFor(ctx, unsigned)
	if err != nil {
		return err
	}
	fmt.Fprint(a.stderr, "\n[GNUPG:] SIG_CREATED \n") // git looks for this
	_, err = fmt.Fprint(a.stdout, signature)
	return err
}

func (a *app) performRelayed(ctx context.Context, request relayed) error {
	name, _, _ := strings.Cut(request.Operation, "_")
	if e, found := findEntry(name); found {
		e.build(a) // which fills in a.relayable
	}
	run := a.relayable[request.Operation]
	if run == nil || !filepath.IsLocal(request.Folder) {
		return fail.Usage.Errorf("%q is not done outside the sandbox", request.Operation).Hintf("use the teamctl MCP tools")
	}
	if _, err := a.open(ctx); err != nil { // in the root, since the folder may be a link to anywhere
		return err
	}
	a.dir, a.json = request.Folder, request.JSON
	return run(ctx, request.Input)
}
