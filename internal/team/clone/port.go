package clone

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// The blocks lie below the ports that any system hands out by itself.
const firstPort, portBlocks, blockSize = 20000, 1000, 10

// PortEnv is the variable that holds the first of a member's ten ports. They stay
// its own, and no other member of the clone's teams has them until a thousand
// have had some. Where the search for a block starts depends on the clone's path,
// so two repositories on one machine rarely meet.
func PortEnv(c git.Checkout, team state.Name, member state.MemberName) (string, error) {
	path, key := filepath.Join(localDir(c), "ports.toml"), string(team)+"/"+string(member)
	lock := flock.New(filepath.Join(localDir(c), "ports.lock"), flock.SetPermissions(0o666))
	if err := fail.First(os.MkdirAll(localDir(c), 0o777), lock.Lock()); err != nil {
		return "", err
	}
	defer lock.Close()
	ports := map[string]int{}
	if _, err := readTOML(path, &ports); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fail.BadConfig.Errorf("%s: %v", path, err).Hintf("correct the file, or delete it to have ports given out anew")
	}
	if ports[key] == 0 {
		ports[key] = freePort(int(crc32.ChecksumIEEE([]byte(c.CommonDir))%portBlocks), slices.Collect(maps.Values(ports)))
		data, err := state.Encode(&ports)
		if err == nil {
			err = WriteFile(path, data)
		}
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprint("TEAMCTL_PORT=", ports[key]), nil
}

// freePort is the first port of the first free block from start on. With none
// free, they are shared out in turn.
func freePort(start int, taken []int) int {
	portOf := func(n int) int { return firstPort + (start+n)%portBlocks*blockSize }
	for n := range portBlocks {
		if !slices.Contains(taken, portOf(n)) {
			return portOf(n)
		}
	}
	return portOf(len(taken))
}
