package git

import (
	"fmt"
	"os"
	"runtime"
)

// Symlink makes a symbolic link, and says what Windows needs if it refuses. A
// junction would need nothing, but not every program that removes a folder
// leaves a junction's target alone.
func Symlink(target, link string) error {
	err := os.Symlink(target, link)
	if err != nil && runtime.GOOS == "windows" {
		return fmt.Errorf("%w; Windows makes symbolic links only in Developer Mode or for an administrator", err)
	}
	return err
}
