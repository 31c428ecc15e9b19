// Package e2e tests teamctl from outside, through the built binary: the scripts
// in testdata/script, and the races that a script cannot express.
package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/mockmodel"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "claude" {
		os.Exit(mockmodel.StandIn())
	}
	os.Exit(clitest.Main(m))
}
