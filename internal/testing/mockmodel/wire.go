package mockmodel

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"

	"teamctl/internal/agent/cli"
	"teamctl/internal/usage"
)

// Every answer reads this much from the cache, and is this long, of which one
// token is reasoning.
const cached, output = 4, 3

func (r Reply) tokens() usage.Tokens {
	return usage.Tokens{Input: max(int64(r.ContextUsed), 10) - cached, CacheRead: cached, Output: output}
}

// records spells a reply as the events that the CLI's provider would stream.
func (r Reply) records(request Request) []object {
	id, used := rand.Text(), int(r.tokens().Input)+cached
	switch request.CLI {
	case cli.Claude:
		return r.anthropic(id, request.Model, used)
	case cli.Codex:
		return r.openAI(id, used)
	default:
		return r.google(used)
	}
}

// refuse spells a failure as the CLI's provider would.
func (r Reply) refuse(w http.ResponseWriter, cliName cli.Name) {
	status := cmp.Or(r.Status, http.StatusBadRequest)
	kind := map[int]string{400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}[status]
	failure := object{"type": cmp.Or(kind, "api_error"), "message": cmp.Or(r.Failure, "the mock says no")}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	if cliName == cli.Gemini {
		failure["code"] = status
	}
	switch {
	case r.Resets.IsZero():
	case cliName == cli.Claude:
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(r.Resets.Unix(), 10))
	case cliName == cli.Codex:
		failure["type"], failure["resets_at"] = "usage_limit_reached", r.Resets.Unix()
	default:
		failure["details"] = []object{{"@type": "type.googleapis.com/google.rpc.QuotaFailure",
			"violations": []object{{"quotaId": "RequestsPerDay"}}}}
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": failure})
}

func (r Reply) anthropic(id, model string, used int) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.Text}, "end_turn"
	if r.tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": r.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(r.args)}, "tool_use"
	}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + id, "type": "message", "role": "assistant", "model": model, "content": []object{},
			"usage": object{"input_tokens": used - cached, "cache_read_input_tokens": cached, "output_tokens": 1},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": output}},
		{"type": "message_stop"},
	}
}

func (r Reply) openAI(id string, used int) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": r.Text}}}
	if r.patch != "" {
		item = object{"type": "custom_tool_call", "call_id": id, "name": r.tool, "input": r.patch}
	} else if r.tool != "" {
		item = object{"type": "function_call", "call_id": id, "name": r.tool, "arguments": encode(r.args)}
	}
	if r.namespace != "" {
		item["namespace"] = r.namespace
	}
	tokens := object{
		"input_tokens": used, "input_tokens_details": object{"cached_tokens": cached},
		"output_tokens": output, "output_tokens_details": object{"reasoning_tokens": 1}, "total_tokens": used + output,
	}
	return []object{
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": id, "usage": tokens}},
	}
}

func (r Reply) google(used int) []object {
	part := object{"text": r.Text}
	if r.tool != "" {
		part = object{"functionCall": object{"name": r.tool, "args": r.args}}
	}
	return []object{{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": used, "cachedContentTokenCount": cached,
			"candidatesTokenCount": output - 1, "thoughtsTokenCount": 1, "totalTokenCount": used + output},
	}}
}
