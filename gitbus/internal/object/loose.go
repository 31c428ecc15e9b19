package object

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	pools "github.com/go-git/go-git/v5/utils/sync"
)

// Loose encodes each object of a SHA-1 repository as the content of its file.
func Loose(objects []Object) ([][]byte, error) {
	// Objfile takes its compressor from this pool. Setting up a real one costs
	// more than the rest of a write, a small file fills a disk block either way,
	// and packing compresses everything later.
	storing, _ := zlib.NewWriterLevel(nil, zlib.NoCompression)
	pools.PutZlibWriter(storing)
	files := make([][]byte, len(objects))
	for i, o := range objects {
		file := bytes.NewBuffer(make([]byte, 0, len(o.Data)+64))
		out := objfile.NewWriter(file)
		if err := out.WriteHeader(o.Kind, int64(len(o.Data))); err != nil {
			return nil, err
		}
		_, err := out.Write(o.Data)
		if err := errors.Join(err, out.Close()); err != nil {
			return nil, err
		}
		files[i] = file.Bytes()
	}
	pools.GetZlibWriter(nil) // out of the pool again
	return files, nil
}

// ReadLoose decodes the file of a loose object, which must be the one named id.
func ReadLoose(file io.Reader, id ID) (Object, error) {
	buffered := pools.GetBufioReader(file)
	defer pools.PutBufioReader(buffered)
	in, err := objfile.NewReader(buffered)
	if err != nil {
		return Object{}, ErrMalformed
	}
	defer in.Close()
	kind, size, err := in.Header()
	if err != nil {
		return Object{}, ErrMalformed
	}
	data, err := content(in, size)
	if err != nil {
		return Object{}, err
	}
	if sum := in.Hash(); ID(sum[:]) != id {
		return Object{}, ErrMalformed
	}
	return Object{id, kind, data}, nil
}

// content reads a stream of a declared size, through to its checksum.
func content(in io.Reader, size int64) ([]byte, error) {
	if size > MaxSize {
		return nil, ErrTooLarge
	}
	if size < 0 {
		return nil, ErrMalformed
	}
	data := make([]byte, size+1)
	if _, err := io.ReadFull(in, data[:size]); err != nil {
		return nil, ErrMalformed
	}
	if extra, err := in.Read(data[size:]); extra != 0 || !errors.Is(err, io.EOF) {
		return nil, ErrMalformed
	}
	return data[:size], nil
}
