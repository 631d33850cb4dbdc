// Package adapter serves the pine-conform adapter protocol over Pineapple's Go engine.
package adapter

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	pine "github.com/Liam0205/pineapple/pine-go"
	_ "github.com/Liam0205/pineapple/pine-go/operators"
)

// Main serves the built-in operators, and all that the program has registered, until stdin ends.
func Main() {
	registerProbes()
	registerStaticResource()
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "pine-adapter:", err)
		os.Exit(2)
	}
}

// serve greets, then answers jobs until the input ends.
func serve(in io.Reader, out io.Writer) error {
	writer := bufio.NewWriter(out)
	hello := greeting{
		Protocol: protocolVersion,
		Engine:   "go",
		Version:  pine.Version,
		Features: []string{
			"probe", "close", "cancel",
			"typed_values", "templated_probe", "rendezvous", "trace", "request_after", "refresh", "audit",
		},
	}
	if hasBatchColumns() {
		hello.Features = append(hello.Features, "batch_columns")
	}
	if err := send(writer, hello); err != nil {
		return err
	}
	jobs := json.NewDecoder(in)
	for {
		var next job
		if err := jobs.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading a job: %w", err)
		}
		run := runJob
		if next.Audit != nil {
			run = runAudit
		}
		answer, err := run(next)
		if err != nil {
			return fmt.Errorf("job %d: %w", next.ID, err)
		}
		if err := send(writer, answer); err != nil {
			return err
		}
	}
}

func send(out *bufio.Writer, message any) error {
	// A Lua print may have left half a line.
	if err := out.WriteByte('\n'); err != nil {
		return err
	}
	if err := json.NewEncoder(out).Encode(message); err != nil {
		return err
	}
	return out.Flush()
}
