package adapter

import (
	"sync"
	"sync/atomic"
)

// eventLog holds what the probes of one job record.
type eventLog struct {
	mu     sync.Mutex
	events []event
}

// currentEvents is global because the engine's operator factories take no arguments.
var currentEvents atomic.Pointer[eventLog]

// startEventLog makes the log that probes initialised from now on will write to.
func startEventLog() *eventLog {
	log := &eventLog{}
	currentEvents.Store(log)
	return log
}

func (l *eventLog) add(e event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, e)
}

func (l *eventLog) all() []event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]event{}, l.events...)
}
