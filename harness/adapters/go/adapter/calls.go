package adapter

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	pine "github.com/Liam0205/pineapple/pine-go"
)

const awaitCancelLimit = 3 * time.Second

// call is one entry of a probe's calls param. Shards and requests share it.
type call func(*execution) error

// execution is the state of one Execute.
type execution struct {
	ctx      context.Context
	in       *pine.OperatorInput
	out      *pine.OperatorOutput
	meetings *meetings
	saw      []any
}

func parseCalls(param any) ([]call, error) {
	scripts, ok := param.([]any)
	if !ok && param != nil {
		return nil, errors.New("probe: calls must be a list")
	}
	calls := make([]call, len(scripts))
	for i, script := range scripts {
		words := arguments{rest: []any{script}}
		calls[i] = words.call()
		if words.malformed {
			return nil, fmt.Errorf("probe: malformed call %v", script)
		}
	}
	return calls, nil
}

// buildCall returns nil for an unknown name.
func buildCall(name string, args *arguments) call {
	switch name {
	case "set_common":
		field, value := args.text(), args.value()
		return do(func(x *execution) { x.out.SetCommon(field, clone(value)) })
	case "set_item":
		index, field, value := args.integer(), args.text(), args.value()
		return do(func(x *execution) { x.out.SetItem(index, field, clone(value)) })
	case "remove_item":
		index := args.integer()
		return do(func(x *execution) { x.out.RemoveItem(index) })
	case "set_item_order":
		order := args.integers()
		return do(func(x *execution) { x.out.SetItemOrder(slices.Clone(order)) })
	case "set_warning":
		warning := errors.New(args.text())
		return do(func(x *execution) { x.out.SetWarning(warning) })
	case "add_item":
		row := args.row()
		return do(func(x *execution) { x.out.AddItem(cloneRow(row)) })
	case "add_stored_item":
		stored := cloneRow(args.row())
		return do(func(x *execution) { x.out.AddItem(stored) })
	case "add_nan_item":
		field := args.text()
		return do(func(x *execution) { x.out.AddItem(map[string]any{field: math.NaN()}) })
	case "copy_item":
		from, to := args.text(), args.text()
		return do(func(x *execution) {
			for index, value := range x.column(from) {
				x.out.SetItem(index, to, value)
			}
		})
	case "set_typed_common":
		field, value := args.text(), args.typed()
		return do(func(x *execution) { x.out.SetCommon(field, value()) })
	case "set_typed_item":
		index, field, value := args.integer(), args.text(), args.typed()
		return do(func(x *execution) { x.out.SetItem(index, field, value()) })
	case "add_typed_item":
		field, value := args.text(), args.typed()
		return do(func(x *execution) { x.out.AddItem(map[string]any{field: value()}) })
	case "set_column":
		field, values := args.text(), args.floats()
		return do(func(x *execution) { any(x.out).(columnWriter).SetItemColumnFloat64(field, slices.Clone(values)) })
	case "copy_column":
		from, to := args.text(), args.text()
		return func(x *execution) error { return x.copyColumn(from, to) }
	case "read_batch":
		field := args.text()
		return see(func(x *execution) any { return append([]any{}, any(x.in).(columnReader).ItemColumn(field)...) })
	case "read_floats":
		field := args.text()
		return see(func(x *execution) any { return x.floats(field) })
	case "read_number":
		return see(func(x *execution) any {
			number, found := x.in.TemplatedParam("number")
			if found && number == nil {
				return "nil, which the engine claims to have found"
			}
			return number
		})
	case "meet":
		place, party := args.text(), args.integer()
		args.malformed = args.malformed || party < 1
		return see(func(x *execution) any { return x.meetings.meet(place, party) })
	case "read_common":
		field := args.text()
		return see(func(x *execution) any { return x.in.Common(field) })
	case "read_item":
		index, field := args.integer(), args.text()
		return see(func(x *execution) any { return x.in.Item(index, field) })
	case "item_count":
		return see(func(x *execution) any { return x.in.ItemCount() })
	case "read_column":
		field := args.text()
		return see(func(x *execution) any { return x.column(field) })
	case "common_keys":
		return see(func(x *execution) any { return sorted(x.in.CommonKeys()) })
	case "item_keys":
		index := args.integer()
		return see(func(x *execution) any { return sorted(x.in.ItemKeys(index)) })
	case "when":
		field, wanted, then := args.text(), args.text(), args.call()
		return func(x *execution) error {
			if slices.Contains(x.column(field), any(wanted)) {
				return then(x)
			}
			return nil
		}
	case "sleep":
		duration := time.Duration(args.integer()) * time.Millisecond
		return do(func(*execution) { time.Sleep(duration) })
	case "await_cancel":
		return awaitCancel
	case "fail":
		err := errors.New(args.text())
		return func(*execution) error { return err }
	case "panic":
		text := args.text()
		return func(*execution) error { panic(text) }
	default:
		return nil
	}
}

// do makes a call that cannot fail.
func do(effect func(*execution)) call {
	return func(x *execution) error {
		effect(x)
		return nil
	}
}

// see makes a call that appends what it reads to saw.
func see(read func(*execution) any) call {
	return do(func(x *execution) { x.saw = append(x.saw, freeze(read(x))) })
}

func awaitCancel(x *execution) error {
	select {
	case <-x.ctx.Done():
		return errors.New("cancelled")
	case <-time.After(awaitCancelLimit):
		return nil
	}
}

func (x *execution) column(field string) []any {
	values := make([]any, x.in.ItemCount())
	for index := range values {
		values[index] = x.in.Item(index, field)
	}
	return values
}

// Older engines lack the batch calls. These interfaces let the adapter build against those too.
type columnReader interface {
	ItemColumn(field string) []any
	ItemColumnFloat64(field string) ([]float64, bool)
}

type columnWriter interface {
	SetItemColumnFloat64(field string, values []float64)
}

func hasBatchColumns() bool {
	_, reads := any(&pine.OperatorInput{}).(columnReader)
	_, writes := any(&pine.OperatorOutput{}).(columnWriter)
	return reads && writes
}

// floats reads a column as the built-in operators do: as floats if the engine offers that, and otherwise boxed.
func (x *execution) floats(field string) []any {
	floats, ok := any(x.in).(columnReader).ItemColumnFloat64(field)
	if !ok {
		return append([]any{}, any(x.in).(columnReader).ItemColumn(field)...)
	}
	values := make([]any, len(floats))
	for index, number := range floats {
		values[index] = number
	}
	return values
}

func (x *execution) copyColumn(from, to string) error {
	numbers := []float64{}
	for _, value := range x.floats(from) {
		switch number := value.(type) {
		case float64:
			numbers = append(numbers, number)
		case int64:
			numbers = append(numbers, float64(number))
		default:
			return errors.New("probe: not a number")
		}
	}
	any(x.out).(columnWriter).SetItemColumnFloat64(to, numbers)
	return nil
}

// clone copies a JSON value, so that nothing the engine does to it reaches the params.
func clone(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return cloneRow(value)
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = clone(element)
		}
		return list
	default:
		return value
	}
}

func cloneRow(row map[string]any) map[string]any {
	copied := make(map[string]any, len(row))
	for field, value := range row {
		copied[field] = clone(value)
	}
	return copied
}
