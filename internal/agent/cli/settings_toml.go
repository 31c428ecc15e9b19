package cli

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// The server's table is appended between these lines. The newline before the
// first is part of it, so that a file that ends without one is restored exactly.
const (
	tomlBegin = "\n# begin teamctl setup"
	tomlEnd   = "# end teamctl setup"
)

// serverKeys are the lines of the server's table.
func serverKeys(program string) []string {
	return []string{
		fmt.Sprintf("command = %s", marshal(program)),
		`args = ["mcp"]`,
		`env_vars = ["` + strings.Join(ServerVariables(), `", "`) + `"]`,
		toolTimeoutKey(),
	}
}

func toolTimeoutKey() string { return fmt.Sprint("tool_timeout_sec = ", int(toolTimeout.Seconds())) }

// shortToolTimeout is in files that an earlier release wrote. Any other value is the user's.
const shortToolTimeout = "tool_timeout_sec = 600"

// tomlFile holds the MCP server.
type tomlFile struct{}

func (tomlFile) Add(current, committed []byte, p Program) ([]byte, error) {
	program := p.Path
	var config struct{}
	meta, err := toml.Decode(string(current), &config)
	if err != nil {
		return nil, err
	}
	if start, end, ours := serverBlock(current, committed); ours {
		lines := bytes.SplitAfter(current[start:end], []byte("\n"))
		for i, line := range lines {
			text := string(bytes.TrimRight(line, "\r\n"))
			if strings.HasPrefix(text, "command = ") {
				lines[i] = fmt.Appendf(nil, "command = %s%s", marshal(program), line[len(text):])
			} else if text == shortToolTimeout {
				lines[i] = fmt.Appendf(nil, "%s%s", toolTimeoutKey(), line[len(text):])
			}
		}
		return slices.Concat(current[:start], bytes.Join(lines, nil), current[end:]), nil
	}
	if meta.IsDefined("mcp_servers", Server) {
		return current, nil
	}
	table := fmt.Sprintf("\n[mcp_servers.%s]\n%s\n", Server, strings.Join(serverKeys(program), "\n"))
	merged := slices.Concat(current, withLineEnds(current, tomlBegin+table+tomlEnd+"\n"))
	if _, err := toml.Decode(string(merged), &config); err != nil {
		return nil, fmt.Errorf("mcp_servers cannot take another table: %w", err)
	}
	return merged, nil
}

func (tomlFile) Strip(current, committed []byte) ([]byte, error) {
	start, end, ours := serverBlock(current, committed)
	if !ours {
		return current, nil
	}
	before, after := current[:start], bytes.Replace(current[end:], withLineEnds(current, tomlEnd+"\n"), nil, 1)
	if len(before) > 0 && len(after) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		after = slices.Concat(withLineEnds(current, "\n"), after)
	}
	if len(before)+len(after) == 0 && committed == nil {
		return nil, nil
	}
	return append(slices.Clip(before), after...), nil
}

// serverBlock finds the lines that setup added.
func serverBlock(current, committed []byte) (start, end int, found bool) {
	start = bytes.Index(current, []byte(tomlBegin))
	end = bytes.Index(current, []byte(tomlEnd))
	if start < 0 || end < start || bytes.Contains(committed, []byte(tomlBegin)) {
		return 0, 0, false
	}
	start = len(bytes.TrimSuffix(current[:start], []byte("\r")))
	// The closing line is the file's last, so a user's next table easily lands above it.
	at := start
	for line := range bytes.Lines(current[start:end]) {
		if table, ok := strings.CutPrefix(strings.TrimSpace(string(line)), "["); ok &&
			!strings.HasPrefix(table, "mcp_servers."+Server+"]") && !strings.HasPrefix(table, "mcp_servers."+Server+".") {
			return start, at, true
		}
		at += len(line)
	}
	rest, _, _ := bytes.Cut(current[end:], []byte("\n"))
	return start, min(end+len(rest)+1, len(current)), true
}

// withLineEnds gives text the line ends that a file already has.
func withLineEnds(file []byte, text string) []byte {
	if bytes.Contains(file, []byte("\r\n")) {
		return bytes.ReplaceAll([]byte(text), []byte("\n"), []byte("\r\n"))
	}
	return []byte(text)
}
