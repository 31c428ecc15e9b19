package team

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/BurntSushi/toml"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
)

// record is a pointer to a struct that is stored as one TOML file on the bus.
// Whoever can push can write one, so each is validated as it is read.
type record[T any] interface {
	*T
	validate() error
}

func damaged(path string, cause error) *fail.Error {
	return fail.DamagedRecord.Errorf("the team's record %s is malformed: %s", safetext.Line(path), safetext.Excerpt(cause.Error(), 200)).
		Hintf("run `teamctl doctor`")
}

// decode parses and validates a record. It also returns the keys that this
// version does not know.
func decode[T any, P record[T]](path string, data []byte) (P, []toml.Key, error) {
	if len(data) > maxRecordBytes {
		return nil, nil, damaged(path, errors.New("it is too large"))
	}
	value := P(new(T))
	meta, err := parseTOML(data, (*T)(value))
	if err == nil {
		err = value.validate()
	}
	if err != nil {
		return nil, nil, damaged(path, err)
	}
	return value, meta.Undecoded(), nil
}

// load reads the record at path, or returns nil if there is none.
func load[T any, P record[T]](v *view, path string) (P, error) {
	data, err := v.snap.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if errors.Is(err, gitbus.ErrTooLarge) {
		return nil, damaged(path, gitbus.ErrTooLarge)
	}
	if err != nil {
		return nil, err
	}
	value, unknown, err := decode[T, P](path, data)
	if len(unknown) > 0 {
		v.unknown[path] = unknownFields{source: data, keys: unknown}
	}
	return value, err
}

// loadOrZero is load for a record whose absence means its zero value. The team
// depends on these, so a malformed one gets a stand-in.
func loadOrZero[T any, P record[T]](v *view, path string) (P, error) {
	value, err := load[T, P](v, path)
	if err != nil {
		value, err = standIn[T, P](v, path, err)
	}
	if value == nil && err == nil {
		value = new(T)
	}
	return value, err
}

// put writes the record at path, keeping the fields of the loaded record that a
// later version wrote and this one does not know.
func put[T any, P record[T]](t *txn, path string, value P) {
	if err := value.validate(); err != nil {
		t.fail(fmt.Errorf("writing %s: %w", path, err))
		return
	}
	data, err := encode((*T)(value))
	if fields, ok := t.unknown[path]; ok && err == nil {
		data, err = fields.carryInto(data)
	}
	if err != nil {
		t.fail(fmt.Errorf("writing %s: %w", path, err))
		return
	}
	t.write(path, data)
}

// unknownFields are the keys of a stored record that no struct field took.
type unknownFields struct {
	source []byte
	keys   []toml.Key
}

// document is TOML of a shape that this version cannot know.
type document = map[string]any

func (u unknownFields) carryInto(data []byte) ([]byte, error) {
	var before, after document
	_, unreadBefore := parseTOML(u.source, &before)
	_, unreadAfter := parseTOML(data, &after)
	if err := errors.Join(unreadBefore, unreadAfter); err != nil {
		return nil, err
	}
	for _, key := range u.keys {
		carry(before, after, key)
	}
	return encode(&after)
}

// carry copies one key, unless the table that held it has been removed.
func carry(before, after document, key toml.Key) {
	if len(key) == 1 {
		after[key[0]] = before[key[0]]
		return
	}
	switch from := before[key[0]].(type) {
	case document:
		if to, ok := after[key[0]].(document); ok {
			carry(from, to, key[1:])
		}
	case []document:
		to, _ := after[key[0]].([]document)
		for i := range min(len(from), len(to)) {
			if _, has := from[i][key[1]]; has {
				carry(from[i], to[i], key[1:])
			}
		}
	}
}

// want is one check of a validate method.
func want(ok bool, field string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("%s is not valid", field)
}

func validOrEmpty[T ~string](name T) bool { return name == "" || validName(name) }

func every[T any](items []T, ok func(T) bool) bool {
	for _, item := range items {
		if !ok(item) {
			return false
		}
	}
	return true
}

// orEmpty makes a nil slice print as [] in JSON.
func orEmpty[S ~[]T, T any](items S) S {
	if items == nil {
		return S{}
	}
	return items
}
