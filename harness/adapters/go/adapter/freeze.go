package adapter

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
)

// freeze copies an engine value into one that encoding/json always accepts and that later writes cannot reach.
// It uses reflection because operators may write any map or slice type.
func freeze(value any) any {
	v := reflect.ValueOf(value)
	switch {
	case !v.IsValid():
		return nil
	case (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.IsNil():
		return nil
	case v.Kind() == reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, entry := range v.Seq2() {
			entries[fmt.Sprint(key)] = freeze(entry.Interface())
		}
		return entries
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		elements := make([]any, v.Len())
		for i := range elements {
			elements[i] = freeze(v.Index(i).Interface())
		}
		return elements
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return freezeFloat(v.Float())
	default:
		return fmt.Sprint(value)
	}
}

func freezeFloat(number float64) any {
	switch {
	case math.IsNaN(number):
		return "NaN"
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	case number == 0 && math.Signbit(number):
		// Go writes -0, which some readers take for the integer 0.
		return json.Number("-0.0")
	default:
		return number
	}
}
