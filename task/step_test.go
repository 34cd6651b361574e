package task

import (
	"reflect"
	"testing"
)

// A field of Step that stands before Value is a kind of step, and so needs its line in verbs.
func TestEveryKindOfStepHasAVerb(t *testing.T) {
	for field := range reflect.TypeFor[Step]().Fields() {
		if field.Name == "Value" {
			break
		}
		var s Step
		switch v := reflect.ValueOf(&s).Elem().FieldByIndex(field.Index); v.Kind() {
		case reflect.Pointer:
			v.Set(reflect.New(field.Type.Elem()))
		case reflect.Slice:
			v.Set(reflect.MakeSlice(field.Type, 1, 1))
		case reflect.Bool:
			v.SetBool(true)
		default:
			v.SetString("x")
		}
		if key, target := s.Verb(); key != keyOf(field) || (target != nil) != (field.Type == reflect.TypeFor[*Target]()) {
			t.Errorf("a step with only %s has the verb %q and the target %v", field.Name, key, target)
		}
	}
}
