// Package object encodes and decodes git's blobs, trees and commits, in both
// hash formats. It opens no file.
//
// Loose objects, pack entries, deltas, hashes and modes are go-git's. Trees and
// commits are coded here, because go-git fixes the length of a hash when it is
// compiled and one binary serves SHA-1 and SHA-256. gogit_test.go shows that,
// and what each codec costs.
package object

import (
	"crypto"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/hash"

	"teamctl/internal/git"
)

// MaxSize bounds one object, so that nothing on the branch can exhaust a
// reader's memory.
const MaxSize = 16 << 20

var (
	// ErrMalformed means that bytes are not the object they claim to be.
	ErrMalformed = errors.New("it is malformed")
	// ErrTooLarge means that an object is over MaxSize.
	ErrTooLarge = errors.New("it is over the limit of 16 MiB")
)

// Kind is an object's type.
type Kind = plumbing.ObjectType

// The kinds that a branch is made of.
const (
	KindCommit = plumbing.CommitObject
	KindTree   = plumbing.TreeObject
	KindBlob   = plumbing.BlobObject
)

// ID is an object's name as raw bytes, the form that trees and pack indexes hold.
type ID string

// IDOf decodes a hash. One that is not hexadecimal gives an ID that names nothing.
func IDOf(hash git.Hash) ID {
	raw, _ := hex.DecodeString(string(hash))
	return ID(raw)
}

// Hash is the ID in hexadecimal.
func (id ID) Hash() git.Hash { return git.Hash(hex.EncodeToString([]byte(id))) }

// Format is a repository's hash function, by the length of its IDs.
type Format int

// The formats that git has.
const (
	SHA1   Format = sha1.Size
	SHA256 Format = sha256.Size
)

func (f Format) hasher() hash.Hash {
	if f == SHA256 {
		return hash.New(crypto.SHA256)
	}
	return hash.New(crypto.SHA1)
}

// Object is an object with its name.
type Object struct {
	ID   ID
	Kind Kind
	Data []byte
}

// New names data as an object of the given kind.
func (f Format) New(kind Kind, data []byte) Object {
	sum := f.hasher()
	sum.Write([]byte(kind.String() + " " + strconv.Itoa(len(data)) + "\x00"))
	sum.Write(data)
	return Object{ID(sum.Sum(nil)), kind, data}
}
