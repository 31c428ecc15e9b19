package echoback

import (
	"context"
	"fmt"

	"teamctl/internal/agent/allowlist"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/permission"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// reachOut runs a command or a search that the user has allowed beforehand, and asks about any other.
func (w *Worker) reachOut(ctx context.Context, a Action) (entry, error) {
	local, err := w.s.Local()
	if err != nil {
		return entry{}, err
	}
	if len(a.Command)+len(a.Query) > mostCommandBytes {
		return entry{}, fail.TooLarge.Errorf("it is longer than the limit of %d KiB", mostCommandBytes>>10).
			Hintf("use the write action for files")
	}
	if a.Verb == WebSearch {
		if local.Echo.AllowSearch {
			return w.search(ctx, a, &state.Request{}, local.Echo)
		}
		return w.ask(ctx, state.SearchRequest, a.Query, "it reaches the web")
	}
	list, err := parseAllowList(local.Echo.Allow)
	if err != nil {
		return entry{}, err
	}
	script, objection := list.Vet(a.Command)
	if objection != nil {
		return w.ask(ctx, state.BashRequest, a.Command, objection.Error())
	}
	return w.bash(ctx, a, "", script, local.Echo)
}

func parseAllowList(entries []string) (allowlist.List, error) {
	list, err := allowlist.Parse(entries)
	if err != nil {
		return nil, fail.BadConfig.Errorf("echo.allow: %v", err).
			Hintf("give the first words of one command an entry: teamctl config set echo.allow 'go test' 'git diff'")
	}
	return list, nil
}

func (w *Worker) ask(ctx context.Context, kind state.RequestKind, text, why string) (entry, error) {
	r, err := permission.Ask(ctx, w.s, kind, text)
	if err != nil {
		return entry{}, err
	}
	return waitingFor(r.ID, "This needs the user's approval, because %s.\nThe user answers with `teamctl approve %s` or `teamctl reject %[2]s`; you will be resumed with the result.",
		safetext.Line(why), r.ID), nil
}

// runApproved runs the text of the request, which is what the user was shown.
func (w *Worker) runApproved(ctx context.Context, a Action, r *state.Request) (entry, error) {
	local, err := w.s.Local()
	if err != nil {
		return entry{}, err
	}
	if a.Verb == WebSearch {
		return w.search(ctx, a, r, local.Echo)
	}
	outcome, err := w.bash(ctx, a, r.ID, r.Body, local.Echo)
	outcome.Text += feedback(r)
	return outcome, err
}

func (w *Worker) bash(ctx context.Context, a Action, request state.RequestID, script string, config clone.LocalEcho) (entry, error) {
	before, err := w.survey(ctx)
	if err != nil {
		return entry{}, err
	}
	if err := w.begin(ctx, a, request); err != nil {
		return entry{}, err
	}
	outcome, err := w.execute(ctx, config, "output", []string{"bash", "-c", "--", script})
	if err != nil {
		return entry{}, err
	}
	outcome.Request = request
	// The command has run, so whatever happens now, its outcome must be kept.
	if strays, err := w.strays(context.WithoutCancel(ctx), before); err != nil {
		outcome.Text += fmt.Sprintf("Which files it changed could not be checked: %s\n", safetext.Line(err.Error()))
	} else if strays != nil {
		outcome.Text += fmt.Sprintf("It changed files that you do not hold, and the lead has been told: %s\nUndo that, or ask the lead for them: done is refused until then.\n", strays)
	}
	return outcome, nil
}

// search gets results from the configured command, from the user's answer or
// from the lead. There is no other source.
func (w *Worker) search(ctx context.Context, a Action, approval *state.Request, config clone.LocalEcho) (entry, error) {
	if config.Search != "" {
		if err := w.begin(ctx, a, approval.ID); err != nil {
			return entry{}, err
		}
		outcome, err := w.execute(ctx, config, "search results", []string{"sh", "-c", config.Search, "search", a.Query}, "TEAMCTL_QUERY="+a.Query)
		outcome.Request, outcome.Text = approval.ID, outcome.Text+feedback(approval)
		return outcome, err
	}
	if approval.Answer != "" {
		return entry{Status: OK, Request: approval.ID, Text: safetext.Frame("results that the user supplied", approval.Answer)}, nil
	}
	plea := words.Sprintf("The user allows this web search, but no search command is configured. Please search, and supply the results with `teamctl send %s --file FILE`.\nQuery: %s", w.Name(), a.Query)
	return waitingFor("", "No search command is configured, so the lead has been asked to supply the results. They will come as mail."),
		w.tellLead(ctx, "search "+string(approval.ID), plea)
}
