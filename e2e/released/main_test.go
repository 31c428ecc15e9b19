package released

import (
	"os"
	"testing"

	"teamctl/internal/testing/clitest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }
