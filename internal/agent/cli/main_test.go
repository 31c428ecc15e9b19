package cli_test

import (
	"os"
	"testing"

	"teamctl/internal/testing/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }
