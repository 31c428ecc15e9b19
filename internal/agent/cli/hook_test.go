package cli_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/agent/cli"
)

func TestEditsNamesEveryPath(t *testing.T) {
	const patch = "*** Begin Patch\r\n  *** Add File: new file.go\r\n+*** Add File: content\r\n*** Update File: /abs/old.go\n*** Move to: ../moved.go\n" +
		"@@\n *** Delete File: context\n-a\n+b\n*** Delete File: gone.go\n*** End Patch\n"
	for _, c := range []struct {
		key, value string
		want       []string
	}{
		{"file_path", "a/../b.go", []string{"/repo/sub/b.go"}},
		{"notebook_path", "/n.ipynb", []string{"/n.ipynb"}},
		{"command", patch, []string{"/repo/sub/new file.go", "/abs/old.go", "/repo/moved.go", "/repo/sub/gone.go"}},
	} {
		input, _ := json.Marshal(map[string]string{c.key: c.value})
		call, err := cli.For(cli.Codex).ReadCall(cli.BeforeEdit, strings.NewReader(`{"cwd":"/repo/sub","tool_input":`+string(input)+`}`))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := call.Edits(); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.key, got, err, c.want)
		}
	}
}
