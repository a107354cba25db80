// Package sandbox evaluates users' programs in child processes, under limits on time, memory and output.
// Go can neither stop a goroutine nor limit its memory, so in the operator's own process one endless program would harm every resource.
//
// The child is this same binary with an empty environment. It needs no shell and writes no file. It has its parent's
// rights, so an evaluator must itself give its programs no way to reach files or the network.
package sandbox

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// Limits are what evaluations may use.
type Limits struct {
	// Time is the processor time of one evaluation. Waiting for a busy machine doesn't count.
	Time time.Duration
	// Memory is in bytes, for all evaluations together.
	Memory int64
	// Output is in bytes, for one evaluation.
	Output int64
}

// DefaultLimits leave half of the 512 MiB that the shipped pod has to the operator itself.
func DefaultLimits() Limits {
	return Limits{Time: 20 * time.Second, Memory: 256 << 20, Output: 16 << 20}
}

// MaxChildren is how many children run at once. With two, one endless program delays no other.
const MaxChildren = 2

// The limits and the slots belong to the process, because all of its children share one pod's memory.
var (
	configured atomic.Pointer[Limits]
	slots      = semaphore.NewWeighted(MaxChildren)
)

// SetLimits replaces DefaultLimits for later evaluations.
func SetLimits(limits Limits) { configured.Store(&limits) }

func currentLimits() Limits {
	if limits := configured.Load(); limits != nil {
		return *limits
	}
	return DefaultLimits()
}

// These errors mean that a program has passed a limit, as it will again with the same input.
var (
	ErrTime   = errors.New("it ran for longer than the limit")
	ErrMemory = errors.New("it needs more memory than the limit")
	ErrOutput = errors.New("its output is larger than the limit")
)

// ErrInterrupted means that an evaluation says nothing about its program, and should be tried again:
// the child could not start, was killed or got too little of the processor, or the context has ended.
var ErrInterrupted = errors.New("the evaluation was interrupted")

// Evaluator runs one kind of program.
type Evaluator struct{ name string }

// Register declares an evaluator. Assign its result to a package-level variable:
//
//	var evaluator = sandbox.Register("jq", evaluate)
//
// In a child that was started for this name, Register runs evaluate and exits. So every binary that can
// start a child can also be that child, a test binary included. evaluate runs before its package's init functions.
func Register(name string, evaluate func(input []byte) ([]byte, error)) Evaluator {
	if len(os.Args) == 3 && os.Args[1] == childArgument && os.Args[2] == name {
		serve(evaluate)
	}
	return Evaluator{name}
}

// Run waits for a free slot, and evaluates input in a child. Any error but ErrInterrupted is the program's own
// fault: a limit, or an error with the text that the evaluator returned.
//
// A child first gets an equal share of the memory. If that is too little, it runs again alone, with all of it.
func (e Evaluator) Run(ctx context.Context, input []byte) ([]byte, error) {
	output, err := e.runInSlots(ctx, 1, input)
	if errors.Is(err, ErrMemory) {
		return e.runInSlots(ctx, MaxChildren, input)
	}
	return output, err
}

func (e Evaluator) runInSlots(ctx context.Context, count int64, input []byte) ([]byte, error) {
	if err := slots.Acquire(ctx, count); err != nil {
		return nil, interrupted(err)
	}
	defer slots.Release(count)
	limits := currentLimits()
	limits.Memory = limits.Memory * count / MaxChildren
	return e.runChild(ctx, limits, input)
}
