package adapter

import pine "github.com/Liam0205/pineapple/pine-go"

// The messages of docs/adapters.md.

const protocolVersion = 1

type greeting struct {
	Protocol int      `json:"pine_adapter"`
	Engine   string   `json:"engine"`
	Version  string   `json:"version"`
	Features []string `json:"features"`
}

type job struct {
	ID           uint64  `json:"job"`
	Config       string  `json:"config"`
	Resources    *string `json:"resources"`
	ShowRequests bool    `json:"show_requests"`
	Steps        []step  `json:"steps"`
	Audit        *audit  `json:"audit"`
}

type audit struct {
	Repeats int `json:"repeats"`
	Lives   int `json:"lives"`
}

type held struct {
	Threads int    `json:"threads"`
	Bytes   uint64 `json:"bytes"`
	Files   int    `json:"files"`
}

type step struct {
	Do            string   `json:"do"`
	Requests      []string `json:"requests"`
	CancelAfterMS *int64   `json:"cancel_after_ms"`
	Resources     string   `json:"resources"`
}

type reply struct {
	ID      uint64   `json:"reply"`
	Error   *failure `json:"error,omitempty"`
	Results []result `json:"results"`
	Events  []event  `json:"events"`
	Closes  []string `json:"closes,omitempty"`
	Held    []held   `json:"held,omitempty"`
}

type result struct {
	Output       string              `json:"output,omitempty"`
	Error        *failure            `json:"error,omitempty"`
	Warnings     []string            `json:"warnings"`
	Snapshots    map[string]snapshot `json:"snapshots"`
	Trace        []traceEntry        `json:"trace"`
	RequestAfter any                 `json:"request_after,omitempty"`
	OutputAfter  string              `json:"output_after,omitempty"`
	Other        *result             `json:"other,omitempty"`
	// kept is what Output was written from, in an audit.
	kept *pine.Result
}

type traceEntry struct {
	Operator string `json:"operator"`
	Skipped  bool   `json:"skipped"`
}

type snapshot struct {
	Input  any `json:"input"`
	Output any `json:"output"`
}

type event map[string]any

type phase string

const (
	phaseLoad    phase = "load"
	phaseRequest phase = "request"
	phaseExecute phase = "execute"
	phaseEncode  phase = "encode"
	phaseCrash   phase = "crash"
)

type failure struct {
	Phase phase  `json:"phase"`
	Text  string `json:"text"`
}
