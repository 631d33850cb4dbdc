package adapter

// arguments reads the entries of a probe call from left to right.
// A missing or mistyped entry sets malformed and reads as a zero value.
type arguments struct {
	rest      []any
	malformed bool
}

func (a *arguments) value() any {
	if len(a.rest) == 0 {
		a.malformed = true
		return nil
	}
	first := a.rest[0]
	a.rest = a.rest[1:]
	return first
}

func take[T any](a *arguments) T {
	typed, ok := a.value().(T)
	a.malformed = a.malformed || !ok
	return typed
}

func (a *arguments) text() string        { return take[string](a) }
func (a *arguments) integer() int        { return int(take[float64](a)) }
func (a *arguments) row() map[string]any { return take[map[string]any](a) }

func (a *arguments) integers() []int   { return readAll(a, take[[]any](a), (*arguments).integer) }
func (a *arguments) floats() []float64 { return readAll(a, take[[]any](a), (*arguments).speltFloat) }

// readAll never returns nil, which SetItemOrder would take for no call at all.
func readAll[T any](a *arguments, entries []any, read func(*arguments) T) []T {
	inner := arguments{rest: entries}
	list := make([]T, len(entries))
	for i := range list {
		list[i] = read(&inner)
	}
	a.malformed = a.malformed || inner.malformed
	return list
}

func (a *arguments) call() call {
	inner := arguments{rest: take[[]any](a)}
	built := buildCall(inner.text(), &inner)
	a.malformed = a.malformed || inner.malformed || built == nil || len(inner.rest) > 0
	return built
}
