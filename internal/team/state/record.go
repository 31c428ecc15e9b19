package state

import (
	"errors"
	"fmt"
	"io/fs"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
)

// Record is a pointer to a struct that is stored as one TOML file on the bus.
// Whoever can push can write one, so each is validated as it is read.
type Record[T any] interface {
	*T
	Validate() error
}

// Damaged is the error for a record that cannot be read.
func Damaged(path string, cause error) *fail.Error {
	return fail.DamagedRecord.Errorf("the team's record %s is malformed: %s", safetext.Line(path), safetext.Excerpt(cause.Error(), 200)).
		Hintf("run `teamctl doctor`")
}

// Decode parses and validates a record.
func Decode[T any, P Record[T]](path string, data []byte) (P, error) {
	if len(data) > maxRecordBytes {
		return nil, Damaged(path, errors.New("it is too large"))
	}
	value := P(new(T))
	_, err := ParseTOML(data, (*T)(value))
	if err == nil {
		err = value.Validate()
	}
	if err != nil {
		return nil, Damaged(path, err)
	}
	return value, nil
}

// Load reads the record at path, or returns nil if there is none.
func Load[T any, P Record[T]](v *View, path string) (P, error) {
	data, err := v.Snap.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if errors.Is(err, gitbus.ErrTooLarge) {
		return nil, Damaged(path, gitbus.ErrTooLarge)
	}
	if err != nil {
		return nil, err
	}
	return Decode[T, P](path, data)
}

// LoadOrZero is load for a record whose absence means its zero value. The team
// depends on these, so a malformed one gets a stand-in.
func LoadOrZero[T any, P Record[T]](v *View, path string) (P, error) {
	value, err := Load[T, P](v, path)
	if err != nil {
		value, err = standIn[T, P](v, path, err)
	}
	if value == nil && err == nil {
		value = new(T)
	}
	return value, err
}

// Put writes the record at path.
func Put[T any, P Record[T]](t *Txn, path string, value P) {
	if err := value.Validate(); err != nil {
		t.Fail(fmt.Errorf("writing %s: %w", path, err))
		return
	}
	data, err := Encode((*T)(value))
	if err != nil {
		t.Fail(fmt.Errorf("writing %s: %w", path, err))
		return
	}
	t.Write(path, data)
}

// Want is one check of a validate method.
func Want(ok bool, field string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("%s is not valid", field)
}

func validOrEmpty[T ~string](name T) bool { return name == "" || ValidName(name) }

// Every reports whether all items are ok.
func Every[T any](items []T, ok func(T) bool) bool {
	for _, item := range items {
		if !ok(item) {
			return false
		}
	}
	return true
}

// OrEmpty makes a nil slice print as [] in JSON.
func OrEmpty[S ~[]T, T any](items S) S {
	if items == nil {
		return S{}
	}
	return items
}
