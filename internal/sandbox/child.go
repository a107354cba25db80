package sandbox

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// childArgument comes before the evaluator's name on a child's command line.
const childArgument = "--sandboxed-evaluator"

// header comes before the input on a child's standard input.
type header struct {
	Limits    Limits
	InputSize int64
}

// A child's exit codes. Go's runtime and the system use none of them.
const (
	// exitDone and exitFailed follow the result or the error's text on standard output.
	exitDone = 70 + iota
	exitFailed
	exitTime
	exitMemory
	exitOutput
	exitNoParent
)

const (
	// checkInterval is how often a child's use of time and memory is measured.
	checkInterval = 5 * time.Millisecond
	maxErrorBytes = 16 << 10
)

// serve is the whole life of a child. It ends with syscall.Exit, which skips the exit hooks of builds for coverage.
func serve(evaluate func([]byte) ([]byte, error)) {
	var h header
	if binary.Read(os.Stdin, binary.BigEndian, &h) != nil {
		syscall.Exit(exitNoParent)
	}
	// With one processor, the time that a program takes doesn't depend on how many are idle.
	runtime.GOMAXPROCS(1)
	// Garbage is collected before the limit is reached, so only what a program holds on to counts.
	debug.SetMemoryLimit(h.Limits.Memory * 85 / 100)
	volunteerForOOMKiller()
	go watchFromInside(h.Limits)

	input := make([]byte, h.InputSize)
	if _, err := io.ReadFull(os.Stdin, input); err != nil {
		syscall.Exit(exitNoParent)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		syscall.Exit(exitNoParent)
	}()

	output, err := recovering(evaluate, input)
	code := exitDone
	if err != nil {
		text := err.Error()
		output, code = []byte(text[:min(len(text), maxErrorBytes)]), exitFailed
	} else if int64(len(output)) > h.Limits.Output {
		syscall.Exit(exitOutput)
	}
	if _, err := os.Stdout.Write(output); err != nil {
		syscall.Exit(exitNoParent)
	}
	syscall.Exit(code)
}

// recovering turns a panic into an error. It leaves out the panic's value, which may quote a secret in the input.
func recovering(evaluate func([]byte) ([]byte, error), input []byte) (_ []byte, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the evaluator crashed on this program (%T)", value)
		}
	}()
	return evaluate(input)
}

// watchFromInside ends this process when it passes a limit. It goes by Go's own count of memory,
// which every platform has, and which leaves out what the race detector adds.
func watchFromInside(limits Limits) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(checkInterval) {
		if metrics.Read(memory); int64(memory[0].Value.Uint64()-memory[1].Value.Uint64()) > limits.Memory {
			syscall.Exit(exitMemory)
		}
		if processorTime() > limits.Time {
			syscall.Exit(exitTime)
		}
	}
}
