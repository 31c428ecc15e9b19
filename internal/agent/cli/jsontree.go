package cli

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

func marshal[T string | []string | hookGroup | serverCommand | serverOptions](value T) []byte {
	data, _ := json.Marshal(value) // these types always encode
	return data
}

func pointer(path []string) string {
	return strings.Join(append([]string{""}, path...), "/")
}

// valueAt returns what is at path, or nil.
func valueAt(doc *hujson.Value, path []string) hujson.ValueTrimmed {
	if value := doc.Find(pointer(path)); value != nil {
		return value.Value
	}
	return nil
}

// textOf returns the string that value holds, or "".
func textOf(value *hujson.Value) string {
	if value == nil || value.Value.Kind() != '"' {
		return ""
	}
	return value.Value.(hujson.Literal).String()
}

func memberIndex(object *hujson.Object, name string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return textOf(&m.Name) == name })
}

// length counts the members or elements of a container, and is -1 for anything else.
func length(value hujson.ValueTrimmed) int {
	switch container := value.(type) {
	case *hujson.Object:
		return len(container.Members)
	case *hujson.Array:
		return len(container.Elements)
	}
	return -1
}

// remove deletes one member or element and returns how many are left.
func remove(value *hujson.Value, index int) int {
	switch container := value.Value.(type) {
	case *hujson.Object:
		container.Members = slices.Delete(container.Members, index, index+1)
	case *hujson.Array:
		container.Elements = slices.Delete(container.Elements, index, index+1)
	}
	return length(value.Value)
}
