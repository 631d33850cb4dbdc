package adapter

import (
	"os"
	"runtime"
	"time"
)

const (
	// repeatLimit ends the repeats of a request.
	repeatLimit = time.Second
	// lingerLimit is how long the goroutines of closed operators may take to end.
	lingerLimit = 2 * time.Second
)

// runAudit takes a job once for each life, and gives the first reply.
func runAudit(j job) (reply, error) {
	if j.Audit.Repeats > 0 {
		// With more threads than cores, the system interrupts an operator at any point, even on a busy machine.
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(8, runtime.NumCPU())))
	}
	answer, err := runJob(j)
	for life := 1; life <= j.Audit.Lives && err == nil; life++ {
		_, err = runJob(j)
		if life > 1 && life == j.Audit.Lives {
			awaitGoroutines(answer.Held[0].Threads)
		}
		answer.Held = append(answer.Held, measure())
	}
	return answer, err
}

func awaitGoroutines(count int) {
	for start := time.Now(); runtime.NumGoroutine() > count && time.Since(start) < lingerLimit; {
		time.Sleep(10 * time.Millisecond)
	}
}

func measure() held {
	// A sync.Pool lets go at the second collection.
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/dev/fd")
	return held{Threads: runtime.NumGoroutine(), Bytes: memory.HeapAlloc, Files: len(files)}
}

// otherAnswer runs a request again and again, and gives the first answer that is unlike the first, if any is.
func otherAnswer(first result, repeats int, execute func() result) *result {
	for start := time.Now(); repeats > 0 && time.Since(start) < repeatLimit; repeats-- {
		if next := execute(); next.Output != first.Output {
			return &next
		}
	}
	return nil
}
