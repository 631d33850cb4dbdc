package adapter

import (
	"fmt"
	"sync"
)

// runJob loads an engine and takes it through the job's steps.
// Its error is for a malformed job; the engine's errors are in the reply.
func runJob(j job) (reply, error) {
	events := startEventLog()
	startMeetings()
	answer := reply{ID: j.ID, Results: []result{}}

	s, loadFailure := load(j.Config, j.Resources)
	if loadFailure != nil {
		answer.Error, answer.Events = loadFailure, events.all()
		return answer, nil
	}
	s.showRequests, s.audit = j.ShowRequests, j.Audit
	// Runs after the events are taken, so they show only the closes that the job asked for.
	defer s.release()

	for _, st := range j.Steps {
		switch st.Do {
		case "execute":
			answer.Results = append(answer.Results, executeTogether(s, st)...)
		case "refresh":
			if err := s.setResources(st.Resources); err != nil {
				return reply{}, err
			}
		case "close":
			if text := s.closeEngine(); j.Audit != nil {
				answer.Closes = append(answer.Closes, text)
			}
		default:
			return reply{}, fmt.Errorf("unknown step %q", st.Do)
		}
	}
	for i, res := range answer.Results {
		if res.kept != nil {
			answer.Results[i].OutputAfter, _ = encode(res.kept)
		}
	}
	answer.Events = events.all()
	return answer, nil
}

func executeTogether(s *session, st step) []result {
	results := make([]result, len(st.Requests))
	var running sync.WaitGroup
	for i, request := range st.Requests {
		execute := func() result { return s.execute(request, st.CancelAfterMS) }
		running.Go(func() {
			results[i] = execute()
			if s.audit != nil {
				results[i].Other = otherAnswer(results[i], s.audit.Repeats, execute)
			}
		})
	}
	running.Wait()
	return results
}
