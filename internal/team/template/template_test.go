package template

import (
	"strings"
	"testing"
)

func TestPlaceholdersAreToldFromCode(t *testing.T) {
	for _, value := range []string{
		"<what stops you>", "<File:Line>", "{task-id}", "{{ name }}", "[describe it]", "TBD", "todo", "...", "???",
		"Blocked on <teammate> since noon", "See task #{task-id}.", "Fix <FILE NAME>, then `run`",
	} {
		if placeholderIn(value) == "" {
			t.Errorf("%q passed", value)
		}
	}
	for _, value := range []string{
		"list(): List<User>", "GET /users/{id}", "func Nop() {}", "Use <Button> here", "{ name, age }", "a < b and c > d",
		"Remove the TODO in main.go", "app/[id]/page.tsx", "`<div>`", "It returns `{id}` only", "none", "<a href=x>",
	} {
		if left := placeholderIn(value); left != "" {
			t.Errorf("%q was refused for %q", value, left)
		}
	}
	for _, tp := range Builtin() {
		for _, f := range tp.Fields {
			if _, fault := f.accept("<" + f.Wanted() + ">"); !strings.Contains(fault, "placeholder") {
				t.Errorf("the placeholder that hints give for %s.%s would be sent", tp.Name, f.Key)
			}
		}
	}
}
