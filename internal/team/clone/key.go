package clone

import (
	"path/filepath"

	"teamctl/internal/git"
)

// KeyPath is the file that holds the key with which the clone signs.
func KeyPath(c git.Checkout) string { return filepath.Join(localDir(c), "signing-key") }
