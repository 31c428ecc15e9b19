package planned

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const fileHeader = `# The planner's reading of %s. Edit it as you like, and run the same command.
# Delete a task to leave it out. "after" takes the ids of tasks, and "lines" counts in the source as it was read.
# Remove this file to have all of it planned anew.

`

// File returns the plan as a person reads and edits it.
func (p *Plan) File(s *Source) ([]byte, error) {
	var b bytes.Buffer
	fmt.Fprintf(&b, fileHeader, strings.Join(strings.Fields(s.Path), " "))
	err := toml.NewEncoder(&b).Encode(p)
	return b.Bytes(), err
}

// ParseFile reads what File wrote, and a person may have edited. The result has yet to pass Check.
func ParseFile(text string) (*Plan, error) {
	var p Plan
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&p)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("line %d: unknown key %q", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(syntax.Error(), "toml: "))
	}
	return &p, err
}
