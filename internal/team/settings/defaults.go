package settings

import (
	"fmt"
	"reflect"
)

// Fill gives each field that is unset, or negative, the value of its `default` tag.
func Fill[T any](config *T) error { return fill(reflect.ValueOf(config).Elem()) }

func fill(table reflect.Value) error {
	for field, value := range table.Fields() {
		var err error
		if text, has := field.Tag.Lookup("default"); has && (value.IsZero() || value.CanInt() && value.Int() < 0) {
			err = assign(value, []string{text})
		} else if value.Kind() == reflect.Struct && keyOf(field) != "" {
			err = fill(value)
		}
		if err != nil {
			return fmt.Errorf("the default of %s: %w", keyOf(field), err)
		}
	}
	return nil
}
