package adapter

import (
	"sync"
	"sync/atomic"
	"time"
)

const meetLimit = 5 * time.Second

// meetings counts the calls of meet that the probes of one job have made, by place.
type meetings struct {
	mu       sync.Mutex
	arrivals map[string]int
}

// currentMeetings is global for the same reason as currentEvents.
var currentMeetings atomic.Pointer[meetings]

func startMeetings() {
	currentMeetings.Store(&meetings{arrivals: map[string]int{}})
}

// meet waits until a whole party has come to the place, and reports whether it did in time.
func (m *meetings) meet(place string, party int) bool {
	awaited := (m.add(place, 1) + party - 1) / party * party
	for start := time.Now(); m.add(place, 0) < awaited; time.Sleep(time.Millisecond) {
		if time.Since(start) > meetLimit {
			return false
		}
	}
	return true
}

func (m *meetings) add(place string, arrivals int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.arrivals[place] += arrivals
	return m.arrivals[place]
}
