package store

import (
	"encoding/binary"
	"io/fs"
	"math"
	"os"
	"slices"
	"sort"

	gogit "github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"teamctl/gitbus/internal/object"
	"teamctl/internal/sys/plain"
)

// pack is one pack and its index. A look-up reads a few hundred bytes of the
// index, however many objects the project has; go-git would load all of it.
type pack struct {
	name        string // the path without an extension
	index, data *os.File
	entries     *packfile.Scanner // reads data
	fanout      []byte            // for each first byte, how many names start with at most that
	legacy      bool              // an index of version 1
}

// place is where in a pack an object starts.
type place struct {
	pack   *pack
	offset int64
}

const (
	idSize      = int64(object.SHA1)
	fanoutSize  = 256 * 4
	indexHeader = "\xfftOc\x00\x00\x00\x02"

	longestChain = 4095 // git makes none longer
)

func (p *pack) openIndex() error {
	index, err := plain.Open(p.name + ".idx")
	if err != nil {
		return err
	}
	head := make([]byte, len(indexHeader)+fanoutSize)
	if _, err := index.ReadAt(head, 0); err != nil {
		index.Close()
		return object.ErrMalformed
	}
	p.index, p.fanout = index, head[len(indexHeader):]
	p.legacy = string(head[:len(indexHeader)]) != indexHeader
	if p.legacy {
		p.fanout = head
	}
	return nil
}

// locate returns id's offset in the pack, or fs.ErrNotExist.
func (p *pack) locate(id object.ID) (offset int64, err error) {
	if p.index == nil {
		if err := p.openIndex(); err != nil {
			return 0, err
		}
	}
	upTo := func(first int) int64 {
		if first < 0 {
			return 0
		}
		return int64(binary.BigEndian.Uint32(p.fanout[4*first:]))
	}
	var scratch [idSize]byte
	read := func(at, size int64) []byte {
		if _, failed := p.index.ReadAt(scratch[:size], at); failed != nil {
			err = object.ErrMalformed
		}
		return scratch[:size]
	}
	names, stride := int64(len(indexHeader)+fanoutSize), idSize
	if p.legacy {
		names, stride = fanoutSize+4, idSize+4
	}
	start, total := upTo(int(id[0])-1), upTo(255)
	at, found := sort.Find(int(upTo(int(id[0]))-start), func(i int) int {
		return slices.Compare([]byte(id), read(names+(start+int64(i))*stride, idSize))
	})
	switch row := start + int64(at); {
	case err != nil:
	case !found:
		err = fs.ErrNotExist
	case p.legacy:
		offset = int64(binary.BigEndian.Uint32(read(fanoutSize+row*stride, 4)))
	default:
		// After the names come checksums, offsets, and the offsets past 2 GiB.
		offsets := names + total*(idSize+4)
		offset = int64(binary.BigEndian.Uint32(read(offsets+row*4, 4)))
		if offset > math.MaxInt32 {
			offset = int64(binary.BigEndian.Uint64(read(offsets+total*4+offset&math.MaxInt32*8, 8)))
		}
	}
	return offset, err
}

func (p *pack) close() {
	for _, file := range []*os.File{p.index, p.data} {
		if file != nil {
			file.Close()
		}
	}
}

func (d *direct) readPacked(p *pack, id object.ID) (object.Object, error) {
	offset, err := p.locate(id)
	if err == nil && p.data == nil {
		if p.data, err = plain.Open(p.name + ".pack"); err == nil {
			p.entries = packfile.NewScanner(p.data)
		}
	}
	if err != nil {
		return object.Object{}, err
	}
	found, err := d.unpack(place{p, offset}, 0)
	found.Data = slices.Clone(found.Data) // it may be a remembered base
	return found, err
}

// unpack reads the object at a place, through its chain of deltas.
func (d *direct) unpack(at place, depth int) (object.Object, error) {
	if known, ok := d.bases[at]; ok {
		return known, nil
	}
	if depth > longestChain {
		return object.Object{}, object.ErrMalformed
	}
	header, data, err := object.ReadPacked(at.pack.entries, at.offset)
	if err != nil {
		return object.Object{}, err
	}
	found := object.Object{Kind: header.Type, Data: data}
	if header.Type.IsDelta() {
		base := place{at.pack, header.OffsetReference}
		if header.Type == gogit.REFDeltaObject {
			if base.offset, err = at.pack.locate(object.ID(header.Reference[:])); err != nil {
				return object.Object{}, object.ErrMalformed
			}
		}
		if found, err = d.unpack(base, depth+1); err == nil {
			found.Data, err = object.Patch(found.Data, data)
		}
	}
	// Neighbours in history share their bases.
	if err == nil && depth > 0 && len(found.Data) <= 16<<10 {
		if d.bases == nil || len(d.bases) == 256 {
			d.bases = map[place]object.Object{}
		}
		d.bases[at] = found
	}
	return found, err
}
