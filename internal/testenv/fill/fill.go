// Package fill makes the values by which a test holds a hand-written encoder to encoding/json.
package fill

import (
	"reflect"
	"time"
)

// EachField returns a struct as it is, and then with each of its fields in turn set to something that is not empty.
func EachField[T any](base T) []T {
	all := []T{base}
	for i := range reflect.TypeFor[T]().NumField() {
		changed := base
		set(reflect.ValueOf(&changed).Elem().Field(i))
		all = append(all, changed)
	}
	return all
}

func set(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(-7)
	case v.CanUint():
		v.SetUint(7)
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.String:
		v.SetString("a \"b\" <é>\n")
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		v.SetBytes([]byte(`{"a":"b \" c\\"}`))
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	default:
		v.Set(reflect.ValueOf(time.Date(2026, 1, 31, 9, 30, 0, 1500, time.UTC)))
	}
}
