package safetext

import (
	"bytes"
	"encoding/json"
	"fmt"

	"teamctl/internal/words/stray"
)

// JSON encodes value as one document and a line end, indented by indent. It
// also escapes the control codes that JSON allows raw, which changes no value.
// A byte that is not UTF-8 is spelled as in text output.
func JSON[T any](value T, indent string) ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	// The encoder makes every such byte the same character, and escapes only those.
	if bytes.Contains(plain.Bytes(), []byte(`\ufffd`)) {
		plain.Reset()
		if err := encoder.Encode(stray.Strings(value, stray.Show)); err != nil {
			return nil, err
		}
	}
	out := bytes.NewBuffer(make([]byte, 0, plain.Len()))
	for _, c := range plain.String() {
		if c != '\n' && Harmful(c) {
			fmt.Fprintf(out, `\u%04x`, c)
		} else {
			out.WriteRune(c)
		}
	}
	return out.Bytes(), nil
}
