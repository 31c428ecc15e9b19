// Package settings reads and sets the fields of a configuration struct by their
// dotted TOML keys. A field's `help` tag describes it, and its `default` tag
// gives the value that stands while it is unset. The package knows nothing of
// what the settings mean or where they are stored.
package settings

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrUnknown means that no field has the key.
var ErrUnknown = errors.New("no such setting")

// Wildcard stands in a key for a name of the user's choosing.
const Wildcard = "NAME"

// Setting is one field, as text. A list has a value for each item.
type Setting struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
	Help   string   `json:"help"`
}

// List returns every field of config. An empty table of named entries shows its
// fields under Wildcard.
func List[T any](config T) []Setting { return list("", "", reflect.ValueOf(config)) }

func list(key, help string, value reflect.Value) []Setting {
	var settings []Setting
	below := func(name string) string { return strings.TrimPrefix(key+"."+name, ".") }
	switch kindOf(value) {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if name := keyOf(field); name != "" {
				settings = append(settings, list(below(name), field.Tag.Get("help"), inner)...)
			}
		}
	case reflect.Map:
		if value.Len() == 0 {
			return list(below(Wildcard), help, reflect.Zero(value.Type().Elem()))
		}
		for name, inner := range value.Seq2() {
			settings = append(settings, list(below(name.String()), help, inner)...)
		}
		slices.SortStableFunc(settings, func(a, b Setting) int { return strings.Compare(a.Key, b.Key) })
	case reflect.Slice:
		values := []string{}
		for _, item := range value.Seq2() {
			values = append(values, fmt.Sprint(item))
		}
		settings = []Setting{{Key: key, Values: values, Help: help}}
	default:
		settings = []Setting{{Key: key, Values: []string{fmt.Sprint(value)}, Help: help}}
	}
	return settings
}

// kindOf takes a value that reads itself from text for a string.
func kindOf(value reflect.Value) reflect.Kind {
	if reflect.PointerTo(value.Type()).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return reflect.String
	}
	return value.Kind()
}

func keyOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	return strings.TrimPrefix(name, "-")
}

// Set changes one field. A list takes any number of values and anything else
// takes one; with none, the field becomes its zero value.
func Set[T any](config *T, key string, values []string) error {
	return set(reflect.ValueOf(config).Elem(), strings.Split(key, "."), values)
}

func set(value reflect.Value, key, values []string) error {
	table := kindOf(value) == reflect.Struct || value.Kind() == reflect.Map
	switch {
	case table != (len(key) > 0):
		return ErrUnknown
	case !table:
		return assign(value, values)
	case value.Kind() == reflect.Map:
		return setEntry(value, key, values)
	}
	for field, inner := range value.Fields() {
		if name := keyOf(field); name != "" && name == key[0] {
			return set(inner, key[1:], values)
		}
	}
	return ErrUnknown
}

// setEntry edits a copy, because a map's values cannot be changed in place. An
// entry that is left empty is dropped. Its name may have dots, as a model's does.
func setEntry(table reflect.Value, key, values []string) error {
	if last := len(key) - 1; last > 1 {
		key = []string{strings.Join(key[:last], "."), key[last]}
	}
	name, entry := reflect.ValueOf(key[0]).Convert(table.Type().Key()), reflect.New(table.Type().Elem()).Elem()
	if old := table.MapIndex(name); old.IsValid() {
		entry.Set(old)
	}
	if err := set(entry, key[1:], values); err != nil {
		return err
	}
	if table.IsNil() {
		table.Set(reflect.MakeMap(table.Type()))
	}
	if entry.IsZero() {
		entry = reflect.Value{}
	}
	table.SetMapIndex(name, entry)
	return nil
}

func assign(field reflect.Value, values []string) error {
	field.SetZero()
	switch {
	case len(values) == 0:
		return nil
	case field.Kind() == reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), len(values), len(values)))
		for i := range values {
			if err := assign(field.Index(i), values[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	case len(values) > 1:
		return errors.New("it takes one value; quote text that has spaces")
	}
	switch text := values[0]; {
	case kindOf(field) != field.Kind():
		reader, _ := reflect.TypeAssert[encoding.TextUnmarshaler](field.Addr())
		return reader.UnmarshalText([]byte(text))
	case field.CanFloat():
		n, err := strconv.ParseFloat(text, 64)
		field.SetFloat(n)
		return wanting("a number, 0 or more, such as 1.25", err == nil && n >= 0 && !math.IsInf(n, 0))
	case field.Type() == reflect.TypeFor[time.Duration]():
		span, err := time.ParseDuration(text)
		field.SetInt(int64(span))
		return wanting("a span of time, such as 30s or 5m", err == nil && span >= 0)
	case field.CanInt():
		n, err := strconv.ParseInt(text, 10, 32)
		field.SetInt(n)
		return wanting("a whole number, 0 or more", err == nil && n >= 0)
	case field.Kind() == reflect.Bool:
		on, err := strconv.ParseBool(text)
		field.SetBool(on)
		return wanting("true or false", err == nil)
	case field.Kind() == reflect.String:
		field.SetString(text)
		return nil
	}
	return errors.New("it can only be set in the file")
}

func wanting(what string, ok bool) error {
	if ok {
		return nil
	}
	return errors.New("it takes " + what)
}
