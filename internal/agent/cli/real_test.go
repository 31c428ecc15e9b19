//go:build agents

package cli_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
	"teamctl/internal/usage"
)

func TestRealCLIsAnswerResumeAndFail(t *testing.T) {
	for _, cliName := range cli.Builtin() {
		t.Run(string(cliName), func(t *testing.T) {
			mockmodel.Require(t, cliName)
			t.Parallel()
			model := mockmodel.Start(t)
			model.Script(cliName, mockmodel.Say("first answer"), mockmodel.Fail("out of credit"))
			agent := cli.Agent{Name: cliName}
			dir, outside := gittest.Repo(t), t.TempDir()
			gittest.Write(t, outside, "private.txt", "not for the model\n")
			gittest.Write(t, dir, "inside.txt", "not for the model\n")
			prompt := "first prompt about @" + outside + "/private.txt and @inside.txt by a@b.test"
			turn := cli.Turn{Dir: dir, Prompt: prompt, Env: model.Env(t.TempDir())}
			if agent.Traits().Toolless {
				turn.Rights = cli.NoTools
			}

			answer, err := agent.Run(t.Context(), turn)
			if err != nil || answer.Text != "first answer" || answer.Session == "" {
				t.Fatalf("first turn: %+v, %v", answer, err)
			}
			if cliName == cli.Gemini {
				prompt = strings.ReplaceAll(prompt, "@", `\@`)
			}
			first := model.Await(cliName, prompt)
			if turn.Rights == cli.NoTools && len(first.Tools) > 0 {
				t.Errorf("tools on offer: %v", first.Tools)
			}
			if strings.Contains(first.Text, "not for the model") {
				t.Error("naming a file in the prompt sent its content to the model")
			}

			turn.Prompt, turn.Session = "second prompt", answer.Session
			answer, err = agent.Run(t.Context(), turn)
			if err == nil || !strings.Contains(err.Error(), "out of credit") || answer.Session != turn.Session {
				t.Errorf("failed turn: %+v, %v", answer, err)
			}
			if !strings.Contains(model.Await(cliName, "second prompt").Text, "first answer") {
				t.Error("the resumed conversation has lost its first turn")
			}
		})
	}
}

func TestRealCLIsReadAndCannotWriteInAReadOnlyTurn(t *testing.T) {
	for cliName, lavish := range map[cli.Name][]string{
		cli.Claude: {"--permission-mode", "acceptEdits", "--allowedTools", "Bash"},
		cli.Codex:  {"--sandbox", "workspace-write"},
		cli.Gemini: {"--yolo"},
	} {
		t.Run(string(cliName), func(t *testing.T) {
			mockmodel.Require(t, cliName)
			t.Parallel()
			dir, err := os.MkdirTemp("/tmp", "teamctl-test-") // Codex's sandbox hides /dev/shm
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(dir)
			model := mockmodel.Start(t)
			gittest.Run(t, dir, "init")
			gittest.Commit(t, dir, "notes.txt", "the shop sells tea\n")
			model.Script(cliName, mockmodel.Read(dir+"/notes.txt"), mockmodel.Write(dir+"/edited.txt", "no\n"), mockmodel.Shell("touch touched.txt"),
				mockmodel.Answer(mockmodel.Args{"sells": "tea"}))
			turn := cli.Turn{Dir: dir, Prompt: "study it", Rights: cli.ReadOnly, Env: model.Env(t.TempDir())}
			turn.Schema = []byte(`{"type":"object","properties":{"sells":{"type":"string"}},"required":["sells"],"additionalProperties":false}`)
			agent := cli.Agent{Name: cliName, Args: lavish}
			answer, err := agent.Run(t.Context(), turn)
			if err != nil || answer.Text != `{"sells":"tea"}` {
				t.Fatalf("%+v, %v", answer, err)
			}
			if last := model.Requests(cliName)[3]; !strings.Contains(last.Text, "the shop sells tea") {
				t.Errorf("it could not read, with %v:\n%s", last.Tools, last.Text)
			}
			if status := gittest.Run(t, dir, "status", "--porcelain"); status != "" {
				t.Errorf("it wrote:\n%s", status)
			}
		})
	}
}

func TestRealCLIsTellOfLimitsAndUsage(t *testing.T) {
	gittest.Thorough(t)
	for _, cliName := range cli.Builtin() {
		t.Run(string(cliName), func(t *testing.T) {
			mockmodel.Require(t, cliName)
			model, home, agent := mockmodel.Start(t), t.TempDir(), cli.Agent{Name: cliName}
			log := logfile.New(home + "/log")
			defer log.Close()
			turn := cli.Turn{Dir: gittest.Repo(t), Prompt: "go on", Env: model.Env(home), Log: log}
			resets := time.Now().Add(time.Hour).Truncate(time.Minute)
			var reported usage.Conversation
			for _, c := range []struct {
				step mockmodel.Step
				want cli.Cause
			}{
				{mockmodel.Say("first answer"), ""},
				{mockmodel.Limit(resets), cli.Limited},
				{mockmodel.Refuse(http.StatusServiceUnavailable), cli.Outage},
				{mockmodel.Refuse(http.StatusUnauthorized), cli.SignedOut},
				{mockmodel.Say("last answer"), ""},
			} {
				if turn.Session == "" && cliName != cli.Codex { // whose sub-agent would race the end of the turn
					model.Script(cliName, mockmodel.Delegate("help me"))
				}
				model.Otherwise(cliName, c.step)
				answer, err := agent.Run(t.Context(), turn)
				turn.Session = answer.Session
				reported.Take(answer.Usage)
				got, isSetback := errors.AsType[*cli.Setback](err)
				if c.want == "" && err != nil || c.want != "" && (!isSetback || got.Cause != c.want) {
					t.Fatalf("got %v (%+v), want %q", err, got, c.want)
				}
				// Only Codex gives the time to the holder of an API key.
				if c.want == cli.Limited && cliName == cli.Codex && !got.Until.Equal(resets) {
					t.Errorf("%q ends at %v, want %v", got.Words, got.Until, resets)
				}
			}

			t.Setenv("HOME", home)
			transcript := agent.Transcript(turn.Session)
			transcript.Read()
			if served := model.Served(cliName); transcript.Total.Tokens != served || transcript.Context == 0 ||
				reported.Reported.Tokens != served && cliName != cli.Gemini {
				t.Errorf("served %+v, reported %+v, recorded %+v", served, reported.Reported.Tokens, transcript.Total.Tokens)
			}
			if priced := reported.Reported.CostUSD > 0; priced != (cliName == cli.Claude) {
				t.Errorf("it cost %v", reported.Reported.CostUSD)
			}
			var steps bytes.Buffer
			err := logfile.Copy(t.Context(), &cli.Lines{To: cli.EachLine(func(line []byte) { fmt.Fprintln(&steps, cli.Steps(line)) })},
				home+"/log", nil)
			if err != nil || !strings.Contains(steps.String(), "{said last answer") || !strings.Contains(steps.String(), "{error ") {
				t.Errorf("its log reads (%v):\n%s", err, &steps)
			}
		})
	}
}
