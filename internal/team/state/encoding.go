package state

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"teamctl/internal/fail"
	"teamctl/internal/words/stray"
)

// maxRecordBytes leaves room for a few texts of MaxBodyBytes, escaped.
const maxRecordBytes = 16 * MaxBodyBytes

// Encode writes every record and every setting, on the bus and in the clone. It
// reads its result back, and refuses whatever a later reader would.
func Encode[T any](value *T) ([]byte, error) {
	var out strings.Builder
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	data := []byte(stray.Hide(out.String()))
	if len(data) > maxRecordBytes {
		return nil, fail.TooLarge.Errorf("the record would be larger than the limit of 16 MiB").
			Hintf("nothing was changed; commit long text as a file and give its path")
	}
	back := new(T)
	_, err := ParseTOML(data, back)
	if checked, ok := any(back).(interface{ Validate() error }); ok && err == nil {
		err = checked.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("it would not read back: %w", err)
	}
	return data, nil
}

// ParseTOML reads what Encode wrote.
func ParseTOML[T any](data []byte, value *T) (toml.MetaData, error) {
	text := string(data)
	// Format 1 may hold stray bytes as they are. UTF-16, which has NULs, is
	// left for the parser to name.
	if !utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		text = stray.Hide(text)
	}
	meta, err := toml.Decode(text, value)
	if err == nil && stray.Hidden(text) {
		*value = stray.Strings(*value, stray.Restore)
	}
	return meta, err
}
