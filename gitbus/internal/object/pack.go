package object

import (
	"bytes"
	"encoding/binary"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// Pack encodes objects as a pack without deltas.
func (f Format) Pack(objects []Object) ([]byte, error) {
	source := shelf{objects: map[plumbing.Hash]Object{}}
	var keys []plumbing.Hash
	for _, o := range objects {
		key := plumbing.Hash([]byte(o.ID))
		source.objects[key], keys = o, append(keys, key)
	}
	var out bytes.Buffer
	if _, err := packfile.NewEncoder(&out, source, false).Encode(keys, 0); err != nil {
		return nil, err
	}
	// Without deltas, only the closing checksum depends on the hash format.
	pack, sum := out.Bytes()[:out.Len()-len(plumbing.ZeroHash)], f.hasher()
	sum.Write(pack)
	return sum.Sum(pack), nil
}

// shelf is as much of a store as go-git's encoder asks for.
type shelf struct {
	storer.EncodedObjectStorer
	objects map[plumbing.Hash]Object
}

func (s shelf) EncodedObject(_ Kind, key plumbing.Hash) (plumbing.EncodedObject, error) {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(s.objects[key].Kind)
	_, err := encoded.Write(s.objects[key].Data)
	return encoded, err
}

// ReadPacked reads the entry at an offset of a pack: an object, or a delta and
// the way to its base.
func ReadPacked(pack *packfile.Scanner, offset int64) (*packfile.ObjectHeader, []byte, error) {
	header, err := pack.SeekObjectHeader(offset)
	if err != nil || !header.Type.Valid() {
		return nil, nil, ErrMalformed
	}
	in, err := pack.ReadObject()
	if err != nil {
		return nil, nil, ErrMalformed
	}
	defer in.Close()
	data, err := content(in, header.Length)
	return header, data, err
}

// Patch rebuilds an object from its base and a pack's delta.
func Patch(base, delta []byte) ([]byte, error) {
	// A delta opens with its base's size and its result's, which go-git does not bound.
	sizes := bytes.NewReader(delta)
	_, _ = binary.ReadUvarint(sizes)
	if size, _ := binary.ReadUvarint(sizes); size > MaxSize {
		return nil, ErrTooLarge
	}
	data, err := packfile.PatchDelta(base, delta)
	if err != nil {
		return nil, ErrMalformed
	}
	return data, nil
}
