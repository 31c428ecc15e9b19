package words_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/words"
)

// awkward is every byte at the start, in the middle and at the end of a name,
// and the names that a shell would act on.
func awkward() []string {
	names := []string{"", "a b", "it's", `"q"`, "$HOME", "$(echo x)", "`echo x`", "-n`", "--", "~", "*", "{a,b}", "a=b",
		"!!`", "100%s`", `\n` + "`", "é\u202e", "')\"`", "\ufffd", "a\n\n", "\n"}
	for b := 1; b < 256; b++ {
		c := string([]byte{byte(b)})
		names = append(names, c+"1"+c+"7"+c)
	}
	return names
}

func TestAShellPassesEachArgumentAsItWas(t *testing.T) {
	for _, shell := range []string{"sh", "bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			names := awkward()
			if shell == "sh" { // it may be older than $'…'
				names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "\n") })
			}
			command := strings.Split(words.Sprintf("run `printf '%%s\\0' %s` now", names), "`")[1]
			out, err := exec.Command(shell, "-c", command).Output()
			if want := strings.Join(names, "\x00") + "\x00"; err != nil || string(out) != want {
				t.Errorf("%v: it printed\n%q, not\n%q", err, out, want)
			}
		})
	}
}

func TestAHintGivesItsArgumentsBack(t *testing.T) {
	for _, name := range awkward() {
		text := words.Sprintf("%s is held; run `teamctl own take %[1]s --note \"WHY NOT\"`, or `%s`.", name,
			words.Command("git log %s^ %v", name, []int{1, 2}))
		var got [][]string
		whole := words.Reader(func(p words.Part) string {
			got = append(got, p.Argv)
			return p.Text
		}).Reword(text)
		want := [][]string{{"teamctl", "own", "take", name, "--note", "WHY NOT"}, {"git", "log", name + "^", "1", "2"}}
		if whole != text || !strings.HasPrefix(text, name+" is held") || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%q reads as %q", text, got)
		}
	}
}

func TestOnlyASimpleCommandIsData(t *testing.T) {
	for _, text := range []string{"`git a && git b`", "`git log | less`", "`teamctl echo step a < /dev/null`",
		"`make test`", "`git 'open`", "`git open"} {
		if hint := words.Parse(text); len(hint) != 1 || hint[0].Argv != nil {
			t.Errorf("%s reads as %q", text, hint)
		}
	}
}
