package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"teamctl/gitbus/internal/disk"
	"teamctl/gitbus/internal/object"
	"teamctl/internal/sys/plain"
)

// direct works on the files of a repository with SHA-1 names and file refs.
type direct struct {
	Layout
	objectDir string

	mu         sync.Mutex
	alternates []string // other repositories' object folders
	packs      []*pack  // the last one that had an object comes first
	inPack     bool     // it had the last object, and so likely has the next
	bases      map[place]object.Object
}

func newDirect(layout Layout) *direct {
	return &direct{Layout: layout, objectDir: filepath.Join(layout.GitDir, "objects")}
}

// LooseFile is where an object is stored until it is packed.
func (l Layout) LooseFile(id object.ID) string {
	return loosePath(filepath.Join(l.GitDir, "objects"), id)
}

func loosePath(objectDir string, id object.ID) string {
	name := string(id.Hash())
	return filepath.Join(objectDir, name[:2], name[2:])
}

func (d *direct) Read(id object.ID) (object.Kind, []byte, error) {
	if len(id) != int(d.Format) {
		return 0, nil, fs.ErrNotExist
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	found, err := d.find(id)
	// Git writes a new pack before it removes what the pack replaces, so an
	// object is missing only if the list of packs has stopped changing.
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 16; tries++ {
		changed, scanning := d.scan()
		if scanning != nil {
			return 0, nil, scanning
		}
		found, err = d.find(id)
		if !changed && tries > 0 {
			break
		}
	}
	return found.Kind, found.Data, err
}

// find looks in the packs that are known and among the loose objects. A
// damaged copy counts only if there is no sound one.
func (d *direct) find(id object.ID) (object.Object, error) {
	if d.inPack && len(d.packs) > 0 {
		if found, err := d.readPacked(d.packs[0], id); err == nil {
			return found, nil
		}
	}
	d.inPack = false
	found, failure := readLoose(d.objectDir, id)
	if failure == nil {
		return found, nil
	}
	note := func(err error) {
		if errors.Is(failure, fs.ErrNotExist) {
			failure = err
		}
	}
	for i, p := range d.packs {
		found, err := d.readPacked(p, id)
		if err == nil {
			d.packs[0], d.packs[i], d.inPack = p, d.packs[0], true
			return found, nil
		}
		note(err)
	}
	for _, dir := range d.alternates {
		found, err := readLoose(dir, id)
		if err == nil {
			return found, nil
		}
		note(err)
	}
	return object.Object{}, failure
}

func readLoose(objectDir string, id object.ID) (object.Object, error) {
	file, err := plain.Open(loosePath(objectDir, id))
	if err != nil {
		return object.Object{}, err
	}
	defer file.Close()
	return object.ReadLoose(file, id)
}

// openAtOnce keeps a large write within the limit on open files.
const openAtOnce = 64

func (d *direct) Put(_ context.Context, objects []object.Object) error {
	return d.put(objects)
}

// put stores loose objects, and closes the other files, all ahead of any later write.
// An object that exists is written again, which also keeps git gc off it.
func (d *direct) put(objects []object.Object, others ...*os.File) (err error) {
	temps, open := make([]string, 0, len(objects)), others
	defer func() {
		for _, file := range open {
			file.Close()
		}
		for _, temp := range temps {
			os.Remove(temp)
		}
	}()
	contents, err := object.Loose(objects)
	if err != nil {
		return err
	}
	folders := make([]string, 0, len(objects)+1)
	for _, content := range contents {
		// Git knows this prefix: fsck ignores a leftover and gc removes it. Files
		// made in one folder share blocks of metadata, so there is less to flush.
		file, err := d.Disk.Write(disk.TempName(d.objectDir, "tmp_obj_"), os.O_EXCL, 0o444, content)
		if err != nil {
			return err
		}
		disk.StartFlush(file)
		temps = append(temps, file.Name())
		open = append(open, file)
		if len(open) == openAtOnce {
			err, open = disk.Order(open...), nil
			if err != nil {
				return err
			}
		}
	}
	err, open = disk.Order(open...), nil
	if err != nil || len(objects) == 0 {
		return err
	}
	for _, o := range objects {
		path := loosePath(d.objectDir, o.ID)
		if err := d.Disk.InFolder(path, func() error { return disk.Rename(temps[0], path) }); err != nil {
			return err
		}
		temps, folders = temps[1:], append(folders, filepath.Dir(path))
	}
	slices.Sort(folders)
	for batch := range slices.Chunk(append(slices.Compact(folders), d.objectDir), openAtOnce) {
		if err := disk.OrderFolders(batch...); err != nil {
			return err
		}
	}
	return nil
}

func (d *direct) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.packs {
		p.close()
	}
	d.packs, d.bases = nil, nil
}
