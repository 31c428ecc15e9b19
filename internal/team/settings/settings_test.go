package settings

import (
	"errors"
	"reflect"
	"testing"
	"time"
)

type tool struct {
	Command []string `toml:"command,omitempty" help:"what to run"`
}

type config struct {
	Wait   time.Duration   `toml:"wait"`
	Turns  int             `toml:"turns"`
	Hidden string          `toml:"-"`
	Tools  map[string]tool `toml:"tools"`
}

func TestSetThenList(t *testing.T) {
	var c config
	if got := List(c)[2]; got.Key != "tools.NAME.command" || got.Help != "what to run" {
		t.Errorf("an empty table lists as %+v", got)
	}
	if err := errors.Join(Set(&c, "wait", []string{"90s"}), Set(&c, "turns", []string{"7"}),
		Set(&c, "tools.x.command", []string{"a b", "c"})); err != nil {
		t.Fatal(err)
	}
	want := []Setting{{"wait", []string{"1m30s"}, ""}, {"turns", []string{"7"}, ""}, {"tools.x.command", []string{"a b", "c"}, "what to run"}}
	if got := List(c); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if err := Set(&c, "tools.x.command", nil); err != nil || len(c.Tools) != 0 {
		t.Errorf("unsetting left %v, %v", c.Tools, err)
	}
}

func TestSetRefuses(t *testing.T) {
	for _, key := range []string{"", "-", "nope", "wait.more", "tools", "tools.x", "tools.x.nope"} {
		if err := Set(new(config), key, []string{"1"}); !errors.Is(err, ErrUnknown) {
			t.Errorf("key %q: %v", key, err)
		}
	}
	for key, values := range map[string][]string{"wait": {"10"}, "turns": {"1", "2"}} {
		if err := Set(new(config), key, values); err == nil || errors.Is(err, ErrUnknown) {
			t.Errorf("%s = %v: %v", key, values, err)
		}
	}
}
