package adapter

import (
	"context"
	"errors"
	"maps"
	"slices"

	pine "github.com/Liam0205/pineapple/pine-go"
)

// probe is the scripted operator of docs/adapters.md.
type probe struct {
	label    string
	calls    []call
	closeErr error
	events   *eventLog
	meetings *meetings
}

type concurrentProbe struct {
	probe
	pine.ConcurrentSafeMarker
}

type additiveProbe struct {
	probe
	pine.AdditiveWritesRowSetMarker
}

type rowSetProbe struct {
	probe
	pine.ConsumesRowSetMarker
	pine.MutatesRowSetMarker
}

func registerProbes() {
	params := map[string]pine.ParamSpec{
		"label":      {Type: "string", Description: "Names the probe in events."},
		"calls":      {Type: "any", Description: "What Execute does, in order."},
		"fail_init":  {Type: "string", Description: "Makes Init fail with this text."},
		"fail_close": {Type: "string", Description: "Makes Close fail with this text."},
		"number":     {Type: "int64", Templatable: true, Description: "A marker, for read_number."},
	}
	register := func(name string, kind pine.OperatorType, factory func() pine.Operator) {
		description := "Makes the calls that its params list, and records what it saw."
		pine.Register(pine.OperatorSchema{Name: name, Type: kind, Description: description, Params: params}, factory)
	}
	bare := func() pine.Operator { return &probe{} }
	rowSet := func() pine.Operator { return &rowSetProbe{} }

	register("transform_probe", pine.OpTypeTransform, func() pine.Operator { return &concurrentProbe{} })
	register("transform_probe_bare", pine.OpTypeTransform, bare)
	register("recall_probe", pine.OpTypeRecall, func() pine.Operator { return &additiveProbe{} })
	register("recall_probe_bare", pine.OpTypeRecall, bare)
	register("filter_probe", pine.OpTypeFilter, rowSet)
	register("merge_probe", pine.OpTypeMerge, rowSet)
	register("reorder_probe", pine.OpTypeReorder, rowSet)
	register("observe_probe", pine.OpTypeObserve, bare)
}

func (p *probe) Init(params map[string]any) (err error) {
	p.events, p.meetings = currentEvents.Load(), currentMeetings.Load()
	p.label, _ = params["label"].(string)
	p.record("init", event{"params": sorted(slices.Collect(maps.Keys(params)))})

	if text, ok := params["fail_init"].(string); ok {
		return errors.New(text)
	}
	if text, ok := params["fail_close"].(string); ok {
		p.closeErr = errors.New(text)
	}
	p.calls, err = parseCalls(params["calls"])
	return err
}

func (p *probe) SetMetadata(commonInput, commonOutput, itemInput, itemOutput []string) {
	p.record("metadata", event{
		"common_input":  listOf(commonInput),
		"common_output": listOf(commonOutput),
		"item_input":    listOf(itemInput),
		"item_output":   listOf(itemOutput),
	})
}

func (p *probe) Execute(ctx context.Context, in *pine.OperatorInput, out *pine.OperatorOutput) error {
	x := &execution{ctx: ctx, in: in, out: out, meetings: p.meetings, saw: []any{}}
	defer func() { p.record("execute", event{"saw": x.saw}) }()

	for _, c := range p.calls {
		if err := c(x); err != nil {
			return err
		}
	}
	return nil
}

func (p *probe) Close() error {
	p.record("close", event{})
	return p.closeErr
}

func (p *probe) record(name string, details event) {
	details["probe"], details["event"] = p.label, name
	p.events.add(details)
}

// listOf copies names that the engine owns. The copy is never nil, which would be written as null.
func listOf(names []string) []string {
	return append([]string{}, names...)
}

func sorted(names []string) []string {
	list := listOf(names)
	slices.Sort(list)
	return list
}
