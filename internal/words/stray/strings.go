package stray

import "reflect"

// Strings returns a copy of value with change applied to each string that an
// encoder would reach, the keys of maps too. The value must have no cycle.
func Strings[T any](value T, change func(string) string) T {
	rewrite(reflect.ValueOf(&value).Elem(), change)
	return value
}

// rewrite changes v in place, and copies whatever v shares before changing that.
func rewrite(v reflect.Value, change func(string) string) {
	changed := func(old reflect.Value) reflect.Value {
		fresh := reflect.New(old.Type()).Elem()
		fresh.Set(old)
		rewrite(fresh, change)
		return fresh
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct: // one that is embedded has fields to set even if it is unexported
		for i := range v.NumField() {
			rewrite(v.Field(i), change)
		}
	case !v.CanSet(), v.IsZero():
	case kind == reflect.String:
		v.SetString(change(v.String()))
	case kind == reflect.Pointer:
		v.Set(changed(v.Elem()).Addr())
	case kind == reflect.Interface:
		v.Set(changed(v.Elem()))
	case kind == reflect.Slice:
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range v.Len() {
			items.Index(i).Set(changed(v.Index(i)))
		}
		v.Set(items)
	case kind == reflect.Map:
		entries := reflect.MakeMap(v.Type())
		for key, entry := range v.Seq2() {
			entries.SetMapIndex(changed(key), changed(entry))
		}
		v.Set(entries)
	}
}
