package e2e

import (
	"strings"
	"testing"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/settings"
	"teamctl/internal/team/state"
)

func TestEverySettingIsInTheManual(t *testing.T) {
	page := pages(t)["../docs/settings.md"]
	for _, setting := range append(settings.List(state.Policy{}), settings.List(clone.Local{})...) {
		if !strings.Contains(page, "`"+setting.Key+"`") {
			t.Errorf("docs/settings.md lacks %s", setting.Key)
		}
	}
}
