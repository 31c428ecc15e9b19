package mockmodel

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"teamctl/internal/agent/cli"
)

// USDPerToken is the stand-in's price for a token of any kind.
const USDPerToken = 0.001

// standIn prints and records what `claude -p` does, with a shell for its only
// tool and no hooks. It needs no installing and starts at once, so tests can
// afford hundreds of turns.
type standIn struct {
	session    string
	transcript *os.File
	messages   []string
}

// StandIn plays Claude Code against the model of Env, and returns its exit code.
// A test binary calls it when it finds that it was started as "claude".
func StandIn() int {
	if err := playClaude(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func argument(flag string) string {
	if at := slices.Index(os.Args, flag); at >= 0 {
		return os.Args[at+1]
	}
	return ""
}

func playClaude() error {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	s := standIn{session: cmp.Or(argument("--resume"), rand.Text())}
	dir := filepath.Join(os.Getenv("HOME"), ".claude", "projects", "all")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if s.transcript, err = os.OpenFile(filepath.Join(dir, s.session+".jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return err
	}
	defer s.transcript.Close()
	fmt.Println(encode(object{"type": "system", "subtype": "init", "session_id": s.session, "model": cmp.Or(argument("--model"), "mock")}))
	s.messages = []string{"Working directory: " + os.Getenv("PWD"), string(prompt)}
	recorded := cli.Agent{Name: cli.Claude}.Transcript(s.session)
	recorded.Read()
	before := recorded.Total
	result, err := s.converse()
	recorded.Read()
	total := recorded.Total.Tokens
	if err != nil {
		result["is_error"], result["result"] = true, err.Error()
	}
	// As with the real one, the cost leaves out a turn that was killed.
	cost := before.CostUSD + float64(total.Beyond(before.Tokens).Sum())*USDPerToken
	fmt.Fprintln(s.transcript, encode(object{"type": "cost-state", "totalCostUSD": cost}))
	result["type"], result["total_cost_usd"] = "result", cost
	result["modelUsage"] = object{"mock": object{"inputTokens": total.Input, "outputTokens": total.Output,
		"cacheReadInputTokens": total.CacheRead}}
	fmt.Println(encode(result))
	return err
}

func (s *standIn) converse() (object, error) {
	allowed, _ := strconv.ParseFloat(argument("--max-budget-usd"), 64)
	for spent := 0.0; ; {
		said, command, tokens, err := s.ask()
		if err != nil {
			return object{}, err
		}
		if command == "" {
			return object{"result": said}, nil
		}
		spent += float64(tokens) * USDPerToken
		if allowed > 0 && spent >= allowed {
			return object{"subtype": "error_max_budget_usd"}, fmt.Errorf("reached maximum budget ($%v)", allowed)
		}
		output, _ := exec.Command("sh", "-c", command).CombinedOutput() // the model sees how it went
		s.messages = append(s.messages, string(output))
		s.record(object{"type": "user", "message": object{"content": []object{{"type": "tool_result", "content": string(output)}}}})
	}
}

func (s *standIn) record(e object) {
	fmt.Fprintln(io.MultiWriter(s.transcript, os.Stdout), encode(e))
}

func (s *standIn) ask() (said, command string, tokens int64, err error) {
	body := encode(object{"model": cmp.Or(argument("--model"), "mock"), "messages": s.messages})
	response, err := http.Post(os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", "application/json", strings.NewReader(body))
	if err != nil {
		return "", "", 0, err
	}
	defer response.Body.Close()
	if resets := response.Header.Get("Anthropic-Ratelimit-Unified-Reset"); resets != "" {
		fmt.Println(encode(object{"type": "rate_limit_event", "rate_limit_info": object{"status": "rejected", "resetsAt": json.Number(resets)}}))
	}
	if response.StatusCode != http.StatusOK {
		return "", "", 0, fmt.Errorf("API Error: %s", response.Status)
	}
	used := object{}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		e := gjson.ParseBytes(bytes.TrimPrefix(lines.Bytes(), []byte("data: ")))
		said, command = said+e.Get("delta.text").Str, command+gjson.Get(e.Get("delta.partial_json").Str, "command").Str
		for _, counts := range []gjson.Result{e.Get("message.usage"), e.Get("usage")} {
			for kind, n := range counts.Map() {
				before, _ := used[kind].(int64)
				used[kind], tokens = n.Int(), tokens+n.Int()-before
			}
		}
	}
	block := object{"type": "text", "text": said}
	if command != "" {
		block = object{"type": "tool_use", "name": "Bash", "input": object{"command": command}}
	}
	s.record(object{"type": "assistant", "message": object{"id": rand.Text(), "content": []object{block}, "usage": used}})
	return said, command, tokens, nil
}
