package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"teamctl/internal/agent/allowlist"
	"teamctl/internal/fail"
	"teamctl/internal/git"
)

// answer serves the agent's requests. ctx is the turn's.
func (t *acpTurn) answer(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	switch method {
	case sdk.ClientMethodSessionRequestPermission:
		return serve(ctx, params, t.permit)
	case sdk.ClientMethodFsWriteTextFile:
		return serve(ctx, params, t.write)
	}
	return nil, sdk.NewMethodNotFound(method)
}

func serve[Request, Reply any](
	ctx context.Context, params json.RawMessage, handle func(context.Context, Request) (Reply, error),
) (reply Reply, failure *sdk.RequestError) {
	var request Request
	if err := json.Unmarshal(params, &request); err != nil {
		return reply, sdk.NewInvalidParams(err.Error())
	}
	reply, err := handle(ctx, request)
	if err != nil {
		failure = sdk.NewInternalError(nil)
		failure.Message = "teamctl: " + explain(err)
	}
	return reply, failure
}

func explain(err error) string {
	if refusal, ok := errors.AsType[*fail.Error](err); ok {
		return refusal.Message + "; " + refusal.Hint
	}
	return err.Error()
}

// permit allows or refuses one call, and never all later ones: files change hands.
func (t *acpTurn) permit(ctx context.Context, r sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	call, wanted := t.record.asked(r.ToolCall), sdk.PermissionOptionKindAllowOnce
	offered := func() int {
		return slices.IndexFunc(r.Options, func(o sdk.PermissionOption) bool { return o.Kind == wanted })
	}
	err := t.judge(ctx, call)
	if err == nil && offered() < 0 {
		err = errors.New("it can only be allowed for good, which is for the user to do in the agent's own settings")
	}
	if err != nil && ctx.Err() == nil {
		wanted = sdk.PermissionOptionKindRejectOnce
		t.record.refused(call, err)
	}
	if at := offered(); at >= 0 && ctx.Err() == nil {
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(r.Options[at].OptionId)}, nil
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}

var errReadOnly = errors.New("you may only read and search")

// judge returns why a call is refused, or nil.
func (t *acpTurn) judge(ctx context.Context, call toolCall) error {
	switch {
	case t.Rights == ReadOnly && (call.kind == sdk.ToolKindRead || call.kind == sdk.ToolKindSearch):
		_, err := t.inside(call.paths...)
		return err
	case t.Rights == ReadOnly:
		return errReadOnly
	case !t.Rights.granted():
		return errors.New("the user has started you without --allow, so nothing that you ask for is granted; say so, and end your turn")
	case call.isTeamTool():
		return nil
	case call.kind == sdk.ToolKindExecute:
		return t.judgeCommand(call)
	case len(call.paths) == 0:
	case call.kind == sdk.ToolKindEdit || call.kind == sdk.ToolKindDelete || call.kind == sdk.ToolKindMove:
		return t.judgeEdit(ctx, call.paths...)
	case call.kind == sdk.ToolKindRead || call.kind == sdk.ToolKindSearch:
		_, err := t.inside(call.paths...)
		return err
	}
	return errors.New("--allow covers teamctl's tools, named files in your worktree and a list of commands; do without it, or ask the lead")
}

func (t *acpTurn) judgeCommand(call toolCall) error {
	command, allowed := strings.TrimSpace(call.shellCommand()), t.commands()
	if _, err := t.inside(call.folder); err != nil || slices.Contains(allowed, command) {
		return err
	}
	var list allowlist.List
	for _, entry := range allowed {
		plain, _ := allowlist.Of(entry) // any other check is allowed only word for word
		list = append(list, plain...)
	}
	err := errors.New("it names no command")
	if command != "" {
		_, err = list.Vet(command)
	}
	if err != nil {
		// The checks stay unnamed, since one may hold a token.
		withoutChecks := t.Turn
		withoutChecks.Consent.Checks = nil
		return fmt.Errorf("%w; you may run the team's checks, and plain commands that start with: %s. For any other, ask the lead",
			err, strings.Join(withoutChecks.commands(), ", "))
	}
	return nil
}

func (t *acpTurn) judgeEdit(ctx context.Context, paths ...string) error {
	if t.Rights == ReadOnly {
		return errReadOnly
	}
	if t.Rights == Lead {
		return errors.New("you may use teamctl, and change no file")
	}
	paths, err := t.inside(paths...)
	if err != nil {
		return err
	}
	return t.CheckEdits(ctx, paths)
}

// inside returns where paths lead, and refuses one that leaves the worktree.
func (t *acpTurn) inside(paths ...string) (targets []string, err error) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = t.Dir + string(filepath.Separator) + path
		}
		// After a link, .. leads one way for the system and another for a program that tidies the path first.
		target := git.RealPath(filepath.Clean(path))
		below, err := filepath.Rel(git.RealPath(t.Dir), target)
		if err != nil || !filepath.IsLocal(below) || slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
			return nil, fmt.Errorf("%s is not plainly in your worktree; work only below %s, and write no .. in a path", path, t.Dir)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// write changes a file for an agent that hands its writes over. So ownership also
// holds for one whose own settings let it edit without asking.
func (t *acpTurn) write(ctx context.Context, r sdk.WriteTextFileRequest) (reply sdk.WriteTextFileResponse, err error) {
	paths, err := t.inside(r.Path)
	if err == nil {
		err = t.judgeEdit(ctx, paths...)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(paths[0]), 0o777)
	}
	if err != nil {
		return reply, err
	}
	return reply, os.WriteFile(paths[0], []byte(r.Content), 0o666)
}
