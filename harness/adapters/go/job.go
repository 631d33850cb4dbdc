package main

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
	s.showRequests = j.ShowRequests
	// Runs after the events are taken, so they show only the closes that the job asked for.
	defer s.release()

	for _, st := range j.Steps {
		switch st.Do {
		case "execute":
			answer.Results = append(answer.Results, executeTogether(s, st)...)
		case "close":
			s.closeEngine()
		default:
			return reply{}, fmt.Errorf("unknown step %q", st.Do)
		}
	}
	answer.Events = events.all()
	return answer, nil
}

func executeTogether(s *session, st step) []result {
	results := make([]result, len(st.Requests))
	var running sync.WaitGroup
	for i, request := range st.Requests {
		running.Go(func() { results[i] = s.execute(request, st.CancelAfterMS) })
	}
	running.Wait()
	return results
}
