package cli

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// objectIn takes the JSON object that a schema asks for out of the fences and prose
// around it. It returns the text as it is unless that holds exactly one such object:
// an answer that quotes another must not be read as the one that it quotes.
func objectIn(text string, schema []byte) string {
	required := gjson.GetBytes(schema, "required").Array()
	var found []string
	for rest := text; strings.Contains(rest, "{"); {
		rest = strings.TrimLeftFunc(rest, func(c rune) bool { return c != '{' })
		decoder := json.NewDecoder(strings.NewReader(rest))
		var object map[string]json.RawMessage
		err := decoder.Decode(&object)
		if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
			rest = rest[max(1, broken.Offset-1):]
			continue
		}
		if err != nil { // it runs on to the end of the text
			return text
		}
		end := decoder.InputOffset()
		lacks := slices.ContainsFunc(required, func(key gjson.Result) bool { return object[key.Str] == nil })
		if len(object) > 0 && !lacks && !slices.Contains(found, rest[:end]) {
			found = append(found, rest[:end])
		}
		if len(found) > 1 {
			return text
		}
		rest = rest[end:]
	}
	if len(found) == 0 {
		return text
	}
	return found[0]
}
