// Package e2e tests teamctl from outside, through the built binary: the scripts
// in testdata/script, and the races that a script cannot express.
package e2e

import (
	"os"
	"testing"

	"teamctl/internal/testing/clitest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }
