package adapter

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	pine "github.com/Liam0205/pineapple/pine-go"
	"github.com/Liam0205/pineapple/pine-go/pkg/metrics"
	"github.com/Liam0205/pineapple/pine-go/pkg/resource"
)

// session is one loaded engine, driven with the calls that pineapple-run makes.
type session struct {
	engine       *pine.Engine
	manager      *resource.Manager
	resources    resource.ResourceProvider
	closed       bool
	showRequests bool
	audit        *audit
}

// registerStaticResource adds the resource type that pineapple-run has and the library lacks.
func registerStaticResource() {
	schema := pine.ResourceSchema{Name: "static", Description: "A value given in the config."}
	pine.RegisterResource(schema, func(params map[string]any, _ metrics.Provider) (resource.Fetcher, error) {
		return func(context.Context) (any, error) { return params["value"], nil }, nil
	})
}

func load(config string, resources *string) (_ *session, failed *failure) {
	defer reportPanic(&failed)

	engine, err := pine.NewEngine([]byte(config))
	if err != nil {
		return nil, &failure{phaseLoad, err.Error()}
	}
	s := &session{engine: engine, manager: resource.NewManager(nil)}
	err = s.manager.LoadFromRootConfig([]byte(config))
	if err == nil {
		err = s.manager.Start(context.Background())
	}
	// pineapple-run would go on with no resources at all, and every Redis get would miss. The server does not start.
	// Static resources take the place of all others, so with them nothing is lost.
	if err != nil && resources == nil {
		return nil, &failure{phaseLoad, err.Error()}
	}
	s.resources = s.manager
	if resources != nil {
		if err := s.setResources(*resources); err != nil {
			// Not release: the job never asked for a close, so its probes must not record one.
			s.manager.Stop()
			return nil, &failure{phaseLoad, err.Error()}
		}
	}
	return s, nil
}

// setResources takes the text of a -static-resources file, for the requests that follow.
func (s *session) setResources(text string) error {
	var values map[string]any
	if err := json.Unmarshal([]byte(text), &values); err != nil {
		return err
	}
	s.resources = resource.NewStatic(values)
	return nil
}

func (s *session) execute(requestText string, cancelAfterMS *int64) (res result) {
	res = result{Warnings: []string{}, Snapshots: map[string]snapshot{}, Trace: []traceEntry{}}
	defer reportPanic(&res.Error)

	var request pine.Request
	if err := json.Unmarshal([]byte(requestText), &request); err != nil {
		res.Error = &failure{phaseRequest, err.Error()}
		return res
	}

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ctx = resource.WithResources(ctx, s.resources)
	if cancelAfterMS != nil {
		defer time.AfterFunc(time.Duration(*cancelAfterMS)*time.Millisecond, cancel).Stop()
	}

	outcome, err := s.engine.Execute(ctx, &request)
	if s.showRequests {
		res.RequestAfter = freeze(map[string]any{"common": request.Common, "items": request.Items})
	}
	if outcome != nil {
		res.addDiagnostics(outcome)
	}
	// Not errors.As: a ValidationError inside an operator's error is no refusal of the request.
	switch err.(type) {
	case nil:
		res.Output, res.Error = encode(outcome)
		if s.audit != nil {
			res.kept = outcome
		}
	case *pine.ValidationError:
		res.Error = &failure{phaseRequest, err.Error()}
	default:
		res.Error = &failure{phaseExecute, err.Error()}
	}
	return res
}

// closeEngine gives the text of the error, if there is one.
func (s *session) closeEngine() (text string) {
	s.closed = true
	if s.audit != nil {
		// An audit must learn that it was a Close that panicked. Otherwise that ends the process, as it would a server.
		defer func() {
			if value := recover(); value != nil {
				text = fmt.Sprint("panic: ", value)
			}
		}()
	}
	if err := s.engine.Close(); err != nil {
		return err.Error()
	}
	return ""
}

func (s *session) release() {
	if !s.closed {
		s.closeEngine()
	}
	s.manager.Stop()
}

func (r *result) addDiagnostics(outcome *pine.Result) {
	for _, warning := range outcome.Warnings {
		r.Warnings = append(r.Warnings, warning.Error())
	}
	for _, entry := range outcome.Trace {
		r.Trace = append(r.Trace, traceEntry{entry.Name, entry.Skipped})
		if entry.InputSnapshot != nil || entry.OutputSnapshot != nil {
			r.Snapshots[entry.Name] = snapshot{freeze(entry.InputSnapshot), freeze(entry.OutputSnapshot)}
		}
	}
}

func encode(outcome *pine.Result) (string, *failure) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	// pineapple-run indents, and indenting has a depth limit of its own.
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(map[string]any{"common": outcome.Common, "items": outcome.Items}); err != nil {
		return "", &failure{phaseEncode, err.Error()}
	}
	return text.String(), nil
}

// reportPanic, when deferred, turns a panic into a crash.
func reportPanic(into **failure) {
	if value := recover(); value != nil {
		*into = &failure{phaseCrash, fmt.Sprint("panic: ", value)}
	}
}
