package adapter

import (
	"maps"
	"slices"
	"strconv"
)

// typed reads a type's name and a value spelt in strings. Each call of the result makes that value anew, as a
// scalar, a slice or a map of that Go type.
func (a *arguments) typed() func() any {
	switch kind, spelt := a.text(), a.value(); kind {
	case "int64":
		return maker(a, spelt, (*arguments).speltInt)
	case "float64":
		return maker(a, spelt, (*arguments).speltFloat)
	case "string":
		return maker(a, spelt, (*arguments).text)
	default:
		a.malformed = true
		return nil
	}
}

func maker[T any](a *arguments, spelt any, read func(*arguments) T) func() any {
	switch spelt := spelt.(type) {
	case []any:
		list := readAll(a, spelt, read)
		return func() any { return slices.Clone(list) }
	case map[string]any:
		entries := make(map[string]T, len(spelt))
		for key, element := range spelt {
			entries[key] = readAll(a, []any{element}, read)[0]
		}
		return func() any { return maps.Clone(entries) }
	default:
		scalar := readAll(a, []any{spelt}, read)[0]
		return func() any { return scalar }
	}
}

func (a *arguments) speltInt() int64 {
	number, err := strconv.ParseInt(a.text(), 10, 64)
	a.malformed = a.malformed || err != nil
	return number
}

func (a *arguments) speltFloat() float64 {
	number, err := strconv.ParseFloat(a.text(), 64)
	a.malformed = a.malformed || err != nil
	return number
}
